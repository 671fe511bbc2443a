"""The errors that a forge's client raises."""


class ForgeError(Exception):
    """The message is one line that names the cause and what to do. It never holds the token."""

    def __init__(self, message: str, *, pause: float = 0, is_outage: bool = False) -> None:
        super().__init__(message)
        self.pause = pause
        """The seconds for which the forge must be left alone."""
        self.is_outage = is_outage
        """True if any other request would fail too."""


class NoSuchPullRequest(ForgeError):
    pass


class RequestRefused(ForgeError):
    """The forge has refused this one request."""

    def __init__(self, message: str, *, status: int, explanation: str) -> None:
        super().__init__(message)
        self.status = status
        self.explanation = explanation
        """The forge's own words."""


class AnswerTooLarge(ForgeError):
    pass
