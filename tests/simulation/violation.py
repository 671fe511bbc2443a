"""How a check ends a history."""


class Violation(Exception):
    def __init__(self, invariant, details):
        super().__init__(f"{invariant}: {details}")
        self.invariant = invariant


def require(holds, invariant, details, *values):
    """Raise a Violation unless the check holds. Only then are the details formatted."""
    if not holds:
        raise Violation(invariant, details % values)
