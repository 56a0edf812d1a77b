"""DICOM Structured Reports."""

import io
import re
import warnings
import zlib
from collections.abc import Iterator
from typing import IO, Any

from radsift.core.extras import import_extra
from radsift.formats import limits, problems
from radsift.formats.clinical.documents import Document, Status, judge_text
from radsift.formats.problems import Unreadable
from radsift.formats.streams import decode

_REPORT_CLASSES = ("1.2.840.10008.5.1.4.1.1.88.", "1.2.840.10008.5.1.4.1.1.104.")  # SR; encapsulated files.
_CONTEXT = ("HAS OBS CONTEXT", "HAS ACQ CONTEXT")
# Inside a named section these say nothing, and "Finding" would start another section.
_PLAIN_NAME = re.compile(r"(?i)(finding|impression|conclusion|history|description|(report )?text)s?")
_UNDEFINED_LENGTH = 0xFFFFFFFF


def parse_dicom(data: bytes | IO[bytes], encoding: str | None = None) -> list[Document]:
    """The report in a DICOM file: none if it is an image. `encoding` is for a file that declares none."""
    pydicom = import_extra("pydicom", "clinical", "Reading DICOM")
    try:
        # The library's warnings quote values.
        with warnings.catch_warnings(action="ignore"), pydicom.config.disable_value_validation():
            stream = _Bounded(io.BytesIO(data) if isinstance(data, bytes) else data)
            file = pydicom.dcmread(stream, stop_before_pixels=True, force=True)
            is_cut = _is_cut(file)
            kind = file.get("SOPClassUID") or file.file_meta.MediaStorageSOPClassUID
            if is_cut:
                raise Unreadable(f"{problems.INCOMPLETE}the DICOM file is cut short")
            return [_document(file, encoding)] if kind.startswith(_REPORT_CLASSES) else []
    except Unreadable as error:
        return [Document("", problem=str(error))]
    except RecursionError:
        return [Document("", problem=problems.TOO_DEEP)]
    except Exception:  # A damaged file can make the library raise anything.
        return [Document("", problem=f"{problems.UNREADABLE}not a well-formed DICOM file")]


class _Bounded:
    """A file of which the library may read, or inflate, no more than one record's worth."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.seek, self.tell = stream, stream.seek, stream.tell
        self._room = limits.RECORD_BYTES

    def read(self, size: int = -1) -> bytes:
        data = self._stream.read(size if 0 <= size <= self._room else self._room + 1)
        # The library asks for all the rest only of a deflated file.
        self._room -= len(data if size >= 0 else zlib.decompressobj(-15).decompress(data, self._room + 1))
        if self._room < 0:
            raise Unreadable(problems.TOO_LARGE)
        return data


def _is_cut(file: Any) -> bool:
    """The library reads a value that the end of the file cuts short without a word."""
    lengths = ((getattr(each, "length", 0), each.value) for each in file.values())
    return not file or any(
        0 < length != _UNDEFINED_LENGTH and len(value) < length for length, value in lengths
    )


def _document(file: Any, encoding: str | None) -> Document:
    is_draft = file.get("PreliminaryFlag") == "PRELIMINARY" or file.get("CompletionFlag") == "PARTIAL"
    status = Status.PRELIMINARY if is_draft else Status.FINAL
    pieces = list(_pieces(file, str(file.get("PatientName", "")), in_section=False, depth=0))
    raw = "".join(piece for piece, _ in pieces) if any(is_prose for _, is_prose in pieces) else ""
    if "\ufffd" in raw:
        raise Unreadable(problems.BAD_BYTES)
    if not file.get("SpecificCharacterSet") and max(raw, default="") <= "\xff":
        raw = decode(raw.encode("latin-1"), encoding)  # Undoes the library's guess.
    text, problem = judge_text(raw, status, "it holds only measurements, codes or a PDF")
    earlier = (
        f"dicom|{instance.get('ReferencedSOPInstanceUID')}"
        for study in file.get("PredecessorDocumentsSequence", ())
        for series in study.get("ReferencedSeriesSequence", ())
        for instance in series.get("ReferencedSOPSequence", ())
    )
    return Document(
        id=str(file.get("AccessionNumber") or ""),
        text=text,
        problem=problem,
        key=f"dicom|{file.SOPInstanceUID}" if file.get("SOPInstanceUID") else None,
        status=status,
        replaces=tuple(earlier),
        patient=str(file.get("PatientID") or "") or None,
    )


def _pieces(parent: Any, patient: str, in_section: bool, depth: int) -> Iterator[tuple[str, bool]]:
    """The tree's text in order, and whether each piece is prose. Links by reference are not followed."""
    if depth > limits.NESTING:
        raise Unreadable(problems.TOO_DEEP)
    is_sentence = parent.get("ContinuityOfContent") == "CONTINUOUS"
    for item in parent.get("ContentSequence", ()):
        relation, kind = item.get("RelationshipType"), item.get("ValueType")
        if relation in _CONTEXT or (relation == "HAS CONCEPT MOD" and not depth):
            continue
        name = _meaning(item, "ConceptNameCodeSequence")
        if kind == "CONTAINER":
            inside = list(_pieces(item, patient, in_section or bool(name), depth + 1))
            if inside:
                yield (f"\n{name}:" if name else "") + ("" if inside[0][0].startswith("\n") else "\n"), False
                yield from inside
            continue
        value = _value(item, patient if is_sentence else None)
        if value and is_sentence:
            yield value if value[0] in ".,;:)" else f" {value}", kind == "TEXT"
        elif value:
            is_named = name and not (in_section and _PLAIN_NAME.fullmatch(name))
            yield f"\n{name}: {value}" if is_named else f"\n{value}", kind == "TEXT"
        below = _pieces(item, patient, in_section=True, depth=depth + 1)
        yield from ((piece.replace("\n", " ", is_sentence), is_prose) for piece, is_prose in below)


def _value(item: Any, patient: str | None) -> str:
    """A name counts only within a sentence, where `patient` is given, and never the patient's."""
    match item.get("ValueType"):
        case "TEXT":
            return str(item.get("TextValue") or "").strip()
        case "CODE":
            return _meaning(item, "ConceptCodeSequence")
        case "NUM":
            return " ".join(map(_measurement, item.get("MeasuredValueSequence", ())))
        case "DATE":
            return str(item.get("Date") or "")
        case "PNAME" if patient is not None and (name := str(item.get("PersonName") or "")) != patient:
            return " ".join(name.split("^")[1::-1]).strip()
    return ""


def _measurement(measured: Any) -> str:
    units = (str(unit.get("CodeValue")) for unit in measured.get("MeasurementUnitsCodeSequence", ()))
    return " ".join([str(measured.get("NumericValue", "")), *(unit for unit in units if unit != "1")])


def _meaning(item: Any, sequence: str) -> str:
    return next((str(code.get("CodeMeaning") or "") for code in item.get(sequence, ())), "")
