"""How a pass can end early, sorted by what should happen next."""


class Outcome(Exception):
    def __init__(self, reason: str, message: str, *, recheck: float | None = None) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.recheck = recheck
        """Seconds until another look, where no watch would bring one."""


class Waiting(Outcome):
    """Things are moving."""


class Stalled(Outcome):
    """Nothing will move until someone changes something."""


class Suspended(Outcome):
    pass


class Failed(Outcome):
    """An attempt has ended badly. It is recorded, and the reason decides about retries."""


def in_progress(message: str, recheck: float | None = None) -> Waiting:
    return Waiting("StackProcessing", message, recheck=recheck)
