"""Renders each Program as a tarball that holds its Pulumi.yaml, and serves it over HTTP."""
