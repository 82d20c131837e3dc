"""The leaderboard of the second suite."""

from rotting._reports.leaderboards.leaderboard import blocks, record

__all__ = ["TITLE", "blocks", "record"]

TITLE = "Every general policy on the second suite: uneven noise, and means that change with time"
