"""All the HL7, FHIR and DICOM files of a run, read together so that versions find each other."""

import codecs
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path

from radsift.core.errors import InputError
from radsift.core.progress import progress
from radsift.formats import problems
from radsift.formats.clinical import versions
from radsift.formats.clinical.dicom_sr import parse_dicom
from radsift.formats.clinical.documents import Document
from radsift.formats.clinical.fhir import Resource, fhir_documents, reference_to, resources
from radsift.formats.clinical.hl7_framing import split_messages
from radsift.formats.clinical.hl7v2 import parse_hl7
from radsift.formats.json_files import json_values
from radsift.formats.options import Notify, ReadOptions, ignore
from radsift.formats.parallel import Parsers, ahead
from radsift.formats.scratch import scratch_database
from radsift.formats.sources import CLINICAL, Kind, Source, find_sources
from radsift.formats.streams import file_encoding, open_bytes, open_lines
from radsift.formats.tables import Table, table_of_rows

_RESOURCES = "CREATE TABLE resources (reference PRIMARY KEY, json);"
_BLOCK_CHARACTERS = 1 << 20

_Parsed = tuple[list[list[Document]], list[str]]  # Each record's reports, and notes for the user.


class ClinicalFiles:
    def __init__(
        self, database: sqlite3.Connection, inputs: Sequence[Path], options: ReadOptions, notify: Notify
    ) -> None:
        self._database, self._inputs, self._options, self._notify = database, inputs, options, notify
        self._versions = versions.Versions(database)
        self._given = 0
        self._has_resources = False

    def index(self) -> None:
        others = 0
        with progress("Indexing reports") as advance, closing(Parsers()) as parsers:
            for (number, source), parts in groupby(self._parts(parsers), itemgetter(0)):
                records = chain.from_iterable(self._noted(*wait()) for _, wait in parts)
                for place, documents in enumerate(records, 1):
                    others += not documents
                    name = source.name if source.kind is Kind.DICOM else f"{source.name}#{place}"
                    for document in documents:
                        self._versions.add(number, document if document.id else replace(document, id=name))
                    advance(len(documents))
        self._versions.settle()
        if others:
            self._notify(f"Records passed over as they are no reports (images, ADT, patients): {others:,}.")

    def table(self, sources: Iterable[Source]) -> Table:
        """The reports of the next files, which must be asked for in input order."""
        first = self._given
        self._given += sum(1 for _ in sources)
        rows = self._versions.rows(first, self._given - 1)
        return table_of_rows("the HL7, FHIR or DICOM input", versions.COLUMNS, rows)

    def _sources(self) -> Iterator[Source]:
        found = find_sources(self._inputs, self._options.labels, ignore)
        return (source for source in found if source.kind in CLINICAL)

    def _parts(self, parsers: Parsers) -> Iterator[tuple[tuple[int, Source], Callable[[], _Parsed]]]:
        started = (
            (each, wait) for each in enumerate(self._sources()) for wait in self._start(each[1], parsers)
        )
        return ahead(started, lambda: parsers.count)

    def _noted(self, records: list[list[Document]], notes: list[str]) -> list[list[Document]]:
        for note in notes:
            self._notify(note)
        return records

    def _start(self, source: Source, parsers: Parsers) -> Iterator[Callable[[], _Parsed]]:
        path, encoding = source.path, self._options.encoding
        try:
            if source.kind is Kind.DICOM:
                yield parsers.start(_dicom_file, path.absolute(), encoding)
            elif source.kind is Kind.HL7:
                for messages, own_encoding in _messages(path):
                    # A lone message is parsed faster than it is sent.
                    start = parsers.start if len(messages) > 1 else partial
                    yield start(_hl7_messages, messages, own_encoding or encoding)
            else:  # Here, as a report's results are looked up in the index.
                for value in json_values(path, encoding or file_encoding(path, self._notify)):
                    yield _ready(list(fhir_documents(value, self._find)))
        except InputError as error:
            if source.is_named:
                raise
            yield _ready([Document("", problem=f"{problems.UNREADABLE}{error}")])

    def _find(self, reference: str) -> Resource | None:
        """A bulk export keeps results in files of their own. They are indexed when one is first needed."""
        if not self._has_resources:
            self._has_resources = True
            self._database.executemany("INSERT OR REPLACE INTO resources VALUES (?,?)", self._results())
        found = self._database.execute(
            "SELECT json FROM resources WHERE reference = ?", (reference,)
        ).fetchone()
        return json.loads(found[0]) if found else None

    def _results(self) -> Iterator[tuple[str, str]]:
        for path in (source.path for source in self._sources() if source.kind is Kind.FHIR):
            # A file that cannot be read is reported when its own turn comes.
            with suppress(InputError):
                for value in json_values(path, self._options.encoding or file_encoding(path, ignore)):
                    for _, each in resources(value):
                        if isinstance(each, dict) and each["resourceType"] in ("Observation", "Binary"):
                            yield reference_to(each), json.dumps(each)


def _ready(documents: list[Document]) -> Callable[[], _Parsed]:
    return lambda: ([documents], [])


def _dicom_file(path: Path, encoding: str | None) -> _Parsed:
    try:
        with open_bytes(path) as stream:
            return [parse_dicom(stream, encoding)], []
    except InputError as error:
        return [[Document("", problem=f"{problems.UNREADABLE}{error}")]], []


def _hl7_messages(messages: list[bytes], encoding: str | None) -> _Parsed:
    notes: list[str] = []
    return [parse_hl7(message, encoding, notes.append) for message in messages], notes


def _messages(path: Path) -> Iterator[tuple[list[bytes], str | None]]:
    """A file's messages, some at a time, and their encoding if the file as a whole has one."""
    with open_bytes(path) as stream:
        start = stream.read(2)
    if not start:
        raise InputError(f"{path} is empty.")
    is_wide = start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    # Latin-1 hands each message its own bytes, for it to decode as it declares.
    stored, passed = ("utf-16", "utf-8") if is_wide else ("latin-1", "latin-1")
    with open_lines(path, stored, block=_BLOCK_CHARACTERS) as blocks:
        for messages in filter(None, split_messages(block.encode(passed) for block in blocks)):
            yield messages, passed if is_wide else None


@contextmanager
def open_clinical(inputs: Sequence[Path], options: ReadOptions, notify: Notify) -> Iterator[ClinicalFiles]:
    with scratch_database(versions.SCHEMA + _RESOURCES) as database:
        files = ClinicalFiles(database, inputs, options, notify)
        files.index()
        yield files
