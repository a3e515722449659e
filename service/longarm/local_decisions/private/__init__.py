"""Devices whose context is private: the table that they get, and the reports that they send."""
