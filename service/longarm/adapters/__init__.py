"""Other systems' protocols, as thin layers over the same services as the native API."""
