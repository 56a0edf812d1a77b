"""The text that an order's OBX segments hold, of whatever value type."""

import base64
import re
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import filterfalse, groupby
from operator import itemgetter

from radsift.formats import problems
from radsift.formats.attachments import HTML_START, text_of
from radsift.formats.clinical.documents import BARE_CODE, LINK
from radsift.formats.clinical.hl7_encoding import plain
from radsift.formats.markup import html_text
from radsift.formats.rtf import without_rtf
from radsift.formats.sections import (
    BACKGROUND,
    Part,
    is_background,
    report_text,
    section_of,
    without_copies,
)

_CODED, _NUMBERS = ("CE", "CWE", "CNE", "CF"), ("NM", "SN", "NR", "CQ")
# Pointers to images, identifiers, dates and people.
_NO_CONTENT = ("RP", "HD", "EI", "CX", "DT", "DTM", "TS", "TM", "DR", "XCN", "XPN", "PN", "XON", "XAD", "XTN")
_NO_TEXT = re.compile(r'\d+(\.\d+){4,}|""')  # A UID, or HL7's null.
_PROSE = re.compile(r"\w \w|^ \w|\w\.$")
_DOCUMENT_START = re.compile(r"JVBERi0|UEsDB|/9j/|iVBORw0K|(?i:255044462d|504b0304)")  # PDF, Word, pictures.
_DOCUMENT_LINK = re.compile(r"(?i)\b(pdf|rtf|docx?|msword|cda)\b")
# As a label, "Line 2" would split a sentence, and "CT pulmonary embolism" would be a finding.
_NO_LABEL = re.compile(r"(?i)\d|\b(line|report|text|note|cta?|mri?|xr|us|pet|x-?ray|scan|exam|study)\b")


def results_text(
    rows: list[list[str]], procedure: str, delimiters: str, encoding: str | None
) -> tuple[str, list[str]]:
    """The report in the fields of OBX segments, in file order, and the problems of what could not be read."""
    unescaped = partial(plain, delimiters=delimiters, encoding=encoding)
    written: list[Part] = []
    attached: list[Part] = []
    faults: list[str] = []
    has_prose, has_names = False, len({row[3] for row in rows if row[3]}) > 1
    for (kind, concept), run in groupby(rows, itemgetter(2, 3)):
        kind, own = kind.strip().upper(), list(run)
        heading, name = _concept(concept, procedure, delimiters)
        if own[0][11] == "O":  # A question that was answered when the exam was ordered.
            heading = "INDICATION"
        values = [_value(row, delimiters[0]) if row[6] else row[5] for row in own]
        try:
            if kind == "ED" or values[0].startswith("JVBERi0") or f"Base64{delimiters[1]}" in values[0][:99]:
                for label, code, pieces in _documents(values, delimiters, unescaped):
                    attached.append((heading, _attachment(label, code, pieces, encoding)))
                continue
            if kind in _NO_CONTENT:
                faults += [LINK] if kind == "RP" and _DOCUMENT_LINK.search(values[0]) else []
                continue
            if kind in _CODED:
                repeats = re.split(rf"(?<![ (]){re.escape(delimiters[2])}", delimiters[2].join(values))
                is_finding = heading not in BACKGROUND if heading else not name or "diagnos" in name.lower()
                values = [_words(each, delimiters[1], is_finding) for each in repeats]
            elif kind in _NUMBERS:
                values = [_amount(row, delimiters[1]) for row in own]
            text = unescaped("\n".join(filterfalse(_NO_TEXT.fullmatch, values)))
            text = html_text(text) if HTML_START.match(text) else without_rtf(text)
        except problems.Unreadable as error:
            faults.append(str(error))
            continue
        if text.strip():
            is_answer = len(text) < (200 if has_names else 20) and not _NO_LABEL.search(name)
            if name and not heading and (is_answer or kind in _CODED + _NUMBERS):
                text = f"{unescaped(name)}: {text}"
            has_prose |= kind not in _NUMBERS and not is_background(heading, text)
            written.append((heading, text))
    parts = without_copies([written, attached]) if attached else written
    return report_text(parts) if has_prose or attached else "", faults


