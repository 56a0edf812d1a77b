"""HL7 v2 result messages.

Segments are split here, and not by the hl7 library's parser: that cuts a text at a bare `~` or `^`, and
building its objects for the header segments alone takes several times as long as all of this.
"""

import base64
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC
from itertools import filterfalse, groupby
from operator import itemgetter

from radsift.core.errors import RadsiftError
from radsift.core.extras import import_extra
from radsift.formats import limits, problems
from radsift.formats.clinical.documents import Document, Status, judge_text, reads_as_addendum
from radsift.formats.clinical.hl7_framing import has_open_frame, unframed
from radsift.formats.clinical.markup import html_text
from radsift.formats.options import Notify, ignore
from radsift.formats.streams import decode
from radsift.formats.text_files import unify_line_ends

_CHARACTER_SETS = {
    b"ISO IR87": "iso2022_jp_ext",
    b"UNICODE UTF-8": "utf-8",
    b"UTF-8": "utf-8",
    b"8859/1": "cp1252",  # Senders that name Latin-1 also use Windows' quotes and dashes.
    **{b"8859/%d" % part: f"iso8859-{part}" for part in (2, 3, 4, 5, 6, 7, 8, 9, 15)},
    b"GB 18030-2000": "gb18030",
    b"KS X 1001": "euc-kr",
    b"BIG-5": "big5",
}
_STATUSES = {
    **dict.fromkeys(("P", "R", "A", "I", "S", "PRELIM", "PRELIMINARY", "WET READ"), Status.PRELIMINARY),
    **dict.fromkeys(("C", "M", "CORRECTED", "AMENDED", "ADDENDUM", "EDITED"), Status.CORRECTED),
    **dict.fromkeys(("X", "D", "W", "CANCELLED", "CANCELED", "DELETED", "WITHDRAWN"), Status.WITHDRAWN),
}
_TAGS = {"GDT": "FINDINGS", "IMP": "IMPRESSION", "ADT": "ADDENDUM", "ADN": "ADDENDUM"}
_PROSE_TYPES = ("TX", "FT", "ST", "")
_NO_TEXT = re.compile(r'\d+(\.\d+){4,}|""')  # A UID, or HL7's null.
_LAYOUT = {".br": "\n", ".sp": "\n", ".ce": "\n", ".sk": " "}
_PROSE = re.compile(r"\w \w|^ \w|\w\.$")
_HTML = re.compile(r"\s*<(?:!doctype|html|body|div|p)\b", re.IGNORECASE)
_BLANKS = [""] * 12


@dataclass(frozen=True)
class _Segment:
    """`segment[n]` is the first component of field n, or empty. `delimiters` are as in MSH: `|^~\\&`."""

    fields: list[str]
    delimiters: str = "|^~\\&"

    def __getitem__(self, number: int) -> str:
        value = self.fields[number] if number < len(self.fields) else ""
        component, repeat, subcomponent = self.delimiters[1], self.delimiters[2], self.delimiters[4]
        value = value.partition(repeat)[0].partition(component)[0].partition(subcomponent)[0]
        return value.strip().removeprefix('""')


_NO_SEGMENT = _Segment([])


@dataclass
class _Order:
    """An OBR, the ORC before it, and the fields of each OBX and NTE after it."""

    request: _Segment
    common: _Segment
    patient: str
    results: list[list[str]] = field(default_factory=list)


def parse_hl7(data: bytes, encoding: str | None = None, notify: Notify = ignore) -> list[Document]:
    """The reports in one message: none if it is of a type, such as ADT or ACK, that carries no results."""
    if len(data) > limits.RECORD_BYTES:
        return [Document("", problem=problems.TOO_LARGE)]
    body = unframed(data)
    if body is None:
        return [Document("", problem=f"{problems.UNREADABLE}not an HL7 message, as it has no MSH segment")]
    # Decoding comes first, because the bytes of kanji include every delimiter.
    encoding = encoding or _declared_encoding(body)
    segments = _segments(decode(body, encoding, notify))
    try:
        documents = _documents(segments, encoding)
    except RadsiftError:
        raise
    except (LookupError, ValueError):
        return [Document("", problem=f"{problems.UNREADABLE}not a well-formed HL7 message")]
    if has_open_frame(data) or _stops_in_text(segments):
        return [replace(each, problem=f"{problems.INCOMPLETE}the message is cut short") for each in documents]
    return documents


