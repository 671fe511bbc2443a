class FlumiError(Exception):
    """A failure whose message is all that the user needs to see."""
