"""The error that a user is meant to read."""


class UserError(Exception):
    """Something the user can mend. The message names the cause and the fix, and holds no token."""
