"""`wear-ucb`, the default policy. docs/wear-ucb.md gives the method, a section for each file."""

from rotting.policies._wear_ucb.policy import WearUcb

__all__ = ["WearUcb"]
