"""The proved bounds: worked out for a scenario, and tried by experiment."""
