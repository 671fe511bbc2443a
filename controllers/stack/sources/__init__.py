"""Finds the version of its project that a Stack deploys."""