def _stops_in_text(segments: list[str]) -> bool:
    """Whether the last OBX ends at its text, where the one before it goes on to a status."""
    counts = [line.count(line[3]) for line in segments[-2:] if line.startswith("OBX")]
    return (
        len(counts) == 2
        and counts[1] <= 5
        and counts[0] >= 11
        and segments[-1][-1] not in ".。" + segments[0][3]
    )


def _declared_encoding(message: bytes) -> str | None:
    fields = message.partition(b"\r")[0].partition(b"\n")[0].split(message[3:4])
    names = b"".join(fields[17:18]).upper().split(message[5:6])
    return next((_CHARACTER_SETS[name] for name in names if name in _CHARACTER_SETS), None)


def _segments(message: str) -> list[str]:
    """A line that does not start as a segment does is a raw line break in the text of the one before.

    An ADD segment holds the rest of one that was too long.
    """
    bar = re.escape(message[3:4])
    start = rf"Z[A-Z0-9]{{2}}{bar}|[A-Z][A-Z0-9]{{2}}{bar}(?![^{bar}\n]*? [a-z])"
    return re.split(
        rf"\n(?<!\n\n)\n*+(?={start})", unify_line_ends(message).replace(f"\nADD{message[3:4]}", "")
    )


def _documents(segments: list[str], encoding: str | None) -> list[Document]:
    delimiters = segments[0][3:8]
    header = _Segment(["", *segments[0].split(delimiters[0])], delimiters)  # The separator is MSH-1.
    if header[9] not in ("ORU", "MDM", ""):
        return []
    orders: list[_Order] = []
    common, patient = _NO_SEGMENT, ""
    for line in segments[1:]:
        name, fields = line[:3], line.split(delimiters[0])
        if name == "OBX" or (name == "NTE" and orders):
            orders = orders or [_Order(_NO_SEGMENT, common, patient)]
            fields = fields if name == "OBX" else [name, "", "FT", "", "", *fields[3:4]]
            orders[-1].results.append(fields + _BLANKS)
        elif name == "PID":
            segment = _Segment(fields, delimiters)
            patient = segment[3] or segment[2]
        elif name == "ORC":
            common = _Segment(fields, delimiters)
        elif name in ("OBR", "TXA"):
            if name == "OBR" or not orders:
                orders.append(_Order(_Segment(fields, delimiters), common, patient))
            common = _NO_SEGMENT
    reports: dict[str, _Order] = {}
    for order, following in reversed(list(zip(orders, [*orders[1:], None], strict=False))):
        if following and not order.results and order.common[1] == "CN":
            order.results = list(following.results)  # One report for several orders.
    for order in orders or [_Order(_NO_SEGMENT, _NO_SEGMENT, patient)]:
        same = reports.setdefault(_accession(order) or f"#{len(reports)}", order)
        if same.results != order.results:
            same.results += order.results
    return [_document(header, order, encoding) for order in reports.values()]


def _document(header: _Segment, order: _Order, encoding: str | None) -> Document:
    request = order.request if order.request[0] == "OBR" else _NO_SEGMENT
    marks = {mark.strip().upper() for mark in {row[11] for row in order.results if row[0] == "OBX"}}
    gone = {mark for mark in marks if _STATUSES.get(mark) is Status.WITHDRAWN}
    status = _STATUSES.get(request[25].upper() or min(marks - gone, default=""), Status.FINAL)
    if (gone and gone == marks) or "W" in marks or order.common[1] in ("CA", "OC"):
        status = Status.WITHDRAWN
    kept = order.results
    if gone and status is not Status.WITHDRAWN:
        kept = [row for row in kept if row[11].strip().upper() not in gone]
    sections = _sections(kept, header.delimiters, encoding)
    text, problem = judge_text(_headed(sections), status, "no OBX segment holds text, and PDFs are not read")
    accession = _accession(order)
    headings = {heading for heading, lines in sections if lines.strip()}
    return Document(
        id=accession or header[10],
        text=text,
        problem=problem,
        key=f"hl7|{header[3]}|{header[4]}|{accession}" if accession else None,
        status=status,
        time=_seconds(request[22]) or _seconds(header[7]),
        is_addendum=marks == {"B"}
        or headings == {"ADDENDUM"}
        or (headings == {""} and reads_as_addendum(text)),
        patient=order.patient or None,
        procedure=request[4],
    )


