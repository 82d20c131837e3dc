"""The rankings of all general policies."""
