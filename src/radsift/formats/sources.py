"""Finding the files under the inputs, and telling what each one is."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from radsift.core.errors import InputError
from radsift.formats.options import Notify, ignore
from radsift.formats.streams import open_bytes, plain_name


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

_SUFFIXES = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), Kind.DELIMITED),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls"), Kind.WORKBOOK),
    **dict.fromkeys((".parquet", ".pq"), Kind.PARQUET),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), Kind.JSON),
    **dict.fromkeys((".hl7", ".mllp"), Kind.HL7),
    **dict.fromkeys((".dcm", ".dicom", ".sr"), Kind.DICOM),
    **dict.fromkeys((".tgz", ".tar"), Kind.ARCHIVE),
    ".txt": Kind.TEXT,
    ".xml": Kind.OPENI,
}
_HL7_START = re.compile(rb"(?:^[\xef\xbb\xbf\xff\xfe]*|[\r\n\x0b])(?:MSH|FHS|BHS)([^\w\s])[^\w\s]{3,5}\1")
_SUPPORTED = "CSV, TSV, xlsx, Parquet, JSONL, .txt, HL7 v2, FHIR JSON, DICOM SR and Open-I's XML"


@dataclass(frozen=True)
class Source:
    """A file. Its `name`, the path below the input folder less the suffix, is the id of a lone report."""

    path: Path
    kind: Kind
    name: str
    is_named: bool = True


def refuse_missing(paths: Sequence[Path]) -> None:
    for path in paths:
        if not path.exists():
            hint = ' If it is part of a name with spaces, quote that name, as in --label "My Label".'
            is_word = not path.suffix and len(path.parts) == 1
            raise InputError(f"There is no file or folder {path}.{hint * is_word}")


def find_sources(inputs: Sequence[Path], labels: Sequence[Path], notify: Notify) -> Iterator[Source]:
    refuse_missing(inputs)
    for path in inputs:
        if path.is_dir():
            yield from _folder_sources(path, labels, notify)
        else:
            yield file_source(path)


def refuse_output_among_inputs(out: Path, inputs: Sequence[Path]) -> None:
    """A file in an input folder may be reports, which would be lost, or answers, which would be read back."""
    folders = [path for path in inputs if out.is_file() and path.resolve() in out.resolve().parents]
    if any(
        source.path.exists() and source.path.samefile(out) for source in find_sources(folders, (), ignore)
    ):
        raise InputError(f"{out} is in an input folder, and would be read as input. Write somewhere else.")


def file_source(path: Path) -> Source:
    if not path.is_file():
        refuse_missing([path])
        raise InputError(f"{path} is not a file.")
    kind = _kind(path)
    if kind is None:
        raise InputError(f"{path} is of no known format. radsift reads {_SUPPORTED}.")
    return Source(path, kind, _name(Path(path.name)))


def _folder_sources(folder: Path, labels: Sequence[Path], notify: Notify) -> Iterator[Source]:
    """Tables count only in a folder that holds nothing else: beside reports, they are labels or results."""
    tables: list[Source] = []
    skipped: Counter[str] = Counter()
    has_reports = False
    for path in _walk(folder):
        if any(path.name == each.name and path.samefile(each) for each in labels):
            continue
        kind = _kind(path)
        if kind is None:
            skipped[path.suffix.lower() or "no suffix"] += 1
            continue
        source = Source(path, kind, _name(path.relative_to(folder)), is_named=False)
        if kind in TABLES:
            tables.append(source)
        else:
            has_reports = True
            yield source
    if has_reports:
        skipped.update(source.path.suffix.lower() for source in tables)
    elif tables:
        yield from tables
    else:
        raise InputError(f"{folder} holds no reports. radsift reads {_SUPPORTED}.")
    if skipped:
        counts = ", ".join(f"{count:,} {suffix}" for suffix, count in skipped.most_common(10))
        notify(f"{folder}: files not read: {counts}. A table beside report files is read only if named.")


def _walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Files in natural order (2 before 10), without hidden ones and Office's lock files."""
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
            yield path
        elif path.is_dir():
            yield from _walk(path, (*above, folder.resolve()))


def _name(relative: Path) -> str:
    plain = plain_name(relative)
    stem = plain.with_suffix("") if plain.suffix.lower() in _SUFFIXES else plain
    return os.fsencode(stem.as_posix()).decode(errors="backslashreplace")


def _kind(path: Path) -> Kind | None:
    """Content decides where it can: hospital systems give their files any suffix, or none."""
    kind = _SUFFIXES.get(plain_name(path).suffix.lower())
    try:
        with open_bytes(path) as stream:
            start = stream.read(1 << 16)
    except InputError:
        return kind
    if start[128:132] == b"DICM":
        return Kind.DICOM
    if kind in (Kind.DELIMITED, Kind.WORKBOOK):
        is_binary = start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0"))
        is_text = not is_binary and path.suffix.lower() == ".xls"
        return Kind.WORKBOOK if is_binary else Kind.DELIMITED if is_text else kind
    start = start.replace(b"\0", b"")  # UTF-16
    if kind is Kind.JSON:
        return Kind.FHIR if re.search(rb'"resourceType"\s*:', start) else kind
    return Kind.HL7 if kind in (None, Kind.TEXT) and _HL7_START.search(start[:1024]) else kind
