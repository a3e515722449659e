"""The statistics that decide what may be claimed about the arms. Nothing here does any I/O.

Data flows through the modules in this order. `rows` holds outcomes as columns. `tally` adds them up
by period. `table` weights the periods, and `comparison` estimates the gaps between arms from them.
`leader` tests those gaps against the `boundary`, `findings` draws the conclusions, and `allocation`
turns the conclusions into shares of traffic.
"""
