"""Builds the manifest of a workspace pod. All of this is pure."""
