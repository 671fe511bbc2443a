class Violation(Exception):
    def __init__(self, invariant, details):
        super().__init__(f"{invariant}: {details}")
        self.invariant = invariant


def require(holds, invariant, details, *values):
    if not holds:
        raise Violation(invariant, details % values)
