"""What deciding inside an SDK costs: in time, in regret, and in an outage."""
