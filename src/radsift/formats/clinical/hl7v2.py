"""HL7 v2 result (ORU) and document (MDM) messages."""

from dataclasses import dataclass, field
from itertools import pairwise

from radsift.formats import limits, problems
from radsift.formats.clinical import documents
from radsift.formats.clinical.documents import Document, Status
from radsift.formats.clinical.hl7_encoding import Segment, decode_message, plain, split_segments
from radsift.formats.clinical.hl7_framing import has_open_frame, pointers, unframed
from radsift.formats.clinical.hl7_results import results_text
from radsift.formats.options import Notify, ignore

# Of OBR-25, OBX-11 and TXA-17, which share no code but A: partial in OBR-25, and amended in OBX-11.
_STATUSES = {
    **dict.fromkeys(("P", "R", "A", "I", "S", "O", "PRELIM", "PRELIMINARY", "WET READ"), Status.PRELIMINARY),
    **dict.fromkeys(("DI", "DO", "IP", "IN", "PA"), Status.PRELIMINARY),
    **dict.fromkeys(("C", "M", "CORRECTED", "AMENDED", "ADDENDUM", "EDITED"), Status.CORRECTED),
    **dict.fromkeys(("X", "D", "W", "CANCELLED", "CANCELED", "DELETED", "WITHDRAWN"), Status.WITHDRAWN),
}
_OTHER_SERVICES, _OTHER_NOTES = ("LAB", "MB", "HM", "PAT"), ("DS", "HP", "OP", "PN", "AR")
_NO_TEXT = f"{problems.NO_TEXT}no OBX segment holds findings, and links are not followed"
FRAGMENT = f"{problems.INCOMPLETE}the message is in fragments, and one of them is missing"
_BLANKS = [""] * 12
_NONE = Segment()


@dataclass
class _Order:
    """An OBR, the PID and ORC before it, and the fields of each OBX and NTE after it."""

    patient: Segment
    common: Segment = _NONE
    request: Segment = _NONE
    results: list[list[str]] = field(default_factory=list)

    @property
    def accession(self) -> str:
        return self.request[3] or self.common[3] or self.request[18] or self.request[2]


def parse_hl7(data: bytes, encoding: str | None = None, notify: Notify = ignore) -> list[Document]:
    """The reports in one message: none if it is of a type, such as ADT or ACK, that carries no results."""
    if len(data) > limits.RECORD_BYTES:
        return [Document("", problem=problems.TOO_LARGE)]
    if (body := unframed(data)) is None:
        return [Document("", problem=f"{problems.UNREADABLE}not an HL7 message, as it has no MSH segment")]
    try:
        message, encoding = decode_message(body, encoding, notify)
        found = _documents(segments := split_segments(message), encoding)
    except (LookupError, ValueError):
        return [Document("", problem=f"{problems.UNREADABLE}not a well-formed HL7 message")]
    is_cut = has_open_frame(data) or _stops_in_text(segments)
    problem = f"{problems.INCOMPLETE}the message is cut short" if is_cut else any(pointers(body)) and FRAGMENT
    return [each._replace(problem=problem) for each in found] if problem else found


def _stops_in_text(segments: list[str]) -> bool:
    """Whether the last OBX ends at its text, where the one before it goes on to a status."""
    counts = [line.count(line[3]) for line in segments[-2:] if line.startswith("OBX")]
    is_short = len(counts) == 2 and counts[1] <= 5 and counts[0] >= 11
    return is_short and segments[-1][-1] not in ".。=" + segments[0][3]


