"""Mailing lists: simulated subscribers, who may be sent a message each day and may opt out."""
