"""A bandit's events, and reading them back."""
