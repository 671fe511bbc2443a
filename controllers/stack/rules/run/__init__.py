"""Starts a run in a workspace that is ready, follows it, and records its end."""
