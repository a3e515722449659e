"""The database around the core: how the service reads and writes a workspace's rows."""
