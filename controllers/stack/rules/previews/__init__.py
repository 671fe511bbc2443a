"""When a StackPreview is planned, what it plans, and what its status says."""
