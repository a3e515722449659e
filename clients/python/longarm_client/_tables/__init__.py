"""`assign` and `feedback_table`. Data frames and the command line's files share this code."""
