"""Endless families of random problems, to tune policies on and to judge them by."""
