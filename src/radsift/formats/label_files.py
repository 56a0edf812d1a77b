"""Labels that come from several places: tables joined by id, and inputs that repeat a report."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache

from radsift.core.errors import InputError
from radsift.core.labels import label_key
from radsift.core.reports import ReportBatch
from radsift.formats.column_names import quoted
from radsift.formats.columns import blank_negatives, filled, find, usual_id
from radsift.formats.headers import describe
from radsift.formats.options import Notify, ReadOptions
from radsift.formats.tables import PROBLEM, Row, Table

Cells = dict[str, list[str | None]]
_Key = tuple[str, int]
# pandas saves 7 as 7.0, and MIMIC-CXR's labels call the report p10000032/s50414267 by its number alone.
_NUMBER = re.compile(r"(\d+)\.0|(?:.*p\d{8}/)?s(5\d{7})")


class LabelFile:
    """The wanted columns that the table has, by report id, and a count of how the reports match them.

    The worklist's export is joined by text too: its reports may come from files that use the same ids.
    """

    def __init__(self, table: Table, options: ReadOptions, notify: Notify) -> None:
        self.table = table
        places = {name: place for name in options.wanted if (place := find(table, name)) is not None}
        self.names = list(places)
        self._rows: dict[_Key, Row] = {}
        self._matched: set[_Key] = set()
        self._unmatched = 0
        self._example = ""
        self._added, self._changed = Counter[str](), Counter[str]()
        self._is_only_source = len(options.labels) == 1
        id_place = self._id_place(options, notify)
        text_place = None if find(table, "reviewed_at") is None else find(table, "text")
        self._has_texts = text_place is not None
        read = (id_place, id_place if text_place is None else text_place, *places.values())
        negatives = blank_negatives(table, places.values(), notify)
        for block in table.read(sorted(set(read))):
            if problem := next(filter(None, block[PROBLEM]), None):
                raise InputError(f"{table.source} has a row that is {problem}.")
            block = filled(block, negatives)
            for report_id, text, *cells in zip(*map(block.__getitem__, read), strict=True):
                self._add(self._key(report_id, text), cells)
        self._ids = {report_id for report_id, _ in self._rows}
        self._ids_met: set[str] = set()
        self._texts: dict[_Key, int] = {}

    def refuse_if_useless(self, wanted: Sequence[str]) -> None:
        if not wanted:
            raise InputError("--labels has no use here, except to supply a column that an option names.")
        if not self.names:
            raise InputError(
                f"{self.table.source} has no column {quoted(wanted[:1])}, or any other that is asked for, "
                f"so its labels would not be used. {describe(self.table)}"
            )

    def apply(self, batch: ReportBatch, own: Cells) -> None:
        """Write the table's labels over the batch's. Where it has none, the earlier label stays.

        A review has the last word, even "cannot tell", so it also replaces the input's `own` cell.
        """
        keys = list(map(self._key, batch.ids, batch.texts))
        self._ids_met |= self._ids.intersection(report_id for report_id, _ in keys)
        absent = [key[0] for key in keys if key not in self._rows]
        self._matched.update(key for key in keys if key in self._rows)
        self._unmatched += len(absent)
        self._example = self._example or next(iter(absent), "")
        rows = [(place, row) for place, key in enumerate(keys) if (row := self._rows.get(key))]
        for place, row in rows:
            text = batch.problems[place] is None and any(row) and _words(batch.texts[place])
            if text and self._texts.setdefault(keys[place], text) != text:
                raise InputError(
                    f"The id {shown_id(batch.ids[place])} names two reports with different text, so its row "
                    f"in {self.table.source} could be for either. Give each its own id, or delete that row."
                )
        meaning = cache(label_key)
        for at, name in enumerate(self.names):
            cells = batch.columns[name]
            self._is_only_source &= not any(cells)
            for place, row in rows:
                old, new = cells[place], row[at] if row[at].strip() else None
                if is_review := self._has_texts and new:
                    own[name][place] = new
                if meaning(new) is None and not is_review:
                    cells[place] = old or new
                elif meaning(new) != meaning(old):
                    (self._added if meaning(old) is None else self._changed)[name] += 1
                    cells[place] = new

    def finish(self, notify: Notify) -> None:
        source, unused = self.table.source, len(self._rows) - len(self._matched)
        if other := [key[0] for key in self._rows if key[0] in self._ids_met and key not in self._matched]:
            raise InputError(
                f"Reports in {source} whose id is here but with other text: {len(other):,}, such as "
                f"{shown_id(other[0])}. Name the files that were reviewed, with the same --text. "
                f"To join by id alone, delete the text column of {source}."
            )
        if self._unmatched and not self._matched:
            first, _ = next(iter(self._rows), ("", 0))
            raise InputError(
                f"No id in {source} matches a report: its first is {shown_id(first)} "
                f"and the reports' first is {shown_id(self._example)}. Check --id and any leading zeros."
            )
        counts = (
            f"{self._added[name]:,} added and {self._changed[name]:,} changed in {name!r}"
            for name in self.names
        )
        notify(f"Labels from {source}: {'; '.join(counts)}.")
        if self._unmatched and self._is_only_source:
            notify(
                f"Reports with no row in {source}: {self._unmatched:,}, such as {shown_id(self._example)}."
            )
        if unused:
            notify(f"Ids in {source} that match no report: {unused:,}.")

    def _id_place(self, options: ReadOptions, notify: Notify) -> int:
        place = find(self.table, options.id) if options.id else None
        place = usual_id(self.table) if place is None else place
        if place is None:
            notify(f"{self.table.source}: the id is read from the first column.")
        return place or 0

    def _key(self, report_id: str, text: str) -> _Key:
        return _plain_id(report_id), _words(text) if self._has_texts else 0

    def _add(self, key: _Key, cells: Row) -> None:
        earlier = self._rows.setdefault(key, cells) if key[0] else cells
        if earlier == cells:
            return
        for name, first, second in zip(self.names, earlier, cells, strict=True):
            if len({label_key(first), label_key(second)} - {None}) > 1:
                raise InputError(
                    f"{self.table.source} repeats the id {shown_id(key[0])} with different values "
                    f"of {name!r}. Keep one row for each report."
                )
        self._rows[key] = [old if label_key(old) else new for old, new in zip(earlier, cells, strict=True)]


class Agreement:
    """Refuses a report that two inputs label differently, as neither can be known to be the correction."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._first: dict[int, tuple[str, str]] = {}

    def check(self, source: str, batch: ReportBatch, own: Cells) -> None:
        """`own` are the input's cells before the label files, which may have hidden a correction."""
        meaning = cache(label_key)
        for name in self._names:
            cells = zip(batch.ids, batch.usable_texts, own[name], batch.columns[name], strict=True)
            for report_id, text, before, after in cells:
                if not text or (label := meaning(before) or meaning(after)) is None:
                    continue
                report = hash((name, _plain_id(report_id), _words(text)))
                earlier, first = self._first.setdefault(report, (source, label))
                if earlier != source and first != label:
                    raise InputError(
                        f"The report {shown_id(report_id)} has one {name!r} in {earlier} and another in "
                        f"{source}. Give the corrections as the last --labels, not as an input: "
                        "REPORTS [--labels EARLIER] --labels CORRECTIONS."
                    )


def _words(text: str) -> int:
    """Spreadsheets change line breaks."""
    return hash(" ".join(text.split()))


def _plain_id(report_id: str) -> str:
    """Ids may be file names, which macOS stores with accents apart."""
    key = unicodedata.normalize("NFC", report_id).strip().removesuffix(".txt")
    number = _NUMBER.fullmatch(key)
    return number[1] or number[2] if number else key


def shown_id(report_id: str) -> str:
    """A wrong id column may hold report text."""
    is_id = re.fullmatch(r"[\w./-]{1,64}", report_id, re.ASCII) and re.search(r"\d", report_id)
    return repr(report_id) if is_id else "(not shown)"
