"""Drafting a ``study.toml``. This is the only code that guesses, and a guess is a comment."""
