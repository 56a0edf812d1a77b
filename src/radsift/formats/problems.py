"""Why a record cannot be judged. Each problem starts with one of these kinds and never quotes a report."""

from radsift.formats import limits

UNREADABLE = "unreadable: "
INCOMPLETE = "incomplete: "
NO_TEXT = "no report text: "
SUPERSEDED = "superseded: "
WITHDRAWN = "withdrawn: "
NOT_RADIOLOGY = "not radiology: "
KINDS = (UNREADABLE, INCOMPLETE, NO_TEXT, SUPERSEDED, WITHDRAWN, NOT_RADIOLOGY)

TOO_LONG = f"{UNREADABLE}longer than the limit of {limits.REPORT_CHARACTERS:,} characters"
TOO_LARGE = f"{UNREADABLE}larger than the limit of {limits.RECORD_BYTES:,} bytes"
TOO_DEEP = f"{UNREADABLE}nested deeper than the limit of {limits.NESTING} levels"
RICH_TEXT = f"{UNREADABLE}the report is in RTF; export it as plain text"
BAD_BYTES = f"{UNREADABLE}some bytes are not text in this encoding (see --encoding)"

RTF_MARK = "{\\rtf"  # RTF's line breaks are words, so a negation would run on into the next line.


def of_text(text: str) -> str | None:
    """The problem of a text that is too long, or is RTF."""
    return TOO_LONG if len(text) > limits.REPORT_CHARACTERS else RICH_TEXT if RTF_MARK in text else None


def is_ours(problem: object) -> bool:
    """Whether a reader gave this. A user's own `problem` column says what is wrong with the patient."""
    return isinstance(problem, str) and problem.startswith(KINDS)


class Unreadable(Exception):
    """A fault that costs one record. Its message is that record's problem."""
