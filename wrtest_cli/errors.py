"""Failures that a user can act on. Each message names the cause and the remedy.

A message names an argument in backticks, as `max_type1` or `bad_rows=skip`. The command line shows those as flags.
"""


class WrtestError(Exception):
    """Base of every expected failure."""


class InputError(WrtestError, ValueError):
    """Bad usage or bad input."""


class OutputError(WrtestError):
    """A file could not be written, or is locked."""


class NoResultError(WrtestError):
    """The input is sound, but no detector or threshold meets the request."""


class NotSeparableError(NoResultError):
    """No detector beats a constant one at these radii and weights."""