def _sections(results: list[list[str]], delimiters: str, encoding: str | None) -> list[tuple[str, str]]:
    """Runs of lines in file order, each with the heading that its tag in OBX-3 stands for."""
    separator, component, subcomponent = delimiters[0], delimiters[1], delimiters[4]
    runs: list[tuple[str, list[str]]] = []
    attached = ""
    for (kind, name), rows in groupby(results, itemgetter(2, 3)):
        kind, values = kind.strip().upper(), [_value(row, separator) if row[6] else row[5] for row in rows]
        if kind == "ED":
            attached += "".join(_attachment(value.split(component), encoding) for value in values)
        elif kind in _PROSE_TYPES and (values := list(filterfalse(_NO_TEXT.fullmatch, values))):
            codes = name.replace(subcomponent, component).split(component)
            heading = next((_TAGS[code] for code in codes if code in _TAGS), "")
            if not runs or runs[-1][0] != heading:
                runs.append((heading, []))
            runs[-1][1].extend(values)
    texts = ((heading, _plain("\n".join(values), delimiters, encoding)) for heading, values in runs)
    sections = [(heading, html_text(text) if _HTML.match(text) else text) for heading, text in texts]
    return [("", attached)] if len(attached) > sum(len(lines) for _, lines in sections) else sections


def _value(fields: list[str], separator: str) -> str:
    """OBX-5. Units cannot be a sentence, so one there is the rest of a text with a bare separator."""
    end = 6
    while _PROSE.search(fields[end]):
        end += 1
    return separator.join(fields[5:end])


def _headed(sections: list[tuple[str, str]]) -> str:
    """Add the headings that the text lacks. The body needs one only where it follows another section."""
    parts: list[str] = []
    for heading, lines in sections:
        has_own = re.match(rf"\W*{heading}|\W*[^\W\d][\w &/]{{1,30}}[:：]", lines, re.IGNORECASE)
        needs_one = lines.strip() and not has_own and (heading != "FINDINGS" or any(map(str.strip, parts)))
        parts.append(f"{heading}:\n{lines}" if needs_one else lines)
    return "\n".join(parts)


def _attachment(parts: list[str], encoding: str | None) -> str:
    """The text in an ED value: source, type, subtype, encoding and data."""
    kinds = " ".join(parts[1:3]).lower()
    if len(parts) < 5 or parts[3].lower() != "base64" or not re.search("html|plain|txt|^text $", kinds):
        return ""
    text = decode(base64.b64decode(parts[4]), encoding)
    return (html_text(text) if "html" in kinds else text) + "\n"


def _plain(text: str, delimiters: str, encoding: str | None) -> str:
    """Undo repeats, then escapes in one pass. What is no known escape, such as `C:\\scans\\`, stays."""
    repeat, mark = re.escape(delimiters[2]), delimiters[3]
    if delimiters[2] in text:
        # A repeat starts a new line, but the one in "of ~5 mm" is a sender's "about".
        lines = re.split(rf"{repeat}(?:(?<![ (].)|(?! ?\d)|(?=\d+[.)] ))", text)
        text = "\n".join(line for line in lines if line != '""')
    if mark not in text:
        return text

    def plain(escape: re.Match[str]) -> str:
        code = escape[1]
        if code.startswith("X"):
            return decode(bytes.fromhex(code[1:]), encoding)
        return dict(zip("FSRET", delimiters, strict=True)).get(code) or _LAYOUT.get(code[:3], "")

    codes = r"[FSRETHN]|X(?:[0-9A-Fa-f]{2})+|\.(?:br|sp|ce|sk|fi|nf|in|ti) ?[+-]?\d*"
    return re.sub(f"{re.escape(mark)}({codes}){re.escape(mark)}", plain, text)


def _accession(order: _Order) -> str:
    if order.request[0] == "TXA":
        return order.request[15] or order.request[12]
    return order.request[3] or order.common[3] or order.request[18] or order.request[2]


def _seconds(stamp: str) -> float | None:
    hl7 = import_extra("hl7", "clinical", "Reading HL7")
    with suppress(ValueError, OverflowError):
        if moment := hl7.parse_datetime(stamp):
            return float(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return None
