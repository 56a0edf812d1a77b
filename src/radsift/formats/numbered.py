"""Reports split over numbered rows, as Epic's ORDER_NARRATIVE and ORDER_IMPRESSION tables hold them."""

import marshal
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count, groupby, repeat
from operator import itemgetter, ne

from radsift.formats import problems
from radsift.formats.columns import Layout, filled
from radsift.formats.scratch import scratch_database
from radsift.formats.tables import PROBLEM, Row, Table

_Columns = tuple[list[str], ...]  # Line numbers, lines, kept columns and problems.

# A piece is a run of rows of one section of a report.
_SCHEMA = "CREATE TABLE pieces (id, contact); CREATE TABLE lines (heading, rows)"
_SORT = """
    CREATE TABLE places AS SELECT min(rowid) OVER (PARTITION BY id, contact) AS report, id, rowid AS piece
    FROM pieces ORDER BY report, piece
"""
_IN_ORDER = """
    SELECT report, id, heading, rows FROM places CROSS JOIN lines ON lines.rowid = piece ORDER BY places.rowid
"""
_COUNTING = list(map(str, range(1, 1000)))
_NUMBER = re.compile(r"\s*(\d{1,9})(?:\.0+)?\s*")
_NO_PLACE = f"{problems.UNREADABLE}a row has no id or no line number"


def join_rows(tables: Iterable[tuple[Table, Layout]], columns: Sequence[str], joiner: str) -> Iterator[Row]:
    """The id, text, `columns` and problem of each report, in order of its first row in any table."""
    with scratch_database(_SCHEMA) as database:
        for table, layout in tables:
            for block in table.read(layout.places):
                places = (layout.id, layout.contact, layout.line, *map(layout.columns.get, columns))
                block, blank = filled(block, layout.negatives), [""] * len(block[PROBLEM])
                ids, contacts, lines, *kept = (blank if at is None else block[at] for at in places)
                changes = (compress(count(1), map(ne, cells, cells[1:])) for cells in (ids, contacts))
                starts = sorted({0, *chain.from_iterable(changes)})
                keys = [(ids[at].strip(), contacts[at].strip()) for at in starts]
                runs = list(map(slice, starts, [*starts[1:], None]))
                for place, heading in layout.texts.items():
                    own = (
                        map(cells.__getitem__, runs) for cells in (lines, block[place], *kept, block[PROBLEM])
                    )
                    pieces = zip(repeat(heading or "FINDINGS"), map(marshal.dumps, zip(*own, strict=True)))
                    database.executemany("INSERT INTO pieces VALUES (?,?)", keys)
                    database.executemany("INSERT INTO lines VALUES (?,?)", pieces)
        database.execute(_SORT)
        for (_, report_id), found in groupby(database.execute(_IN_ORDER), itemgetter(0, 1)):
            sections: dict[str, _Columns] = {}
            for _, _, heading, piece in found:
                if (earlier := sections.setdefault(heading, more := marshal.loads(piece))) is not more:
                    for cells, added in zip(earlier, more, strict=True):
                        cells += added
            yield _report(report_id, sections, joiner)


def _report(report_id: str, sections: dict[str, _Columns], joiner: str) -> Row:
    texts, cells = [], [""] * (len(next(iter(sections.values()))) - 2)
    for heading, (numbers, lines, *others) in sections.items():
        fault = ""
        if not report_id or numbers != _COUNTING[: len(numbers)]:
            lines, fault = _in_order(numbers, lines)
        others[-1].append(fault if report_id else _NO_PLACE)
        for at, column in enumerate(others):
            cells[at] = cells[at] or next(filter(None, column), "")
        if (text := joiner.join(lines)).strip():
            texts.append(f"{heading}: {text}" if len(sections) > 1 else text)
    return report_id, "\n".join(texts), *cells


def _in_order(cells: list[str], lines: list[str]) -> tuple[list[str], str]:
    numbers = (int(found[1]) if found else -1 for found in map(_NUMBER.fullmatch, cells))
    by_number = dict(pairs := sorted(zip(numbers, lines, strict=True)))
    twice = (at for at, line in pairs if by_number[at] != line)
    absent = (at for at in range(1, pairs[-1][0]) if at not in by_number)
    faults = chain(
        [_NO_PLACE] * (-1 in by_number),
        (f"{problems.UNREADABLE}line {at} is there twice, with different text" for at in twice),
        (f"{problems.INCOMPLETE}line {at} is missing" for at in absent),
    )
    return list(by_number.values()), next(faults, "")
