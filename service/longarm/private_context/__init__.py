"""The statistics of an experiment whose context stays on the device.

A *cell* is one combination of the context's declared values. The server publishes a table with each
cell's probabilities for the arms. A device draws its own arm, and later sends one randomised report
that stands for its cell, its arm and its outcome together.
"""
