"""The Indiana University chest X-ray reports, as Open-I ships them: XML files, loose or in a .tgz."""

import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

from radsift.core.errors import InputError
from radsift.formats import limits, problems
from radsift.formats.problems import Unreadable
from radsift.formats.sources import Kind, Source
from radsift.formats.streams import open_bytes
from radsift.formats.tables import Row, Table, table_of_rows
from radsift.formats.text_files import read_record

_SECTIONS = ("comparison", "indication", "findings", "impression")
_NAMES = ("id", "text", *_SECTIONS, "label", "mesh")


def openi_table(sources: Iterable[Source]) -> Table:
    def rows() -> Iterator[Row]:
        for source in sources:
            try:
                if source.kind is Kind.ARCHIVE:
                    yield from _archive_rows(source.path)
                else:
                    yield _row(source.name, read_record(source.path))
            except Unreadable as error:
                yield _failed(source.name, str(error))

    return table_of_rows("the Open-I files", _NAMES, rows())


def _archive_rows(path: Path) -> Iterator[Row]:
    """Members are read in memory; nothing is unpacked to disk."""
    count = 0
    try:
        with open_bytes(path) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                name = Path(member.name)
                if member.offset_data + member.size > limits.ARCHIVE_BYTES:
                    raise InputError(f"{path} unpacks to over {limits.ARCHIVE_BYTES:,} bytes.")
                if name.suffix.lower() != ".xml" or name.name.startswith(".") or not member.isfile():
                    continue
                count += 1
                if member.size > limits.RECORD_BYTES:
                    yield _failed(name.stem, problems.TOO_LARGE)
                elif file := archive.extractfile(member):
                    yield _row(name.stem, file.read())
            stream.read(1 << 20)  # Reaches gzip's checksum.
    except tarfile.TarError:
        raise InputError(f"{path} is a damaged or unfinished archive. Copy it again.") from None
    if not count:
        raise InputError(f"{path} holds none of Open-I's XML files. Unpack it and name the folder.")


def _row(name: str, data: bytes) -> Row:
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError, ValueError):
        return _failed(name, f"{problems.UNREADABLE}not well-formed XML")
    if root.tag != "eCitation":
        return _failed(name, f"{problems.UNREADABLE}XML, but neither CDA nor one of Open-I's reports")
    parts = [(part.get("Label", ""), "".join(part.itertext()).strip()) for part in root.iter("AbstractText")]
    text = "\n".join(f"{heading}: {body}" for heading, body in parts if body)
    terms = [(term.text or "").strip() for term in root.iterfind("MeSH/major")]
    label = "" if terms in ([], ["No Indexing"]) else "normal" if terms == ["normal"] else "abnormal"
    report_id = next((tag.get("id", "") for tag in root.iterfind("uId")), name)
    sections = (dict(parts).get(section.upper(), "") for section in _SECTIONS)
    return report_id, text, *sections, label, "; ".join(terms), ""


def _failed(name: str, problem: str) -> Row:
    return name, *[""] * len(_NAMES[1:]), problem