def _documents(segments: list[str], encoding: str | None) -> list[Document]:
    header = Segment(segments[0], delimiters := segments[0][3:8])
    if header[9] not in ("ORU", "MDM", ""):
        return []
    orders: list[_Order] = []
    last: dict[str, Segment] = {}
    for line in segments[1:]:
        name = line[:3]
        if name == "OBX" or (name == "NTE" and orders):
            orders = orders or [_Order(last.get("PID", _NONE), last.get("ORC", _NONE))]
            fields, results = line.split(delimiters[0]) + _BLANKS, orders[-1].results
            if name == "NTE":  # A note belongs to the OBX above it, unless whoever ordered the exam wrote it.
                concept = "Indication" if fields[2] == "P" else results[-1][3] if results else ""
                fields = [name, "", "FT", concept, "", fields[3], *_BLANKS]
            results.append(fields)
        elif name in ("PID", "ORC", "EVN", "TXA", "IPC", "OBR"):
            last[name] = Segment(line, delimiters)
            if name == "OBR" or (name == "TXA" and not orders):
                orders.append(_Order(last.get("PID", _NONE), last.pop("ORC", _NONE), last.get("OBR", _NONE)))
    for following, order in pairwise(reversed(orders)):
        if not order.results and order.common[1] == "CN":
            order.results = list(following.results)  # One report for several orders.
    reports: dict[str, _Order] = {}
    for order in orders or [_Order(last.get("PID", _NONE))]:
        # A document (TXA) is one report, however many orders it answers.
        same = reports.setdefault("" if "TXA" in last else order.accession or f"#{len(reports)}", order)
        if same.results != order.results:
            same.results += order.results
    return [_document(header, order, last, encoding) for order in reports.values()]


def _document(header: Segment, order: _Order, last: dict[str, Segment], encoding: str | None) -> Document:
    request, note, delimiters = order.request, last.get("TXA", _NONE), header.delimiters
    marks = {mark.strip().upper() for mark in {row[11] for row in order.results if row[0] == "OBX"}}
    gone = {mark for mark in marks if _STATUSES.get(mark) is Status.WITHDRAWN}
    own = min(("C" if mark == "A" else mark for mark in marks - gone - {"O"}), default="")
    status = _STATUSES.get("F" if marks == {"U"} else (note[17] or request[25]).upper() or own, Status.FINAL)
    event = header.components(9)[1] or last.get("EVN", _NONE)[1]
    if (
        (gone and gone == marks)
        or "W" in marks
        or order.common[1] in ("CA", "OC")
        or event == "T11"
        or note[19] == "CA"
    ):
        status = Status.WITHDRAWN
    kept = order.results
    if gone and status is not Status.WITHDRAWN:
        kept = [row for row in kept if row[11].strip().upper() not in gone]
    text, faults = results_text(kept, request[4], delimiters, encoding)
    faults += [documents.NOT_RADIOLOGY] * (request[24] in _OTHER_SERVICES or note[2] in _OTHER_NOTES)
    faults += [documents.OBSOLETE] * (note[19] == "OB")
    has_values = any(row[5].strip('" ') for row in kept)
    text, problem = documents.judge_text(
        text, status, faults, _NO_TEXT if has_values else documents.STATUS_ONLY
    )
    accession, number = order.accession or note[15], "".join(note.fields[12:13]).strip(delimiters)
    sender, (code, name, _, _, other_name, *_) = f"hl7|{header[3]}|{header[4]}|", request.components(4)
    parent = (
        sender + "|" + linked
        if (linked := "".join(note.fields[13:14]).strip(delimiters)) not in ("", number)
        else ""
    )
    patient = order.patient.components(3 if order.patient[3] else 2)
    # Results that are only confirmed (U) are not sent again, so any text beside them is an addition.
    is_addition = marks == {"B"} or any(row[11] == "U" and not row[5] for row in kept if "U" in marks)
    return Document(
        id=accession or number.partition(delimiters[1])[0] or header[10],
        text=text,
        problem=problem,
        key=f"{sender}|{number}" if number else sender + accession if accession else None,
        status=status,
        time=documents.seconds(request[22]) or documents.seconds(header[7]),
        is_addendum=not parent
        and (is_addition or event in ("T05", "T06") or documents.reads_as_addendum(text)),
        parent="" if event in ("T09", "T10") else parent,
        replaces=parent if event in ("T09", "T10") else "",
        part=None if number else request[4],
        patient=order.patient[3] or order.patient[2],
        issuer=patient[3].strip(delimiters).partition(delimiters[4])[0].strip(),
        accession=accession,
        date=documents.first_date(
            request[7], note[4], request[8], request[6], request[22], note[6], header[7]
        ),
        modality=last.get("IPC", _NONE)[5] or request[24],
        procedure=plain(name or other_name or code, delimiters, encoding).strip(),
    )
