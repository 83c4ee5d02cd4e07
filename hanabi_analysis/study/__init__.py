"""Finding and loading a study, and its tidy tables."""
