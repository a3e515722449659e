"""One experiment in the caller's own process: the service's core, with its log in memory."""
