"""Turns the typed values of `flumi.cluster` into text, JSON, Markdown and graphs."""
