"""Previews pull requests, and reports the plans and the results of their runs there."""
