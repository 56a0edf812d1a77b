"""Errors that a user can put right. They name the file, the row and the remedy, and never quote a report."""


class RadsiftError(ValueError):
    """Bad usage or bad input. The command line prints the message and exits with 2."""


class InputError(RadsiftError):
    """Reports, labels or options that cannot be used as they are."""


class ModelError(RadsiftError):
    """A model folder, term pack or language table that cannot be used as it is."""
