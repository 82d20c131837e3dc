"""The policy `fatigue`. `choosing.py` and `learning.py` have its rule."""
