"""How work reaches the database: the writer, its unit of work, and background loops."""
