"""What a study holds, whose data may be published, and its tidy tables."""
