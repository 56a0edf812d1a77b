"""DICOM Structured Reports."""

import io
import re
import warnings
import zlib
from collections.abc import Iterable
from typing import IO, Any

from radsift.core.extras import import_extra
from radsift.formats import limits, problems
from radsift.formats.attachments import text_of
from radsift.formats.clinical.documents import BARE_CODE, Document, Status, first_date, judge_text
from radsift.formats.problems import Unreadable
from radsift.formats.sections import BACKGROUND, Part, report_text, section_of, statement
from radsift.formats.streams import decode

# SR, and encapsulated PDF and CDA. Not procedure logs, CAD, key objects, dose, or contrast given.
_REPORT_CLASS = re.compile(
    r"1\.2\.840\.10008\.5\.1\.4\.1\.1\.(104\.[12]|88\.(?!(40|5[09]|6[5789]|7[13-7])$).*)"
)
_DOSE_TITLES, _MEASUREMENTS_TITLE = ("113701", "113500", "128401"), "126000"
_PROCEDURE, _DEVICE = "121058", "122142"
_CONTEXT = ("HAS OBS CONTEXT", "HAS ACQ CONTEXT")
_MODIFIERS = ("HAS CONCEPT MOD", "HAS PROPERTIES")
_NO_TEXT = f"{problems.NO_TEXT}it holds only measurements or codes"
_UNDEFINED_LENGTH = 0xFFFFFFFF

_Pairs = list[tuple[str, str]]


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
            is_report = (
                _REPORT_CLASS.fullmatch(kind)
                and _code(file, "ConceptNameCodeSequence")[1] not in _DOSE_TITLES
            )
            return [_document(file, encoding)] if is_report or _is_scan(file) else []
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


def _is_scan(file: Any) -> bool:
    return bool(file.get("ConversionType") == "SD" and "EncapsulatedDocument" not in file)


def _document(file: Any, encoding: str | None) -> Document:
    is_draft = file.get("PreliminaryFlag") == "PRELIMINARY" or file.get("CompletionFlag") == "PARTIAL"
    status, tree = Status.PRELIMINARY if is_draft else Status.FINAL, _Tree(file)
    raw = report_text(tree.parts) if tree.has_prose else ""
    if "\ufffd" in raw:
        raise Unreadable(problems.BAD_BYTES)
    if not file.get("SpecificCharacterSet") and max(raw, default="") <= "\xff":
        raw = decode(raw.encode("latin-1"), encoding)  # Undoes the library's guess.
    try:
        if content := file.get("EncapsulatedDocument"):
            raw = text_of(content.removesuffix(b"\0"), file.get("MIMETypeOfEncapsulatedDocument", ""))
    except Unreadable as error:
        tree.faults.append(str(error))
    tree.faults += [f"{problems.UNREADABLE}a scanned page, with no text layer"] * _is_scan(file)
    text, problem = judge_text(raw, status, tree.faults, _NO_TEXT)
    earlier = (
        f"dicom|{instance.get('ReferencedSOPInstanceUID')}"
        for study in file.get("PredecessorDocumentsSequence", ())
        for series in study.get("ReferencedSeriesSequence", ())
        for instance in series.get("ReferencedSOPSequence", ())
    )
    request: Any = next(iter(file.get("ReferencedRequestSequence", ())), {})
    accession = str(file.get("AccessionNumber") or request.get("AccessionNumber") or "")
    procedures = [
        _code(file, name)[0] for name in ("PerformedProcedureCodeSequence", "ProcedureCodeSequence")
    ]
    procedures += [
        tree.about[_PROCEDURE][0],
        file.get("StudyDescription"),
        request.get("RequestedProcedureDescription"),
    ]
    named = f"{file.get('ModalitiesInStudy', '')} {tree.about[_DEVICE][1]} {file.get('Modality', '')}"
    modalities = (each for each in re.findall("[A-Z]+", named) if each not in ("SR", "DOC", "KO", "PR", "OT"))
    return Document(
        id=accession,
        text=text,
        problem=problem,
        key=f"dicom|{file.SOPInstanceUID}" if file.get("SOPInstanceUID") else None,
        status=status,
        replaces="\n".join(earlier),
        patient=str(file.get("PatientID") or ""),
        issuer=str(file.get("IssuerOfPatientID") or ""),
        accession=accession,
        date=first_date(str(file.get("StudyDate", "")), str(file.get("ContentDate", ""))),
        modality=next(modalities, ""),
        procedure=str(next(filter(None, procedures), "")),
    )


