"""What follows from the events: the policy's memory, the counts and the waiting decisions."""
