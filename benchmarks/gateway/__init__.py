"""A real LiteLLM router or proxy, with mock providers. See docs/measurements/features.md."""
