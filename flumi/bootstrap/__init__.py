"""Prepares a workspace pod before its agent starts."""
