"""Runs Pulumi on a project, through the Automation API."""
