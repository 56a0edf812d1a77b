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
PICTURE = f"{UNREADABLE}it is, or comes with, a picture, which may be a scanned page"
BAD_BYTES = f"{UNREADABLE}some bytes are not text in this encoding (see --encoding)"


def is_ours(problem: object) -> bool:
    """Whether a reader gave this. A user's own `problem` column says what is wrong with the patient."""
    return isinstance(problem, str) and problem.startswith(KINDS)


class Unreadable(Exception):
    """A fault that costs one record. Its message is that record's problem."""
