"""The one error that every interface shows to its user as it stands."""


class InputError(ValueError):
    """Something is wrong with what the user gave. The message is one line and names the cause."""
