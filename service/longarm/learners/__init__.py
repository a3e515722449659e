"""The learning algorithms. They use no I/O, no clock and no global state."""
