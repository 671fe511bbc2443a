"""Runs pulumi-kubernetes-operator's real manager and agent in a sandbox."""
