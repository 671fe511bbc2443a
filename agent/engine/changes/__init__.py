"""Turns a run's events into its change list. `steps` reads them, and `describing` masks them."""
