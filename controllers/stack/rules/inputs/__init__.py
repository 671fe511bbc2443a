"""Finds the inputs that a run would have if it started now."""
