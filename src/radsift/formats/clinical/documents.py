"""One version of a report, as a message or resource carries it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from enum import IntEnum
from typing import NamedTuple

from radsift.formats import limits, problems
from radsift.formats.streams import BAD_BYTE, unify_line_ends

_IDENTITY = (
    r"(?i:(?:patient(?:'s)? )?name|patient(?: id)?|subject|mrn|dob|date of birth|birth ?date"
    r"|medical record (?:number|no)|患者氏名|患者名|氏名|患者id|生年月日)[:：]"
)
_NAME_OR_NUMBER = rf"[ \t　]*+(?!{_IDENTITY})[^\Wa-z][\w,.'/^-]{{0,24}}+"
# Only a line of names and numbers goes: one that runs on into prose or another heading stays whole.
_IDENTITY_LINE = re.compile(
    rf"\n(?=[^:：\n]*+[:：])(?:[ \t]*{_IDENTITY}(?:{_NAME_OR_NUMBER}){{1,4}}+){{1,4}}[ \t]*(?!.)"
)
_ADDENDUM = re.compile(r"(?i)\W*(addendum|追記)")
_DAY = re.compile(r"(\d{4})[-.]?(0[1-9]|1[0-2])[-.]?([0-3]\d)")
_SHORTEST_WHOLE = 150  # Beside less text than this, a picture or link may be the report.

STATUS_ONLY = f"{problems.NO_TEXT}it only gives a status"
BARE_CODE = f"{problems.INCOMPLETE}a finding is given as a code without its words"
LINK = f"{problems.INCOMPLETE}it links to a document, and links are not followed"
NOT_RADIOLOGY = f"{problems.NOT_RADIOLOGY}it is marked as laboratory, pathology or another kind of note"
CUT_SHORT = f"{problems.INCOMPLETE}the message is cut short"
LATER = f"{problems.SUPERSEDED}a later version or copy of this report is in the input"
OBSOLETE = f"{problems.SUPERSEDED}its sender marked it as replaced"


class Status(IntEnum):
    """Of two versions that no time sets apart, the higher stands."""

    PRELIMINARY = 0
    FINAL = 1
    CORRECTED = 2
    WITHDRAWN = 3


class Document(NamedTuple):
    """`key` is shared by all versions of a report. `revision` and `time`, in seconds, order them.

    `is_addendum` says that the text adds to the version before, and `parent` is the key of another report
    that it adds to. `replaces` has the keys of earlier reports, one a line. `part` is the procedure's code
    where the key names a study, which may be read in parts. `issuer` gave the `patient` their number.
    """

    id: str
    text: str = ""
    problem: str | None = None
    key: str | None = None
    status: Status = Status.FINAL
    revision: int | None = None
    time: float | None = None
    is_addendum: bool = False
    parent: str = ""
    replaces: str = ""
    part: str | None = None
    patient: str = ""
    issuer: str = ""
    accession: str = ""
    date: str = ""
    modality: str = ""
    procedure: str = ""

    def __repr__(self) -> str:
        return f"Document(id={self.id!r}, status={self.status!r}, problem={self.problem!r})"


def judge_text(raw: str, status: Status, faults: Sequence[str], why_none: str) -> tuple[str, str | None]:
    """A document's text without the lines that name the patient, and the problem that counts most."""
    if len(raw) > limits.REPORT_CHARACTERS:
        return "", problems.TOO_LONG
    text = _IDENTITY_LINE.sub("", "\n" + unify_line_ends(raw)).strip()
    if status is Status.WITHDRAWN:
        return text, f"{problems.WITHDRAWN}its sender cancelled it or marked it as an error"
    if BAD_BYTE in text:
        return text.replace(BAD_BYTE, "\ufffd"), problems.BAD_BYTES
    for fault in faults:
        if (fault not in (problems.PICTURE, LINK) or len(text) < _SHORTEST_WHOLE) and (text or fault != LINK):
            return text, fault
    return text, None if text else why_none


def reads_as_addendum(text: str) -> bool:
    """Whether a text is an addendum alone, without the report that it adds to."""
    return bool(_ADDENDUM.match(text)) and not re.search(
        r"(?im)^[^\w\n]*(findings|original report|所見)\s*([:：】]|$)", text
    )


def first_date(*stamps: str) -> str:
    """As YYYY-MM-DD, from the first of these HL7, DICOM or ISO times that names a day."""
    day = next(filter(None, map(_DAY.match, stamps)), None)
    return "-".join(day.groups()) if day else ""


def seconds(stamp: str) -> float | None:
    """Of an ISO or HL7 time, which lacks only the T. Without a zone it counts as UTC."""
    if not stamp:
        return None
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(
            f"{stamp[:8]}T{stamp[8:]}" if stamp[:9].isdecimal() and stamp[8:] else stamp
        )
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
