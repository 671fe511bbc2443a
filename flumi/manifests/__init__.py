"""Checks manifests, and converts Programs to Pulumi projects and back, without a cluster."""
