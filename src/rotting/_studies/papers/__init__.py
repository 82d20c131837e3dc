"""The published experiments, simulated again."""
