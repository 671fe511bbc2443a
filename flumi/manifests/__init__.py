"""Converts Program manifests to Pulumi projects and back, without a cluster."""
