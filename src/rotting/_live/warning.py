"""Warnings that point at the user's own line, however deep the call."""

import sys
import warnings


def warn_caller(text: str) -> None:
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("rotting._live"):
        level, frame = level + 1, frame.f_back
    warnings.warn(text, stacklevel=level)
