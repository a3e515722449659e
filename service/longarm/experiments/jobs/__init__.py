"""The queue of an experiment's rebuilds and evaluations. `history.jobs` runs them."""
