"""Finding the files under the inputs, and telling what each one is."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from radsift.core.errors import InputError
from radsift.formats.column_names import ID_NAMES, column_key, has_text
from radsift.formats.delimited import delimited_table
from radsift.formats.headers import is_prose
from radsift.formats.json_files import json_table
from radsift.formats.options import Notify, ReadOptions, ignore
from radsift.formats.parquet import parquet_table
from radsift.formats.pipes import PIPED
from radsift.formats.streams import file_encoding, open_bytes, plain_name
from radsift.formats.tables import Table
from radsift.formats.workbooks import workbook_table


class Kind(Enum):
    DELIMITED = auto()
    WORKBOOK = auto()
    PARQUET = auto()
    JSON = auto()
    TEXT = auto()
    OPENI = auto()
    ARCHIVE = auto()
    HL7 = auto()
    FHIR = auto()
    DICOM = auto()


TABLES = (Kind.DELIMITED, Kind.WORKBOOK, Kind.PARQUET, Kind.JSON)
CLINICAL = (Kind.HL7, Kind.FHIR, Kind.DICOM)

_DOCUMENTS = (".rtf", ".pdf", ".docx", ".docm", ".doc", ".odt")
_SUFFIXES = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), Kind.DELIMITED),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls"), Kind.WORKBOOK),
    **dict.fromkeys((".parquet", ".pq"), Kind.PARQUET),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), Kind.JSON),
    **dict.fromkeys((".hl7", ".mllp"), Kind.HL7),
    **dict.fromkeys((".dcm", ".dicom", ".sr"), Kind.DICOM),
    **dict.fromkeys((".tgz", ".tar"), Kind.ARCHIVE),
    **dict.fromkeys((".txt", ".cda", *_DOCUMENTS), Kind.TEXT),
    ".xml": Kind.OPENI,
}
_SIGNATURES = (
    (rb"\Z", Kind.DELIMITED),
    (rb"PAR1", Kind.PARQUET),
    (rb"PK\x03\x04(?!.*word/)|\xd0\xcf\x11\xe0", Kind.WORKBOOK),
    (rb'[\[\s]*\{\s*["}]', Kind.JSON),
    (rb"<.{0,200}eCitation", Kind.OPENI),
    (rb".{0,257}ustar", Kind.ARCHIVE),
    (rb"", Kind.TEXT),
)
_HL7_START = re.compile(rb"(?:^|[\r\n\x0b])(?:MSH|FHS|BHS)([^\w\s])[^\w\s]{3,5}\1")
_SUPPORTED = (
    "CSV, TSV, xlsx, Parquet, JSONL, .txt, RTF, PDF, docx, HL7 v2, CDA, FHIR JSON, DICOM SR and Open-I"
)


@dataclass(frozen=True)
class Source:
    """A file. Its `name`, the path below the input folder less the suffix, is the id of a lone report."""

    path: Path
    kind: Kind
    name: str
    is_named: bool = True


def find_sources(inputs: Sequence[Path], labels: Sequence[Path], notify: Notify) -> Iterator[Source]:
    for path in inputs:
        yield from _folder_sources(path, labels, notify) if path.is_dir() else [file_source(path)]


def file_source(path: Path) -> Source:
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    if (kind := _kind(path, is_named=True)) is None:
        raise InputError(f"{path} is of no known format. radsift reads {_SUPPORTED}.")
    return Source(path, kind, _name(path))


def _folder_sources(folder: Path, labels: Sequence[Path], notify: Notify) -> Iterator[Source]:
    """Beside report files, tables are labels or results. But a PDF beside tables may be their manual."""
    tables: list[Source] = []
    skipped: Counter[str] = Counter()
    has_reports = has_documents = False
    for path, below in _walk(folder):
        if any(path.name == each.name and path.samefile(each) for each in labels):
            continue
        kind = _kind(path, is_named=False)
        if kind is None:
            skipped[path.suffix.lower() or "no suffix"] += 1
            continue
        source = Source(path, kind, _name(path, below), is_named=False)
        if kind in TABLES:
            tables.append(source)
        else:
            is_document = kind is Kind.TEXT and plain_name(path).suffix.lower() != ".txt"
            has_documents, has_reports = has_documents or is_document, has_reports or not is_document
            yield source
    if not (has_reports or has_documents or tables):
        raise InputError(f"{folder} holds no reports. radsift reads {_SUPPORTED}.")
    for source in tables:
        if has_reports or (has_documents and not _has_text_column(source)):
            skipped[source.path.suffix.lower()] += 1
        else:
            yield source
    if skipped:
        counts = ", ".join(f"{count:,} {suffix}" for suffix, count in skipped.most_common(10))
        notify(f"{folder}: files not read: {counts}. A table beside report files is read only if named.")


def open_source(
    source: Source, options: ReadOptions, asked: Collection[str], needed: Collection[str], notify: Notify
) -> Table:
    """A file as a table. `needed` columns choose among a workbook's sheets."""
    if source.kind is Kind.WORKBOOK:
        return workbook_table(source.path, options.sheet, asked, needed)
    if source.kind is Kind.PARQUET:
        return parquet_table(source.path)
    encoding = options.encoding or file_encoding(source.path, notify)
    return (json_table if source.kind is Kind.JSON else delimited_table)(source.path, encoding, asked)


