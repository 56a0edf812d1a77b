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
_GONE = {mark for mark, status in _STATUSES.items() if status is Status.WITHDRAWN}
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
    is_fragment = segments[0].count(segments[0][3]) > 12 or segments[-1].startswith("DSC")
    is_fragment = is_fragment and any(pointers(body))
    is_cut = has_open_frame(data) or _stops_in_text(segments)
    problem = documents.CUT_SHORT if is_cut else is_fragment and FRAGMENT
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
    request, delimiters, rows = order.request, header.delimiters, order.results
    marks = {mark.strip().upper() for mark in {row[11] for row in rows if row[0] == "OBX"}}
    gone = marks & _GONE
    own = "C" if "A" in marks else min(marks - gone - {"O"}, default="")
    status = _STATUSES.get("F" if marks == {"U"} else request[25].upper() or own, Status.FINAL)
    if (gone and gone == marks) or "W" in marks or order.common[1] in ("CA", "OC"):
        status = Status.WITHDRAWN
    elif gone:
        rows = [row for row in rows if row[11].strip().upper() not in gone]
    if note := last.get("TXA"):
        event = header.components(9)[1] or last.get("EVN", _NONE)[1]
        is_cancelled = status is Status.WITHDRAWN or event == "T11" or note[19] == "CA"
        status = Status.WITHDRAWN if is_cancelled else _STATUSES.get(note[17], status)
    code, name, _, _, other_name, *_ = request.components(4)
    raw, faults = results_text(rows, code, delimiters, encoding)
    faults += [documents.NOT_RADIOLOGY] * ((service := request[24]) in _OTHER_SERVICES)
    why_none = _NO_TEXT if raw or any(row[5].strip('" ') for row in rows) else documents.STATUS_ONLY
    text, problem = documents.judge_text(raw, status, faults, why_none)
    accession, sender, patient = order.accession, f"hl7|{header[3]}|{header[4]}|", order.patient[3]
    # Results that are only confirmed (U) are not sent again, so any text beside them is an addition.
    is_addition = marks == {"B"} or ("U" in marks and any(row[11] == "U" and not row[5] for row in rows))
    document = Document(
        id=accession or header[10],
        text=text,
        problem=problem,
        key=sender + accession if accession else None,
        status=status,
        time=documents.seconds(request[22]) or documents.seconds(header[7]),
        is_addendum=is_addition or documents.reads_as_addendum(text),
        part=code.strip(),
        patient=patient or order.patient[2],
        issuer=order.patient.components(3 if patient else 2)[3].strip(delimiters).partition(delimiters[4])[0],
        accession=accession,
        date=documents.first_date(request[7] or (note or _NONE)[4] or request[8] or request[22], header[7]),
        modality=last["IPC"][5] or service if "IPC" in last else service,
        procedure=plain(name or other_name or code, delimiters, encoding).strip(),
    )
    return _as_noted(document, note, event, sender) if note else document


def _as_noted(document: Document, note: Segment, event: str, sender: str) -> Document:
    """An MDM document has a number of its own (TXA-12), and may add to or replace another (TXA-13)."""
    number, other = ("".join(note.fields[at : at + 1]).strip(note.delimiters) for at in (12, 13))
    number = number or other
    accession, parent = (
        document.accession or note[15],
        f"{sender}|{other}" if other not in ("", number) else "",
    )
    problem = document.problem or (documents.NOT_RADIOLOGY if note[2] in _OTHER_NOTES else None)
    return document._replace(
        id=accession or number.partition(note.delimiters[1])[0] or document.id,
        problem=documents.OBSOLETE if note[19] == "OB" else problem,
        key=f"{sender}|{number}" if number else sender + accession if accession else None,
        is_addendum=not parent and (document.is_addendum or event in ("T05", "T06")),
        parent="" if event in ("T09", "T10") else parent,
        replaces=parent if event in ("T09", "T10") else "",
        part=None if number else document.part,
        accession=accession,
    )
