"""Finds the artifact that a Stack deploys."""
