"""Fetches Flux artifacts and runs Pulumi on them."""
