"""The queue of an experiment's rebuilds. `history.rebuilds` runs them."""
