"""What every feature shares: errors, limits on values, and time."""
