"""Typed models and reconcilers of the pulumi.com API."""
