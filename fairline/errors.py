"""The errors that every interface shows to its user as they stand."""


class InputError(ValueError):
    """Something is wrong with what the user gave. The message is one line and names the cause."""


class ConflictError(InputError):
    """The request is sound, but the thing that it concerns is not in a state to allow it."""


class QuotaError(InputError):
    """It would take an organisation past what it may store."""


class TooOftenError(Exception):
    """The caller should ask again after `wait` seconds."""

    def __init__(self, message: str, wait: int) -> None:
        super().__init__(message)
        self.wait = wait


class GoneError(Exception):
    """What was asked for has been withdrawn or erased. `instead` is the path of what there is now."""

    def __init__(self, message: str, instead: str) -> None:
        super().__init__(message)
        self.instead = instead
