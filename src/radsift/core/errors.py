"""Errors that a user can put right. They name the file, the row and the remedy, and never quote a report."""

import traceback


class RadsiftError(ValueError):
    """Bad usage or bad input. The command line prints the message and exits with 2."""


class InputError(RadsiftError):
    """Reports, labels or options that cannot be used as they are."""


class EncoderError(InputError):
    """An encoder that cannot be found or fetched."""


class ModelError(RadsiftError):
    """A model folder, term pack or language table that cannot be used as it is."""


def describe_failure(error: BaseException, *, with_place: bool = False) -> str:
    """An unexpected error by its type alone, because a library's message can quote a report."""
    summary = f"Unexpected {type(error).__name__}. Its message is withheld, as it may quote a report."
    return "\n".join([summary, *traceback.format_tb(error.__traceback__)[-3:]]) if with_place else summary
