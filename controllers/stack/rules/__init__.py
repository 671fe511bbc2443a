"""The rules of the Stack controller."""
