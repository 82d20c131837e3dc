"""What to do about what the model found, and how to say it."""
