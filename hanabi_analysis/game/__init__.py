"""Hanabi itself: cards, moves and rules. Knows nothing of files or tables."""
