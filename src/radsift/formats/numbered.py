"""Reports split over numbered rows, as Epic's ORDER_NARRATIVE and ORDER_IMPRESSION tables hold them."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import polars as pl

from radsift.formats import problems
from radsift.formats.columns import Layout
from radsift.formats.scratch import scratch_database
from radsift.formats.tables import Row, Table

_SCHEMA = "CREATE TABLE lines (id, contact, heading, number, text, problem, cells)"
_IN_ORDER = """
    SELECT min(rowid) OVER (PARTITION BY id, contact) AS report, heading, number, text, problem, id, cells
    FROM lines ORDER BY report, rowid
"""


def join_rows(tables: Iterable[tuple[Table, Layout]], columns: Sequence[str], joiner: str) -> Iterator[Row]:
    """The id, text, `columns` and problem of each report, in order of its first row in any table."""
    with scratch_database(_SCHEMA) as database:
        for table, layout in tables:
            for frame in table.read(layout.places):
                database.executemany(
                    "INSERT INTO lines VALUES (?,?,?,?,?,?,?)", _lines(frame, layout, columns)
                )
        for _, lines in groupby(database.execute(_IN_ORDER), itemgetter(0)):
            yield _report(list(lines), joiner)


def _lines(frame: pl.DataFrame, layout: Layout, columns: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    for row in frame.iter_rows(named=True):
        report_id, contact, line = (
            (row.get(str(place)) or "").strip() for place in (layout.id, layout.contact, layout.line)
        )
        number = re.fullmatch(r"(\d{1,9})(?:\.0+)?", line)
        problem = row["problem"]
        if not number or not report_id:
            problem = problem or f"{problems.UNREADABLE}a row has no id or no line number"
        cells = json.dumps([row.get(str(layout.columns.get(name))) for name in columns])
        for place, heading in layout.texts:
            yield (
                report_id,
                contact,
                heading,
                number and int(number[1]),
                row[str(place)] or "",
                problem,
                cells,
            )


def _report(lines: list[Any], joiner: str) -> Row:
    sections: dict[str, dict[int, str]] = {}
    problem = None
    for _, heading, number, text, row_problem, _, _ in lines:
        problem = problem or row_problem
        if sections.setdefault(heading, {}).setdefault(number or 0, text) != text:
            problem = problem or f"{problems.UNREADABLE}line {number} is there twice, with different text"
    parts = []
    for heading, texts in sections.items():
        if absent := next((number for number in range(1, max(texts)) if number not in texts), None):
            problem = problem or f"{problems.INCOMPLETE}line {absent} is missing"
        body = joiner.join(texts[number] for number in sorted(texts))
        if body.strip():
            parts.append(f"{heading}: {body}" if len(sections) > 1 else body)
    columns = zip(*(json.loads(line[-1]) for line in lines), strict=True)
    return lines[0][-2], "\n".join(parts), *(next(filter(None, cells), None) for cells in columns), problem
