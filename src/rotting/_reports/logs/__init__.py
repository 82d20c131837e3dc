"""Reports on a log of showings."""
