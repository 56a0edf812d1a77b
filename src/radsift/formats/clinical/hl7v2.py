"""HL7 v2 result messages."""

import base64
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from radsift.core.extras import import_extra
from radsift.formats import limits, problems
from radsift.formats.clinical.documents import Document, Status, judge_text, reads_as_addendum
from radsift.formats.clinical.markup import html_text
from radsift.formats.options import Notify, ignore
from radsift.formats.streams import decode

_START, _END = b"\x0b", b"\x1c"  # MLLP's frame.
_HEADER = re.compile(rb"MSH([^\w\s])[^\w\s]{4,5}?\1")
_ENVELOPE = re.compile(rb"(?:FHS|BHS|BTS|FTS)(?:[^\w\s]|\s*$)")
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
_UID = re.compile(r"\d+(\.\d+){4,}")
_LAYOUT = {".br": "\n", ".sp": "\n", ".ce": "\n", ".sk": " "}


@dataclass
class _Order:
    """An OBR, the ORC before it, and the fields of each OBX and NTE after it."""

    request: Any
    common: Any
    patient: str
    results: list[list[str]] = field(default_factory=list)


def split_messages(lines: Iterable[bytes]) -> Iterator[bytes]:
    """The messages of a file, batch or MLLP capture. Frame bytes stay on, to show a frame that was cut."""
    message = bytearray()
    for line in lines:
        for piece in re.split(rb"(?=\x0bMSH)|(?<=\x1c)", line) if _START in line or _END in line else [line]:
            bare = piece.lstrip(_START + _END + b"\xef\xbb\xbf")
            is_envelope = _ENVELOPE.match(bare)
            if is_envelope or _HEADER.match(bare) or (message.endswith(_END) and piece.strip()):
                if message.strip(_START + _END + b"\r\n\t "):
                    yield bytes(message.removeprefix(_START) if is_envelope else message)
                message.clear()
            if not is_envelope and not message.endswith(_END) and len(message) <= limits.RECORD_BYTES:
                message += piece
    if message.strip(_START + _END + b"\r\n\t \x1a"):
        yield bytes(message)


def parse_hl7(data: bytes, encoding: str | None = None, notify: Notify = ignore) -> list[Document]:
    """The reports in one message: none if it is of a type, such as ADT or ACK, that carries no results."""
    hl7 = import_extra("hl7", "clinical", "Reading HL7")
    if len(data) > limits.RECORD_BYTES:
        return [Document("", problem=problems.TOO_LARGE)]
    body = data.removeprefix(b"\xef\xbb\xbf").strip(_START + _END + b"\r\n\t \x1a")
    if not _HEADER.match(body):
        return [Document("", problem=f"{problems.UNREADABLE}not an HL7 message, as it has no MSH segment")]
    # Decoding comes first, because the bytes of kanji include every delimiter.
    encoding = encoding or _declared_encoding(body)
    segments = _segments(decode(body, encoding, notify))
    try:
        documents = _documents(hl7, segments, encoding)
    except (hl7.HL7Exception, AssertionError, LookupError, ValueError):
        return [Document("", problem=f"{problems.UNREADABLE}not a well-formed HL7 message")]
    if (data.startswith(_START) and _END not in data) or _stops_in_text(segments):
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
    fields = re.split(rb"[\r\n]", message, maxsplit=1)[0].split(message[3:4])
    names = b"".join(fields[17:18]).upper().split(message[5:6])
    return next((_CHARACTER_SETS[name] for name in names if name in _CHARACTER_SETS), None)


def _segments(message: str) -> list[str]:
    """A line that does not start as a segment does is a raw line break in the text of the one before."""
    return re.split(rf"[\r\n]+(?=[A-Z][A-Z0-9]{{2}}{re.escape(message[3:4])})", message)


def _documents(hl7: Any, segments: list[str], encoding: str | None) -> list[Document]:
    # The library takes the header segments. It would cut OBX-5 at a bare `~` or `^`, and log bad escapes.
    heads = [line for line in segments[1:] if line[:3] in ("PID", "ORC", "OBR", "TXA")]
    parsed = iter(hl7.parse("\r".join(re.sub(r"[\r\n]", " ", line) for line in (segments[0], *heads))))
    header, delimiters = next(parsed), segments[0][3:8]
    if _first(header, 9) not in ("ORU", "MDM", ""):
        return []
    orders: list[_Order] = []
    common, patient = None, ""
    for line in segments[1:]:
        if line.startswith("PID"):
            segment = next(parsed)
            patient = _first(segment, 3) or _first(segment, 2)
        elif line.startswith("ORC"):
            common = next(parsed)
        elif line.startswith(("OBR", "TXA")):
            segment = next(parsed)
            if line.startswith("OBR") or not orders:
                orders.append(_Order(segment, common, patient))
            common = None
        elif line.startswith("OBX") or (line.startswith("NTE") and orders):
            orders = orders or [_Order(None, common, patient)]
            fields = line.split(delimiters[0])
            note = ["NTE", "", "FT", "", "", *fields[3:4]]
            orders[-1].results.append([*(note if line.startswith("NTE") else fields), *[""] * 12])
    reports: dict[str, _Order] = {}
    for order, following in reversed(list(zip(orders, [*orders[1:], None], strict=False))):
        if following and not order.results and _first(order.common, 1) == "CN":
            order.results = list(following.results)  # One report for several orders.
    for order in orders or [_Order(None, None, patient)]:
        same = reports.setdefault(_accession(order) or f"#{len(reports)}", order)
        if same.results != order.results:
            same.results += order.results
    return [_document(header, order, delimiters, encoding) for order in reports.values()]


