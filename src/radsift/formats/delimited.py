"""CSV and TSV files, as spreadsheets, databases and people save them."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import polars as pl

from radsift.core.errors import InputError
from radsift.formats import limits, problems
from radsift.formats.column_names import has_text
from radsift.formats.formulas import unguarded
from radsift.formats.headers import find_header
from radsift.formats.regular_rows import regular_run
from radsift.formats.streams import open_lines, open_reader
from radsift.formats.tables import BATCH_CHARACTERS, Row, Table, frames, rebatched

_SEPARATORS = ",\t;|"
_HEAD_LINES = 500
_BLOCK_CHARACTERS = 1 << 20
_PROSE = re.compile(r"\S\s+\S|[.。]\s*$")

_Record = tuple[list[str], int, str, str | None]


@dataclass(frozen=True)
class _Header:
    source: Path
    names: list[str]
    known: int
    lines: int
    dialect: dict[str, Any]
    below: list[list[str]]


def delimited_table(path: Path, encoding: str, asked: Collection[str]) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), limits.REPORT_CHARACTERS + 1))
    head: list[str] = []
    with open_lines(path, encoding) as lines:
        size = 0
        while len(head) < _HEAD_LINES and size < BATCH_CHARACTERS and (line := next(lines, "")):
            head.append(line[:BATCH_CHARACTERS])
            size += len(line)
    if not any(map(str.strip, head)):
        raise InputError(f"{path} is empty.")
    if head[0].count("\0") * 3 > len(head[0]):
        raise InputError(f"{path} is not {encoding} text. If it is UTF-16, give --encoding utf-16-le.")
    headers = [_header(path, head, separator, asked) for separator in _SEPARATORS]
    header = max(headers, key=_rank)

    def read(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        with open_reader(path, encoding) as read_lines:
            for frame in rebatched(_frames(read_lines, header, places)):
                yield frame.with_columns(unguarded(pl.col(str(place))) for place in places)

    return Table(str(path), header.names, read, header.below, names_may_be_data=True)


def _header(path: Path, head: list[str], separator: str, asked: Collection[str]) -> _Header:
    # Each line is parsed alone, so that a stray quote in a title cannot swallow the header.
    top = [_cells(line[:100_000], separator) for line in head[: limits.ROWS_ABOVE_HEADER + 1]]
    known, at = find_header(top, asked)
    if len(top[at]) == 1 and re.search(f'["{_SEPARATORS}]', "".join(head[:at])):
        known = 0  # A heading inside a report, on a line of its own.
    if not known:
        # The lines of a long report must not outvote the header.
        at = next((at for at, row in enumerate(top[: at + 1]) if sum(map(bool, row)) > 1), 0)
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": f"{separator} " in head[at]}
    reader = csv.reader([head[at][:1_000_000], *(line[:10_000] for line in head[at + 1 :])], **dialect)
    names, lines = next(reader), at + reader.line_num
    while len(names) > 1 and not names[-1].strip():
        names.pop()
    return _Header(path, names, known, lines, dialect, [row for row in reader if row])


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _rank(header: _Header) -> tuple[int, bool, int]:
    """Known names count most. Plain words over rows of their width count as one, and so beat a title."""
    width = len(header.names)
    fits = width > 1 and 2 * sum(len(row) >= width for row in header.below) >= len(header.below)
    are_words = all(re.fullmatch(r"\s*\w{1,40}\s*", name) for name in header.names)
    return max(header.known, fits and are_words), fits, width


def _may_be_cut(cells: list[str], names: list[str], last_place: int) -> bool:
    """A short row may have left out blank cells at its end, but not if it stops in or before the text."""
    if len(cells) >= len(names) or len(cells) > last_place + 1:
        return False
    return len(cells) <= last_place or has_text([names[last_place]]) or bool(_PROSE.search(cells[-1]))


def _is_record(line: str, header: _Header) -> bool:
    cells = _cells(line[:100_000], header.dialect["delimiter"])
    return len(cells) == len(header.names) > 1 and not all(map(_PROSE.search, cells))


def _frames(read: Callable[[int], str], header: _Header, places: Sequence[int]) -> Iterator[pl.DataFrame]:
    for _ in range(header.lines):
        read(0)
    parts: Iterator[Any] = _rows(_records(read, header, places), header, max(places))
    for kind, run in groupby(parts, type):
        if kind is pl.DataFrame:
            yield from run
        else:
            yield from frames(map(itemgetter(*places, -1), run), places)


def _rows(
    records: Iterator[_Record | pl.DataFrame], header: _Header, last_place: int
) -> Iterator[Row | pl.DataFrame]:
    """Each record's cells, padded to the header's width, and then its problem. Frames pass through."""
    width, separator = len(header.names), header.dialect["delimiter"]
    ends_with_text = last_place == width - 1 and has_text(header.names[-1:])
    previous: list[Any] | None = None
    may_go_on = in_wreck = False
    for record in records:
        if not isinstance(record, tuple):
            if previous:
                yield previous
            yield record
            previous = None
            continue
        cells, number, last_line, problem = record
        if cells == header.names and width > 1:
            continue  # Exports that were joined end to end.
        if problem or len(cells) != width or not cells[0].strip():
            if not any(map(str.strip, cells)) and not problem and (width > 1 or '"' not in last_line):
                continue
            if in_wreck and not problem and len(cells) < width:
                continue  # The rest of a record whose quotes were broken.
            in_wreck = problem is not None
            if width == 1:
                cells = [separator.join(cells)]
            elif any(map(str.strip, cells[width:])) or _may_be_cut(cells, header.names, last_place):
                problem = problem or (
                    f"{problems.UNREADABLE}line {number} has {len(cells)} cells and the header {width}; "
                    "a cell that holds a separator or a line break needs quotes"
                )
                if previous and may_go_on and _PROSE.search(cells[0]):
                    previous[-1] = previous[-1] or f"{problems.INCOMPLETE}it may go on in line {number}"
            cells = cells[:width] + [""] * (width - len(cells))
        else:
            in_wreck = False
        if previous:
            yield previous
        previous = [*cells, problem]
        may_go_on = ends_with_text and '"' not in last_line[-3:]
    if previous:
        yield previous


def _records(
    read: Callable[[int], str], header: _Header, places: Sequence[int]
) -> Iterator[_Record | pl.DataFrame]:
    """Each record's cells, first line number, last line and problem; or a frame of many regular records.

    A stray quote would swallow the records below it, so their lines are read again.
    """
    held: list[str] = []
    again: deque[str] = deque()
    number, separator = header.lines + 1, header.dialect["delimiter"]

    def lines() -> Iterator[str]:
        while line := again.popleft() if again else read(0):
            held.append(line)
            yield line

    while True:
        if not again:
            if not (block := read(_BLOCK_CHARACTERS)):
                return
            is_usual = len(block) <= limits.REPORT_CHARACTERS and not header.dialect["skipinitialspace"]
            if is_usual and (run := regular_run(block, header.names, separator, places)):
                yield run.frame
                number, block = number + run.lines, run.rest
            again.extend(io.StringIO(block, newline=""))
        try:
            for cells in csv.reader(lines(), strict=True, **header.dialect):
                yield cells, number, held[-1], None
                number += len(held)
                held.clear()
                if not again:
                    break
            continue
        except csv.Error:
            line = held[0]
        cells = line.rstrip("\r\n").split(separator, len(header.names))
        if len(line) > limits.REPORT_CHARACTERS:
            yield _cells(line[:1000], separator)[:-1], number, line, problems.TOO_LONG
        elif sum(map(len, held)) > limits.REPORT_CHARACTERS and not _is_record(held[1], header):
            raise InputError(f"The record at line {number} of {header.source} is {problems.TOO_LONG}.")
        elif len(cells) == len(header.names) and not any(cell.count('"') % 2 for cell in cells):
            yield [re.sub(r'^\s*"([^"]*)"\s*$', r"\1", cell) for cell in cells], number, line, None
        else:
            problem = f"{problems.UNREADABLE}the quotes of the record at line {number} do not pair up"
            yield _cells(line, separator), number, line, problem
        again.extendleft(reversed(held[1:]))
        held.clear()
        number += 1
