"""What programs are written against. `breaks` lists what today has removed or narrowed."""
