"""Reads a Stack's spec, and finds its problems. The controller and `flumi lint` share this."""
