"""Tools for working on Longarm. They are not part of any package."""
