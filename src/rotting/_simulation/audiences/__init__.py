"""Simulated people, who tire of an arm and recover."""
