"""Reports that wait for a decision which an SDK has made, but not yet uploaded."""
