INVALID_PROGRAM = "InvalidProgram"
INVALID_PROJECT_NAME = "InvalidProjectName"
INVALID_PATH = "InvalidPath"


class InvalidProgram(Exception):
    """The Program cannot become an artifact until someone edits it."""

    def __init__(self, message: str, reason: str = INVALID_PROGRAM) -> None:
        super().__init__(message)
        self.reason = reason
