"""Reports split over numbered rows, as Epic's ORDER_NARRATIVE and ORDER_IMPRESSION tables hold them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

import polars as pl

from radsift.formats import problems
from radsift.formats.columns import Layout
from radsift.formats.scratch import scratch_database
from radsift.formats.tables import Row, Table, add_problem, cells_at

_IN_ORDER = "SELECT min(rowid) OVER (PARTITION BY id, contact) AS report, * FROM lines ORDER BY report, rowid"
_NO_PLACE = f"{problems.UNREADABLE}a row has no id or no line number"


def join_rows(tables: Iterable[tuple[Table, Layout]], columns: Sequence[str], joiner: str) -> Iterator[Row]:
    """The id, text, `columns` and problem of each report, in order of its first row in any table."""
    names = [
        "id",
        "contact",
        "heading",
        "number",
        "text",
        "problem",
        *(f"c{at}" for at in range(len(columns))),
    ]
    insert = f"INSERT INTO lines VALUES ({','.join('?' * len(names))})"
    with scratch_database(f"CREATE TABLE lines ({','.join(names)})") as database:
        for table, layout in tables:
            for frame in table.read(layout.places):
                database.executemany(insert, _lines(frame, layout, columns))
        for _, lines in groupby(database.execute(_IN_ORDER), itemgetter(0)):
            yield _report(list(lines), joiner)


def _lines(frame: pl.DataFrame, layout: Layout, columns: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    """A line for each text column of each row."""
    report_id, contact, line = (
        cells_at(place).fill_null("").str.strip_chars() for place in (layout.id, layout.contact, layout.line)
    )
    digits = line.str.extract(r"^(\d{1,9})(?:\.0+)?$").str.normalize("NFKC")
    number = digits.cast(pl.Int64, strict=False)
    problem = add_problem(number.is_null() | (report_id == ""), _NO_PLACE)
    kept = [cells_at(layout.columns.get(name)) for name in columns]
    by_column = []
    for place, heading in layout.texts:
        cells = (report_id, contact, pl.lit(heading), number, cells_at(place).fill_null(""), problem, *kept)
        by_column.append(frame.select(each.alias(str(at)) for at, each in enumerate(cells)).rows())
    return chain.from_iterable(zip(*by_column, strict=True))


def _report(lines: list[Any], joiner: str) -> Row:
    sections: dict[str, dict[int, str]] = {}
    problem = None
    for _, _, _, heading, number, text, row_problem, *_ in lines:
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
    columns = zip(*(line[7:] for line in lines), strict=True)
    return lines[0][1], "\n".join(parts), *(next(filter(None, cells), None) for cells in columns), problem
