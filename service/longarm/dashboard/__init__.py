"""The web dashboard, whose pages are rendered on the server."""
