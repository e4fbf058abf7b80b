"""The error that a user can mend."""


class InputError(Exception):
    """A fault in a user's file or options. The message gives the cause and the fix."""
