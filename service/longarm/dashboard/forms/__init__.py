"""What people type, turned into the changes that the API would take."""
