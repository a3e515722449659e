"""Other systems' protocols, as thin layers over the same use cases."""
