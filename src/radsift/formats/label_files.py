"""Columns that come from a table of their own, joined by id."""

import re
import unicodedata
from collections.abc import Iterable

import polars as pl

from radsift.core.errors import InputError
from radsift.core.labels import label_key
from radsift.formats.columns import find, usual_id
from radsift.formats.options import Notify, ReadOptions
from radsift.formats.tables import Row, Table


class LabelFile:
    """The wanted columns that the table has, by report id, and a count of how the reports match them."""

    def __init__(self, table: Table, options: ReadOptions, notify: Notify) -> None:
        self.table = table
        places = {name: place for name in options.wanted if (place := find(table, name)) is not None}
        self.names = list(places)
        self._rows: dict[str, Row] = {}
        self._matched: set[str] = set()
        self._unmatched = 0
        self._example = ""
        id_place = self._id_place(options, notify)
        for frame in table.read(sorted({id_place, *places.values()})):
            if problem := frame["problem"].drop_nulls().first():
                raise InputError(f"{table.source} has a row that is {problem!s}.")
            columns = (frame[str(place)].to_list() for place in (id_place, *places.values()))
            for report_id, *cells in zip(*columns, strict=True):
                self._add(_key(report_id or ""), cells)

    def cells(self, ids: Iterable[str]) -> dict[str, pl.Series]:
        keys = list(map(_key, ids))
        absent = [key for key in keys if key not in self._rows]
        self._matched.update(key for key in keys if key in self._rows)
        self._unmatched += len(absent)
        self._example = self._example or next(iter(absent), "")
        rows = [self._rows.get(key) for key in keys]
        return {
            name: pl.Series([row[at] if row else None for row in rows], dtype=pl.String)
            for at, name in enumerate(self.names)
        }

    def finish(self, notify: Notify) -> None:
        source, unused = self.table.source, len(self._rows) - len(self._matched)
        if self._unmatched and not self._matched:
            raise InputError(
                f"No id in {source} matches a report: its first is {_shown(next(iter(self._rows), ''))} "
                f"and the reports' first is {_shown(self._example)}. Check --id and any leading zeros."
            )
        if self._unmatched:
            notify(f"Reports with no row in {source}: {self._unmatched:,}, such as {_shown(self._example)}.")
        if unused:
            notify(f"Ids in {source} that match no report: {unused:,}.")

    def _id_place(self, options: ReadOptions, notify: Notify) -> int:
        place = find(self.table, options.id) if options.id else None
        place = usual_id(self.table) if place is None else place
        if place is None:
            notify(f"{self.table.source}: the id is read from the first column.")
        return place or 0

    def _add(self, key: str, cells: Row) -> None:
        earlier = self._rows.setdefault(key, cells) if key else cells
        if earlier == cells:
            return
        for name, first, second in zip(self.names, earlier, cells, strict=True):
            if len({label_key(first), label_key(second)} - {None}) > 1:
                raise InputError(
                    f"{self.table.source} repeats the id {_shown(key)} with different values of {name!r}. "
                    "Keep one row for each report."
                )
        self._rows[key] = [old if label_key(old) else new for old, new in zip(earlier, cells, strict=True)]


def _key(report_id: str) -> str:
    """Ids may be file names, which macOS stores with accents apart, or numbers that pandas saved as 7.0."""
    key = unicodedata.normalize("NFC", report_id).strip().removesuffix(".txt")
    return key[:-2] if key.endswith(".0") and key[:-2].isdecimal() else key


def _shown(report_id: str) -> str:
    """A wrong id column may hold report text."""
    is_id = re.fullmatch(r"[\w./-]{1,64}", report_id, re.ASCII) and re.search(r"\d", report_id)
    return repr(report_id) if is_id else "(not shown)"