def _document(header: Any, order: _Order, delimiters: str, encoding: str | None) -> Document:
    request = order.request if _first(order.request, 0) == "OBR" else None
    marks = {fields[11].strip().upper() for fields in order.results if fields[0] == "OBX"}
    gone = {mark for mark in marks if _STATUSES.get(mark) is Status.WITHDRAWN}
    status = _STATUSES.get(_first(request, 25).upper() or min(marks - gone, default=""), Status.FINAL)
    if (gone and gone == marks) or "W" in marks or _first(order.common, 1) in ("CA", "OC"):
        status = Status.WITHDRAWN
    kept = [row for row in order.results if status is Status.WITHDRAWN or row[11].strip().upper() not in gone]
    sections = _sections(kept, delimiters, encoding)
    text, problem = judge_text(_headed(sections), status, "no OBX segment holds text, and PDFs are not read")
    accession = _accession(order)
    headings = {heading for heading, lines in sections if lines.strip()}
    return Document(
        id=accession or _first(header, 10),
        text=text,
        problem=problem,
        key=f"hl7|{_first(header, 3)}|{_first(header, 4)}|{accession}" if accession else None,
        status=status,
        time=_seconds(_first(request, 22)) or _seconds(_first(header, 7)),
        is_addendum=marks == {"B"}
        or headings == {"ADDENDUM"}
        or (headings == {""} and reads_as_addendum(text)),
        patient=order.patient or None,
    )


def _sections(results: list[list[str]], delimiters: str, encoding: str | None) -> list[tuple[str, str]]:
    """Runs of lines in file order, each with the heading that its tag in OBX-3 stands for."""
    component, repeat, subcomponent = delimiters[1], delimiters[2], delimiters[4]
    runs: list[tuple[str, list[str]]] = []
    attached = ""
    # A repeat starts a new line, but the one in "of ~5 mm" is a sender's "about".
    line_break = rf"(?<![ (]){re.escape(repeat)}|{re.escape(repeat)}(?! ?\d)|{re.escape(repeat)}(?=\d+[.)] )"
    for fields in results:
        kind, value = fields[2].strip().upper(), _value(fields, delimiters[0])
        if kind == "ED":
            attached += _attachment(value.split(component), encoding)
        elif kind in _PROSE_TYPES and not _UID.fullmatch(value):
            codes = fields[3].replace(subcomponent, component).split(component)
            heading = next((_TAGS[code] for code in codes if code in _TAGS), "")
            if not runs or runs[-1][0] != heading:
                runs.append((heading, []))
            lines = re.split(line_break, value)
            runs[-1][1].extend(_unescape(line, delimiters, encoding) for line in lines if line != '""')
    sections = [(heading, "\n".join(lines)) for heading, lines in runs]
    return [("", attached)] if len(attached) > sum(len(lines) for _, lines in sections) else sections


def _value(fields: list[str], separator: str) -> str:
    """OBX-5. Units cannot be a sentence, so one there is the rest of a text with a bare separator."""
    end = 6
    while re.search(r"\w \w|^ \w|\w\.$", fields[end]):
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


def _unescape(text: str, delimiters: str, encoding: str | None) -> str:
    """One pass from the left. What is no known escape, such as `C:\\scans\\`, stays as it is."""
    mark = delimiters[3]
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
    if _first(order.request, 0) == "TXA":
        return _first(order.request, 15) or _first(order.request, 12)
    places = ((order.request, 3), (order.common, 3), (order.request, 18), (order.request, 2))
    return next(filter(None, (_first(*place) for place in places)), "")


def _first(segment: Any, number: int) -> str:
    """The first component of a field."""
    value = segment[number] if segment and number < len(segment) else ""
    while isinstance(value, list):
        value = value[0]
    return str(value).strip().removeprefix('""')


def _seconds(stamp: str) -> float | None:
    if parts := re.fullmatch(r"(\d{8,14})(\.\d+)?([+-]\d{4})?", stamp):
        with suppress(ValueError):
            moment = datetime.fromisoformat(
                f"{parts[1][:8]}T{parts[1][8:]:0<6}{parts[2] or ''}{parts[3] or ''}"
            )
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
