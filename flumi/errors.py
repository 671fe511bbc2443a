class FlumiError(Exception):
    """An expected failure. The command prints its message without a traceback."""
