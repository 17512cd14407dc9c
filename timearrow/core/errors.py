"""Mistakes that a user can put right. The command line prints them without a traceback."""


class TimearrowError(Exception):
    """Base of every error whose message is meant for the user."""


class SettingsError(TimearrowError, ValueError):
    """An option is unknown, out of range or at odds with another."""


class InputError(TimearrowError, ValueError):
    """An input is unreadable, ambiguous or past a limit."""
