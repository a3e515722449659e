"""`longarm assign` and `longarm feedback`, which run the SDK's table functions on files."""
