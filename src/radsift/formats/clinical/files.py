"""All the HL7, FHIR and DICOM files of a run, read together so that versions find each other."""

import codecs
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import count, islice
from pathlib import Path

from radsift.core.errors import InputError
from radsift.core.progress import progress
from radsift.formats import problems
from radsift.formats.clinical import fhir, versions
from radsift.formats.clinical.dicom_sr import parse_dicom
from radsift.formats.clinical.documents import Document
from radsift.formats.clinical.hl7_framing import joined, pointers, split_messages, unframed
from radsift.formats.clinical.hl7v2 import FRAGMENT, parse_hl7
from radsift.formats.column_names import column_key
from radsift.formats.json_files import json_values
from radsift.formats.options import Notify, ReadOptions, ignore
from radsift.formats.parallel import Parsers, ahead
from radsift.formats.scratch import scratch_database
from radsift.formats.sources import CLINICAL, Kind, Source, find_sources
from radsift.formats.streams import file_encoding, open_bytes, read_text
from radsift.formats.tables import Table, table_of_rows

_SCHEMA = """
    CREATE TABLE resources (reference PRIMARY KEY, json);
    CREATE TABLE fragments (source, place, name, encoding, own, next, message);
    CREATE INDEX by_own ON fragments (own);
"""
# Senders use a pointer again, so a fragment's continuation is the first after it, else the nearest before.
_FRAGMENT = "SELECT rowid, * FROM fragments WHERE own = ?1 AND rowid {} ?2 ORDER BY rowid {} LIMIT 1"
_BLOCK_CHARACTERS = 1 << 20

# Each record's reports, or a fragment of an HL7 message with its encoding; and notes for the user.
_Parsed = tuple[list[list[Document] | tuple[bytes, str | None]], list[str]]


class ClinicalFiles:
    def __init__(
        self, database: sqlite3.Connection, inputs: Sequence[Path], options: ReadOptions, notify: Notify
    ) -> None:
        self._database, self._inputs, self._options, self._notify = database, inputs, options, notify
        self._versions = versions.Versions(database)
        self._given = self._others = 0
        self._has_resources = False
        self._with_details = not set(versions.DETAILS).isdisjoint(map(column_key, options.wanted))

    def index(self) -> None:
        with progress("Indexing reports") as advance, closing(Parsers()) as parsers:
            # Each file's records are counted from 1, over all its blocks.
            sources = ((number, source, count(1)) for number, source in enumerate(self._sources()))
            started = ((*each, wait) for each in sources for wait in self._start(each[1], parsers))
            for number, source, places, wait in ahead(started, lambda: parsers.count):
                records, notes = wait()
                for note in notes:
                    self._notify(note)
                for record, place in zip(records, places, strict=False):
                    name = source.name if source.kind is Kind.DICOM else f"{source.name}#{place}"
                    if isinstance(record, list):
                        self._add(number, place, name, record)
                    else:
                        row = (number, place, name, record[1], *pointers(record[0]), record[0])
                        self._database.execute("INSERT INTO fragments VALUES (?,?,?,?,?,?,?)", row)
                advance(len(records))
        self._join_fragments()
        self._versions.settle()
        if self._others:
            self._notify(f"Records passed over as they are no reports (images, dose, ADT): {self._others:,}.")

    def table(self, sources: Iterable[Source]) -> Table:
        """The reports of the next files, which must be asked for in input order."""
        first = self._given
        self._given += sum(1 for _ in sources)
        rows = self._versions.rows(first, self._given - 1)
        return table_of_rows("the HL7, FHIR or DICOM input", versions.COLUMNS, rows)

    def _sources(self) -> Iterator[Source]:
        found = find_sources(self._inputs, self._options.labels, ignore)
        return (source for source in found if source.kind in CLINICAL)

    def _add(self, source: int, place: int, name: str, documents: list[Document]) -> None:
        self._others += not documents
        for document in documents:
            self._versions.add(source, place, document if document.id else document._replace(id=name))

    def _join_fragments(self) -> None:
        """Each first fragment takes those after it. Any that are left have lost their start."""
        run = self._database.execute
        for (first,) in run("SELECT rowid FROM fragments ORDER BY length(own) > 0, rowid").fetchall():
            chain, found = [], run("SELECT rowid, * FROM fragments WHERE rowid = ?", (first,)).fetchone()
            while found:
                chain.append(found)
                run("DELETE FROM fragments WHERE rowid = ?", found[:1])
                searches = (
                    run(_FRAGMENT.format(*way), (found[6], found[0])) for way in ((">", ""), ("<", "DESC"))
                )
                found = found[6] and next(filter(None, (search.fetchone() for search in searches)), None)
            for _, source, place, name, encoding, *_ in chain[:1]:
                self._add(
                    source, place, name, parse_hl7(joined([row[7] for row in chain]), encoding, self._notify)
                )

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
                values = json_values(path, encoding or file_encoding(path, self._notify))
                read = (list(fhir.fhir_documents(value, self._find, self._with_details)) for value in values)
                while records := list(islice(read, 50)):
                    yield _ready(*records)
        except InputError as error:
            if source.is_named:
                raise
            yield _ready([Document("", problem=f"{problems.UNREADABLE}{error}")])

    def _find(self, reference: str) -> fhir.Resource | None:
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
                    for _, each in fhir.resources(value):
                        if isinstance(each, dict) and each["resourceType"] in fhir.LINKED:
                            yield fhir.reference_to(each), json.dumps(each)


def _ready(*records: list[Document]) -> Callable[[], _Parsed]:
    return lambda: ([*records], [])


def _dicom_file(path: Path, encoding: str | None) -> _Parsed:
    try:
        with open_bytes(path) as stream:
            return [parse_dicom(stream, encoding)], []
    except InputError as error:
        return [[Document("", problem=f"{problems.UNREADABLE}{error}")]], []


def _hl7_messages(messages: list[bytes], encoding: str | None) -> _Parsed:
    parsed: _Parsed = ([], [])
    for message in messages:
        documents = parse_hl7(message, encoding, parsed[1].append)
        is_fragment = documents and documents[0].problem == FRAGMENT
        parsed[0].append((unframed(message) or b"", encoding) if is_fragment else documents)
    return parsed


def _messages(path: Path) -> Iterator[tuple[list[bytes], str | None]]:
    """A file's messages, some at a time, and their encoding if the file as a whole has one."""
    with open_bytes(path) as stream:
        start = stream.read(2)
    if not start:
        raise InputError(f"{path} is empty.")
    is_wide = start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    # Latin-1 hands each message its own bytes, for it to decode as it declares.
    stored, passed = ("utf-16", "utf-8") if is_wide else ("latin-1", "latin-1")
    blocks = (block.encode(passed) for block in read_text(path, stored, _BLOCK_CHARACTERS))
    for messages in filter(None, split_messages(blocks)):
        yield messages, passed if is_wide else None


@contextmanager
def open_clinical(inputs: Sequence[Path], options: ReadOptions, notify: Notify) -> Iterator[ClinicalFiles]:
    with scratch_database(versions.SCHEMA + _SCHEMA) as database:
        files = ClinicalFiles(database, inputs, options, notify)
        files.index()
        yield files
