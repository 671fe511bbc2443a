"""Starts runs in a workspace pod, follows them, and stores their outputs."""
