"""Tables, the two dialects, and the encoding of stored values."""
