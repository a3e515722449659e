"""The clock by which data is deleted, so that a jump of the system's clock deletes nothing.

It never runs ahead of the system's clock, nor faster than the time that the servers see pass. So it
lags after a forward jump, and also after a period in which no server ran. It catches up only once
the lag has lasted through an hour of running.
"""
