"""The database around the core: reads and writes the rows of a workspace."""
