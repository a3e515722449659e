"""What follows a subject from one decision to the next: aliases, and `feedback_id`s."""
