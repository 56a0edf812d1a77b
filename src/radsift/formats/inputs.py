"""From paths to tables: which reader takes each file."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from radsift.core.errors import InputError
from radsift.formats.clinical.files import open_clinical
from radsift.formats.column_names import ID_NAMES, column_key, has_text
from radsift.formats.delimited import delimited_table
from radsift.formats.json_files import json_table
from radsift.formats.openi import openi_table
from radsift.formats.options import Notify, ReadOptions, ignore
from radsift.formats.parquet import parquet_table
from radsift.formats.sources import CLINICAL, TABLES, Kind, Source, file_source, find_sources
from radsift.formats.streams import file_encoding
from radsift.formats.tables import Table
from radsift.formats.text_files import text_table
from radsift.formats.workbooks import workbook_table

# Files of one family that follow each other are read as one table.
_FAMILY = {Kind.ARCHIVE: Kind.OPENI, **dict.fromkeys(CLINICAL, Kind.HL7)}


def report_tables(
    inputs: Sequence[Path], options: ReadOptions, notify: Notify
) -> Iterator[tuple[Table, ReadOptions]]:
    """Each table, to be read before the next, with the options that apply to it."""
    fixed = replace(options, text=(), id=None, line=None)
    asked = [*options.text, *filter(None, (options.id, options.line)), *options.wanted]
    sources = (_table_or_text(each, options) for each in find_sources(inputs, options.labels, notify))
    with ExitStack() as stack:
        versions = None
        for family, run in groupby(sources, lambda source: _FAMILY.get(source.kind, source.kind)):
            if family in TABLES:
                yield from ((_table(source, options, asked, notify), options) for source in run)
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
    return _table(source, replace(options, sheet=None), asked, notify, of_reports=False)


def _table(
    source: Source, options: ReadOptions, asked: Collection[str], notify: Notify, of_reports: bool = True
) -> Table:
    if source.kind is Kind.WORKBOOK:
        return workbook_table(
            source.path, options.sheet, asked, options.text if of_reports else options.wanted
        )
    if source.kind is Kind.PARQUET:
        return parquet_table(source.path)
    encoding = options.encoding or file_encoding(source.path, notify)
    return (json_table if source.kind is Kind.JSON else delimited_table)(source.path, encoding, asked)


def _table_or_text(source: Source, options: ReadOptions) -> Source:
    """Excel and database tools save tables as .txt too."""
    if source.kind is not Kind.TEXT or not source.is_named:
        return source
    try:
        names = _table(source, options, options.text, ignore).names
    except InputError:
        return source
    keys = set(map(column_key, names))
    is_asked = bool(options.text) and keys >= set(map(column_key, options.text))
    is_table = len(names) > 1 and (is_asked or (has_text(names) and keys & {*ID_NAMES, "text", "label"}))
    return replace(source, kind=Kind.DELIMITED) if is_table else source
