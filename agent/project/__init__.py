"""Reads and edits a Pulumi project's files, without running Pulumi."""
