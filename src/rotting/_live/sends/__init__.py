"""Sending to a whole table of people, and taking their outcomes back.

The `driver` freezes a `model`, and hands people to workers by their hash. A `worker` decides for a
block of them at a time, and needs the bandit's lock only to give the block its place in the log.
"""
