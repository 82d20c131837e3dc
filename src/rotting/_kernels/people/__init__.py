"""What a policy may know of who is looking: the person's record, the context and the time."""
