"""Files of past choices, as `import` and `evaluate` read them."""
