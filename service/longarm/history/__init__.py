"""The log as a whole: exports, imports, rebuilds and deletion."""