class _Tree:
    """The content's `parts` in order, and the codes it is `about`. Links by reference are not followed."""

    def __init__(self, file: Any) -> None:
        self.parts: list[Part] = []
        self.about = dict.fromkeys((_PROCEDURE, _DEVICE), ("", ""))
        self.faults: list[str] = []
        self.has_prose = False
        self._patient = str(file.get("PatientName", ""))
        self._codes_count = _code(file, "ConceptNameCodeSequence")[1] != _MEASUREMENTS_TITLE
        self._read(file, file.get("ContentSequence", ()), "", [], 0)

    def _read(self, parent: Any, items: Iterable[Any], above: str, shared: _Pairs, depth: int) -> None:
        """`above` is the heading that the items are under, and `shared` the modifiers of them all."""
        if depth > limits.NESTING:
            raise Unreadable(problems.TOO_DEEP)
        is_sentence, start = parent.get("ContinuityOfContent") == "CONTINUOUS", len(self.parts)
        for item in items:
            relation, kind = item.get("RelationshipType"), item.get("ValueType")
            name, code = _code(item, "ConceptNameCodeSequence")
            if relation in _CONTEXT or (relation == "HAS CONCEPT MOD" and not depth):
                self.about[code] = _code(item, "ConceptCodeSequence")
                continue
            own = section_of(name, code)
            # "Finding" and "Text" also name the items of any other section.
            is_item = own == "FINDINGS" and (above or (is_sentence and kind != "CONTAINER"))
            heading = above if is_item or above in BACKGROUND else own or above
            modifiers, below = self._children(item)
            if kind == "CONTAINER":
                if name and modifiers and not own:
                    self.parts.append((heading, statement(name, "", modifiers)))
                elif name and below and heading not in BACKGROUND and own in ("", heading):
                    self.parts.append((heading, f"{name}:"))
            elif value := self._value(item, is_sentence):
                is_finding = kind == "CODE" and self._codes_count and relation == "CONTAINS"
                self.has_prose |= heading not in BACKGROUND and (kind == "TEXT" or is_finding)
                is_named = not is_sentence and (not own or (own == "FINDINGS" and not (above or modifiers)))
                said = statement(name if is_named else "", value, modifiers + shared * is_finding)
                if is_sentence and len(self.parts) > start and self.parts[-1][0] == heading:
                    said = self.parts.pop()[1] + " " * (said[0] not in ".,;:)") + said
                self.parts.append((heading, said))
            elif kind == "CODE" and heading not in BACKGROUND and _code(item, "ConceptCodeSequence")[1]:
                self.faults.append(BARE_CODE)
            self._read(item, below, heading, modifiers if kind == "CONTAINER" and own else [], depth + 1)

    def _children(self, item: Any) -> tuple[_Pairs, list[Any]]:
        """The name and value of each of an item's modifiers, and the other items below it."""
        modifiers, below = [], list[Any]()
        for child in item.get("ContentSequence", ()):
            if child.get("RelationshipType") in _MODIFIERS and (
                said := self._value(child, is_sentence=False)
            ):
                modifiers.append((_code(child, "ConceptNameCodeSequence")[0], said))
                below += child.get("ContentSequence", ())
            else:
                below.append(child)
        return modifiers, below

    def _value(self, item: Any, is_sentence: bool) -> str:
        """A name counts only within a sentence, and never the patient's."""
        match item.get("ValueType"):
            case "TEXT":
                return str(item.get("TextValue") or "").strip()
            case "CODE":
                return _code(item, "ConceptCodeSequence")[0]
            case "NUM":
                return " ".join(map(_measurement, item.get("MeasuredValueSequence", ())))
            case "DATE":
                return str(item.get("Date") or "")
            case "PNAME" if is_sentence and (name := str(item.get("PersonName") or "")) != self._patient:
                return " ".join(name.split("^")[1::-1]).strip()
        return ""


def _measurement(measured: Any) -> str:
    unit = _code(measured, "MeasurementUnitsCodeSequence")[1]
    return f"{measured.get('NumericValue', '')} {'' if unit == '1' else unit}".strip()


def _code(item: Any, sequence: str) -> tuple[str, str]:
    """The meaning and value of the code in a sequence."""
    code: Any = next(iter(item.get(sequence, ())), {})
    return str(code.get("CodeMeaning") or ""), str(code.get("CodeValue") or "")
