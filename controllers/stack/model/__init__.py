"""The types that the parts of the Stack controller pass to each other. None of them does I/O."""
