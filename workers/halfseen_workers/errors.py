"""The one error that users see."""


class InputError(Exception):
    """Something that the user gave cannot be used. The message is one line and names the cause."""
