"""What is kept of each person, outside the bandit's state."""
