"""The time by which data is deleted. A jump of the system's clock does not move it.

It never runs ahead of the system's clock, nor faster than the time that the servers see pass. So it
lags after a jump, and also after a time when no server ran. It makes up a lag only once that has
lasted through an hour of running.
"""
