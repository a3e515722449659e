"""What all the jobs have in common: turns, leases and saved progress."""
