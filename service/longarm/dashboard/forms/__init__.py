"""Turns what people type into the same requests that the API takes."""
