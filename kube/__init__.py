"""Kubernetes access and controller machinery. Knows nothing of Pulumi."""
