"""One version of a report, as a message or resource carries it."""

import re
from dataclasses import dataclass, field
from enum import IntEnum

from radsift.formats import limits, problems
from radsift.formats.streams import BAD_BYTE
from radsift.formats.text_files import unify_line_ends

_IDENTITY = (
    r"(?i:(?:patient(?:'s)? )?name|patient(?: id)?|subject|mrn|dob|date of birth|birth ?date"
    r"|medical record (?:number|no)|患者氏名|患者名|氏名|患者id|生年月日)[:：]"
)
_NAME_OR_NUMBER = rf"[ \t　]*+(?!{_IDENTITY})[^\Wa-z][\w,.'/^-]{{0,24}}+"
# Only a line of names and numbers goes: one that runs on into prose or another heading stays whole.
_IDENTITY_LINE = re.compile(
    rf"\n(?=[^:：\n]*+[:：])(?:[ \t]*{_IDENTITY}(?:{_NAME_OR_NUMBER}){{1,4}}+){{1,4}}[ \t]*(?!.)"
)


class Status(IntEnum):
    """Of two versions that no time sets apart, the higher stands."""

    PRELIMINARY = 0
    FINAL = 1
    CORRECTED = 2
    WITHDRAWN = 3


@dataclass(frozen=True)
class Document:
    """`key` is shared by all versions of a report, and `replaces` lists the keys of earlier reports.

    `revision` and `time`, in seconds, order the versions. `is_addendum` says that the text adds to the
    version before and does not repeat it. `procedure` is None where the key names one report, and not a
    study that may be read in parts.
    """

    id: str
    text: str = field(default="", repr=False)
    problem: str | None = None
    key: str | None = None
    status: Status = Status.FINAL
    revision: int | None = None
    time: float | None = None
    is_addendum: bool = False
    replaces: tuple[str, ...] = ()
    patient: str | None = field(default=None, repr=False)
    procedure: str | None = None


def judge_text(raw: str, status: Status, why_none: str) -> tuple[str, str | None]:
    """A document's text without the lines that name the patient, and any problem with it."""
    if len(raw) > limits.REPORT_CHARACTERS:
        return "", problems.TOO_LONG
    text = _IDENTITY_LINE.sub("", "\n" + unify_line_ends(raw)).strip()
    if status is Status.WITHDRAWN:
        return text, f"{problems.WITHDRAWN}its sender cancelled it or marked it as an error"
    if BAD_BYTE in text:
        return text.replace(BAD_BYTE, "\ufffd"), problems.BAD_BYTES
    return text, None if text else problems.NO_TEXT + why_none


def reads_as_addendum(text: str) -> bool:
    """Whether a text is an addendum alone, without the report that it adds to."""
    starts = re.match(r"\W*(addendum|追記)", text, re.IGNORECASE)
    return bool(starts) and not re.search(r"(?im)^\W*(findings|original report|所見)\s*([:：】]|$)", text)
