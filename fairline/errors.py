"""The errors that every interface shows to its user as they stand."""


class InputError(ValueError):
    """Something is wrong with what the user gave. The message is one line and names the cause."""


class ConflictError(InputError):
    """The request is sound, but the thing that it concerns is not in a state to allow it."""
