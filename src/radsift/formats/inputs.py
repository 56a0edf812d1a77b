"""From paths to tables: which reader takes each file."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from radsift.core.databases import Database, Place
from radsift.core.errors import InputError
from radsift.formats.clinical.files import open_clinical
from radsift.formats.openi import openi_table
from radsift.formats.options import Notify, ReadOptions
from radsift.formats.sources import (
    CLINICAL,
    TABLES,
    Kind,
    file_source,
    find_sources,
    open_source,
    table_or_text,
)
from radsift.formats.tables import Table
from radsift.formats.text_files import text_table

# Files of one family that follow each other are read as one table.
_FAMILY = {Kind.ARCHIVE: Kind.OPENI, **dict.fromkeys(CLINICAL, Kind.HL7)}


def report_tables(
    inputs: Sequence[Place], options: ReadOptions, notify: Notify
) -> Iterator[tuple[Table, ReadOptions]]:
    """Each table, to be read before the next, with the options that apply to it."""
    databases = [each for each in inputs if isinstance(each, Database)]
    if databases and not (options.query or "").strip():
        raise InputError(f'Say which reports of {databases[0]} to read, with --query "SELECT ...".')
    if options.query is not None and not databases:
        raise InputError("--query needs a database's URL as an input, such as sqlite:///ris.db.")
    if databases and len(databases) < len(inputs):
        raise InputError("Give databases or files as the inputs of one run, and not both.")
    for database in databases:
        from radsift.formats.sql.queries import query_table

        with query_table(database, options.query or "", options.encoding) as table:
            yield table, options
    yield from _file_tables([each for each in inputs if isinstance(each, Path)], options, notify)


def _file_tables(
    inputs: Sequence[Path], options: ReadOptions, notify: Notify
) -> Iterator[tuple[Table, ReadOptions]]:
    fixed = replace(options, text=(), id=None, line=None)
    asked = [*options.text, *filter(None, (options.id, options.line)), *options.wanted]
    sources = (table_or_text(each, options, notify) for each in find_sources(inputs, options.labels, notify))
    with ExitStack() as stack:
        versions = None
        for family, run in groupby(sources, lambda source: _FAMILY.get(source.kind, source.kind)):
            if family in TABLES:
                yield from (
                    (open_source(source, options, asked, options.text, notify), options) for source in run
                )
            elif family is Kind.TEXT:
                yield text_table(run, options.encoding, notify), fixed
            elif family is Kind.OPENI:
                yield openi_table(run), replace(fixed, text=options.text)
            else:
                # A correction may be in any later file, so all are indexed before the first row is given.
                versions = versions or stack.enter_context(open_clinical(inputs, options, notify))
                yield versions.table(run), fixed


def label_table(path: Path, options: ReadOptions, notify: Notify) -> Table:
    source = file_source(path)
    if source.kind not in (*TABLES, Kind.TEXT):
        raise InputError(f"{path} is not a table. Labels come as CSV, TSV, xlsx, Parquet or JSONL.")
    asked = [*filter(None, [options.id]), *options.wanted]
    return open_source(source, replace(options, sheet=None), asked, options.wanted, notify)
