"""`longarm assign` and `longarm feedback`: files, for the SDK's work on tables."""
