"""Tries to make the report say something false, and times how soon it says something true."""
