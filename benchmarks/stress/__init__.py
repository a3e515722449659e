"""Heavy but legal requests to one experiment, while a bystander uses another."""