@lru_cache(maxsize=4096)
def _concept(field: str, procedure: str, delimiters: str) -> tuple[str, str]:
    """The heading that OBX-3 stands for, and its name unless that is only the procedure's."""
    code, name, _, _, other_name, *_ = [*field.split(delimiters[1]), "", "", "", ""]
    codes = field.replace(delimiters[4], delimiters[1]).split(delimiters[1])
    name = "" if code and codes[0] == procedure else (name or other_name).strip()
    heading = section_of(name, *reversed(codes)) or section_of(codes[0])
    return heading or ("INDICATION" if name.endswith("?") else ""), name


def _value(fields: list[str], separator: str) -> str:
    """OBX-5. Units cannot be a sentence, so one there is the rest of a text with a bare separator."""
    end = 6
    while _PROSE.search(fields[end]):
        end += 1
    return separator.join(fields[5:end])


def _words(value: str, component: str, is_finding: bool) -> str:
    """Of a coded value: its texts, of which the last is the original; else the code, which may be prose."""
    parts = value.split(component)
    if _PROSE.search(parts[0]):
        return value.rstrip(component)
    if texts := dict.fromkeys(filter(None, parts[1:2] + parts[4:5] + parts[8:9])):
        return ", ".join(texts)
    if is_finding and re.search(r"\d", parts[0]):
        raise problems.Unreadable(BARE_CODE)
    return parts[0]


def _amount(fields: list[str], component: str) -> str:
    """`<^6` with the units `mm` is "<6 mm"."""
    number = fields[5].replace(component, "-" if fields[2] == "NR" else "")
    return number and f"{number} {next(filter(None, fields[6].split(component)), '')}".strip()


def _documents(
    values: list[str], delimiters: str, unescaped: Callable[[str], str]
) -> list[tuple[str, str, list[str]]]:
    """The type, encoding and pieces of each document in ED values (source^type^subtype^encoding^data)."""
    found: list[tuple[str, str, list[str]]] = []
    for value in filter(None, values):
        is_text = f"{delimiters[1]}A{delimiters[1]}" in value[:300]  # In text, a repeat is a new line.
        for piece in [value] if is_text else value.split(delimiters[2]):
            parts = piece.split(delimiters[1])
            named = (at for at, part in enumerate(parts[:4]) if at and part.upper() in ("A", "HEX", "BASE64"))
            at = next(named, min(len(parts) - 2, 3))
            label, code = " ".join(parts[1 : max(at, 0)]).strip(), parts[at].upper() if at >= 0 else ""
            data = unescaped(delimiters[1].join(parts[at + 1 :]))
            # A piece goes on with the document before it, unless it is of another type or starts as one.
            if not found or _DOCUMENT_START.match(data) or (label and (label, code) != found[-1][:2]):
                found.append((label, code or ("BASE64" if re.fullmatch(r"[\w+/=]{40,}", data) else "A"), []))
            found[-1][2].append(data)
    return found


def _attachment(label: str, code: str, pieces: list[str], encoding: str | None) -> str:
    if code == "A":
        return text_of(_as_lines([piece.encode() for piece in pieces]), label, "utf-8")
    whole = "".join("".join(pieces).split())
    # Pieces are cut from one encoding, or each is encoded and padded.
    runs = (
        base64.b64decode(run + "=" * (-len(run) % 4), validate=True) for run in re.findall("[^=]+=*", whole)
    )
    try:
        chunks = [bytes.fromhex(whole)] if code == "HEX" else list(runs)
    except ValueError:
        raise problems.Unreadable(f"{problems.UNREADABLE}an attachment is damaged or cut short") from None
    return text_of(b"".join(chunks) if _DOCUMENT_START.match(whole) else _as_lines(chunks), label, encoding)


def _as_lines(chunks: list[bytes]) -> bytes:
    """Text is cut anywhere, or sent a line at a time: a capital straight after a word or stop shows which."""
    data = bytearray()
    for chunk in chunks:
        data += b"\n" + chunk if re.match(rb"[a-z.:][A-Z]", data[-1:] + chunk[:1]) else chunk
    return bytes(data)
