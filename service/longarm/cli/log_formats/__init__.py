"""The formats of files with past decisions, which `import` and `evaluate` read."""
