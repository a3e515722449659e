"""Small running statistics for charts, warnings and rankings. Nothing here does any I/O."""
