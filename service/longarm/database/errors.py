"""Why a database cannot be used at all, as opposed to an outage."""


class UnusableDatabaseError(Exception):
    """Longarm cannot work with this database. The message says why, without the password."""
