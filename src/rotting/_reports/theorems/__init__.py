"""The proved bounds beside measured regret."""
