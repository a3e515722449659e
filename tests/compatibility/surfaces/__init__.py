"""What programs are written against.

`shown` cuts a release's recording down to the names that its docs show, and `breaks` lists what
today has removed or narrowed.
"""
