"""Reports split over numbered rows, as Epic's ORDER_NARRATIVE and ORDER_IMPRESSION tables hold them."""

import marshal
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from radsift.formats import problems
from radsift.formats.columns import Layout, filled
from radsift.formats.scratch import scratch_database
from radsift.formats.tables import PROBLEM, Row, Table

# A piece is the lines that one block has of one section of a report.
_SCHEMA = "CREATE TABLE pieces (id, contact); CREATE TABLE lines (heading, rows)"
_SORT = """
    CREATE TABLE places AS SELECT min(rowid) OVER (PARTITION BY id, contact) AS report, id, rowid AS piece
    FROM pieces ORDER BY report, piece
"""
_IN_ORDER = """
    SELECT report, id, heading, rows FROM places CROSS JOIN lines ON lines.rowid = piece ORDER BY places.rowid
"""
_NO_PLACE = f"{problems.UNREADABLE}a row has no id or no line number"


def join_rows(tables: Iterable[tuple[Table, Layout]], columns: Sequence[str], joiner: str) -> Iterator[Row]:
    """The id, text, `columns` and problem of each report, in order of its first row in any table."""
    with scratch_database(_SCHEMA) as database:
        for table, layout in tables:
            for block in table.read(layout.places):
                places = (layout.id, layout.contact, layout.line, *map(layout.columns.get, columns))
                block, blank = filled(block, layout.negatives), [""] * len(block[PROBLEM])
                ids, contacts, lines, *kept = (blank if at is None else block[at] for at in places)
                for place, heading in layout.texts.items():
                    keys = zip(map(str.strip, ids), map(str.strip, contacts), strict=True)
                    rows = zip(map(_number, lines), block[place], *kept, block[PROBLEM], strict=True)
                    pieces = defaultdict(list)
                    for key, row in zip(keys, rows, strict=True):
                        pieces[key].append(row)
                    database.executemany("INSERT INTO pieces VALUES (?,?)", pieces)
                    packed = ((heading or "FINDINGS", marshal.dumps(own)) for own in pieces.values())
                    database.executemany("INSERT INTO lines VALUES (?,?)", packed)
        database.execute(_SORT)
        for (_, report_id), found in groupby(database.execute(_IN_ORDER), itemgetter(0, 1)):
            sections: dict[str, list[Any]] = {}
            for _, _, heading, piece in found:
                sections.setdefault(heading, []).extend(marshal.loads(piece))
            yield _report(report_id, sections, joiner)


@lru_cache(maxsize=4096)
def _number(cell: str) -> int:
    return int(digits[1]) if (digits := re.fullmatch(r"\s*(\d{1,9})(?:\.0+)?\s*", cell)) else -1


def _report(report_id: str, sections: dict[str, list[Any]], joiner: str) -> Row:
    texts, faults, cells = [], [], None
    for heading, rows in sections.items():
        numbers, lines, *others = zip(*sorted(rows), strict=True)
        cells = others if cells is None else [old + new for old, new in zip(cells, others, strict=True)]
        if not report_id or numbers[0] < 0:
            faults.append(_NO_PLACE)
        elif numbers != tuple(range(1, len(numbers) + 1)):
            by_number = dict(zip(numbers, lines, strict=True))
            twice = (at for at, line in zip(numbers, lines, strict=True) if by_number[at] != line)
            absent = (at for at in range(1, min(numbers[-1], len(numbers) + 2)) if at not in by_number)
            faults += [f"{problems.UNREADABLE}line {at} is there twice, with different text" for at in twice]
            faults += [f"{problems.INCOMPLETE}line {at} is missing" for at in absent]
            lines = tuple(by_number.values())
        if (text := joiner.join(lines)).strip():
            texts.append(f"{heading}: {text}" if len(sections) > 1 else text)
    *kept, problem = (next(filter(None, column), "") for column in cells or ())
    return report_id, "\n".join(texts), *kept, problem or next(iter(faults), "")
