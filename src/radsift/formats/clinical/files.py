"""All the HL7, FHIR and DICOM files of a run, read together so that versions find each other."""

import codecs
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from radsift.core.errors import InputError
from radsift.core.progress import progress
from radsift.formats import problems
from radsift.formats.clinical import versions
from radsift.formats.clinical.dicom_sr import parse_dicom
from radsift.formats.clinical.documents import Document
from radsift.formats.clinical.fhir import Resource, fhir_documents, reference_to, resources
from radsift.formats.clinical.hl7v2 import parse_hl7, split_messages
from radsift.formats.json_files import json_values
from radsift.formats.options import Notify, ReadOptions, ignore
from radsift.formats.scratch import scratch_database
from radsift.formats.sources import CLINICAL, Kind, Source, find_sources
from radsift.formats.streams import file_encoding, open_bytes, open_lines
from radsift.formats.tables import Table, table_of_rows

_RESOURCES = "CREATE TABLE resources (reference PRIMARY KEY, json);"


class ClinicalFiles:
    def __init__(
        self, database: sqlite3.Connection, inputs: Sequence[Path], options: ReadOptions, notify: Notify
    ) -> None:
        self._database, self._inputs, self._options, self._notify = database, inputs, options, notify
        self._versions = versions.Versions(database)
        self._given = 0
        self._has_resources = False

    def index(self) -> None:
        reports = others = 0
        with progress("Indexing reports") as advance:
            for number, source in enumerate(self._sources()):
                for place, documents in enumerate(self._records(source), 1):
                    others += not documents
                    reports += len(documents)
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

    def _records(self, source: Source) -> Iterator[list[Document]]:
        path, encoding = source.path, self._options.encoding
        try:
            if source.kind is Kind.DICOM:
                with open_bytes(path) as stream:
                    yield parse_dicom(stream, encoding)
            elif source.kind is Kind.HL7:
                yield from self._messages(path)
            else:
                for value in json_values(path, encoding or file_encoding(path, self._notify)):
                    yield list(fhir_documents(value, self._find))
        except InputError as error:
            if source.is_named:
                raise
            yield [Document("", problem=f"{problems.UNREADABLE}{error}")]

    def _messages(self, path: Path) -> Iterator[list[Document]]:
        with open_bytes(path) as stream:
            is_wide = stream.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        # Latin-1 hands each message its own bytes, for it to decode as it declares.
        stored, passed = ("utf-16", "utf-8") if is_wide else ("latin-1", "latin-1")
        with open_lines(path, stored) as lines:
            for message in split_messages(line.encode(passed) for line in lines):
                yield parse_hl7(message, passed if is_wide else self._options.encoding, self._notify)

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


@contextmanager
def open_clinical(inputs: Sequence[Path], options: ReadOptions, notify: Notify) -> Iterator[ClinicalFiles]:
    with scratch_database(versions.SCHEMA + _RESOURCES) as database:
        files = ClinicalFiles(database, inputs, options, notify)
        files.index()
        yield files