def table_or_text(source: Source, options: ReadOptions, notify: Notify) -> Source:
    """Excel and database tools save tables as .txt too, and what comes down a pipe has no suffix."""
    if source.kind is not Kind.TEXT or not source.is_named or source.path.suffix.lower() in _DOCUMENTS:
        return source
    is_piped = source.name.startswith(PIPED)
    with suppress(InputError):
        table = open_source(source, options, options.text, (), ignore)
        keys, width = set(map(column_key, table.names)), len(table.names)
        is_asked = bool(options.text) and keys >= set(map(column_key, options.text))
        is_usual = has_text(table.names) and keys & {*ID_NAMES, "text", "label", "reports"}
        is_grid = {len(row) for row in table.head[:5]} == {width} and not any(map(is_prose, table.names))
        is_table = table.names_may_be_data and (is_asked or is_usual) and (width > 1 or is_piped)
        if is_table or (is_piped and (is_asked or (is_grid and width > 1))):
            return replace(source, kind=Kind.DELIMITED)
    if is_piped:
        notify(f"{source.path} is read as one report. If each line is a report, give --text text.")
    return source


def _has_text_column(source: Source) -> bool:
    with suppress(InputError):
        table = open_source(source, ReadOptions(), (), (), ignore)
        return has_text(table.names) and table.names[-1] != "problem"  # Not what radsift wrote.
    return False


def _walk(folder: Path, below: str = "", above: tuple[Path, ...] = ()) -> Iterator[tuple[Path, str]]:
    """Files in natural order (2 before 10), without hidden ones and Office's lock files.

    Each comes with its folder's path below the first, as "a/b/".
    """
    if folder.resolve() in above:
        return
    try:
        names = [name for name in os.listdir(folder) if not name.startswith((".", "~$", "__MACOSX"))]  # noqa: PTH208
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}.") from None
    names.sort(key=lambda name: re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), name) + name)
    for name in names:
        path = folder / name
        if path.is_file() or not path.exists():
            yield path, below
        elif path.is_dir():
            yield from _walk(path, f"{below}{name}/", (*above, folder.resolve()))


def _name(path: Path, below: str = "") -> str:
    plain = plain_name(path)
    stem = plain.stem if plain.suffix.lower() in _SUFFIXES else plain.name
    return os.fsencode(below + stem).decode(errors="backslashreplace")


def _kind(path: Path, is_named: bool) -> Kind | None:
    """Content decides where it can: hospital systems give their files any suffix, or none."""
    suffix = plain_name(path).suffix.lower()
    kind = _SUFFIXES.get(suffix)
    try:
        with open_bytes(path) as stream:
            start = stream.read(1 << 16)
    except InputError:
        return kind
    if start[128:132] == b"DICM":
        return Kind.DICOM
    is_binary = start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0"))
    if kind in (Kind.DELIMITED, Kind.WORKBOOK):
        return Kind.WORKBOOK if is_binary else Kind.DELIMITED if suffix == ".xls" else kind
    start = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")  # Any UTF reads as ASCII.
    if kind in (None, Kind.TEXT) and _HL7_START.search(start[:1024]):
        return Kind.HL7
    if path.name.startswith(PIPED) and not kind:
        kind = next(kind for mark, kind in _SIGNATURES if re.match(mark, start, re.DOTALL))
    if (kind is Kind.JSON or (not suffix and start[:1] == b"{")) and re.search(rb'"resourceType"\s*:', start):
        return Kind.FHIR
    if kind is Kind.OPENI and b"ClinicalDocument" in start:
        return Kind.TEXT
    # In a folder, a page is more likely a result than a report.
    return Kind.TEXT if start.startswith((b"%PDF-", b"{\\rtf")) or (is_named and ".htm" in suffix) else kind
