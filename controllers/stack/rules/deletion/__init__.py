"""What happens to a deleted Stack: a destroy, a wait, or the release of its finalizer."""
