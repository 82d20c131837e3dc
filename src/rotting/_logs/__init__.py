"""Logs of showings: who saw which arm when, and what came of it."""

from rotting._logs.log import Log, read_log

__all__ = ["Log", "read_log"]
