"""CSV and TSV files, as spreadsheets, databases and people save them."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from radsift.core.errors import InputError
from radsift.formats import limits, problems
from radsift.formats.column_names import has_text
from radsift.formats.formulas import unguarded
from radsift.formats.headers import find_header, names_without_header
from radsift.formats.streams import read_text
from radsift.formats.tables import HEAD_ROWS, PROBLEM, Block, Table

_SEPARATORS = ",\t;|"
_BLOCK_CHARACTERS = 1 << 21
_PROSE = re.compile(r"\S\s+\S|[.。]\s*$")


@dataclass(frozen=True)
class _Header:
    """`known` counts the usual names, and `lines` the lines above the first record."""

    names: list[str]
    known: int
    lines: int
    dialect: dict[str, Any]
    below: list[list[str]]


def delimited_table(path: Path, encoding: str, asked: Collection[str]) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), limits.REPORT_CHARACTERS + 1))
    head = [line[:100_000] for line in _lines(next(read_text(path, encoding, 1 << 18), ""))[:HEAD_ROWS]]
    if not any(map(str.strip, head)):
        raise InputError(f"{path} is empty.")
    header = max((_header(head, separator, asked) for separator in _SEPARATORS), key=_rank)
    for separator in () if header.known else _SEPARATORS:
        rows = [row for row in csv.reader(head, delimiter=separator) if any(row)]
        if names := names_without_header(rows, separator == _SEPARATORS[-1]):
            header = _Header(names, 0, 0, {"delimiter": separator if names[1:] else ","}, rows)
            break

    def read(places: Sequence[int]) -> Iterator[Block]:
        return _Records(path, header, places).blocks(encoding)

    return Table(str(path), header.names, read, header.below, names_may_be_data=header.lines > 0)


def _lines(text: str) -> list[str]:
    """A string also splits at form feeds and the like. Bytes do not, but are slower."""
    if any(map(text.__contains__, "\v\f\x1c\x1d\x1e\x85\u2028\u2029")):
        return list(map(bytes.decode, text.encode().splitlines(keepends=True)))
    return text.splitlines(keepends=True)


def _header(head: list[str], separator: str, asked: Collection[str]) -> _Header:
    # Each line is parsed alone, so that a stray quote in a title cannot swallow the header.
    top = [_cells(line, separator) for line in head[: limits.ROWS_ABOVE_HEADER + 1]]
    known, at = find_header(top, asked)
    if len(top[at]) == 1 and re.search(f'["{_SEPARATORS}]', "".join(head[:at])):
        known = 0  # A heading inside a report, on a line of its own.
    if not known:
        # The lines of a long report must not outvote the header.
        at = next((at for at, row in enumerate(top[: at + 1]) if sum(map(bool, row)) > 1), 0)
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": f"{separator} " in head[at]}
    reader = csv.reader(head[at:], **dialect)
    names, lines = next(reader), at + reader.line_num
    while len(names) > 1 and not names[-1].strip():
        names.pop()
    return _Header(names, known, lines, dialect, [row for row in reader if row])


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])


def _rank(header: _Header) -> tuple[int, bool, int]:
    """Known names count most. Plain words over rows of their width count as one, and so beat a title."""
    width = len(header.names)
    fits = width > 1 and 2 * sum(len(row) >= width for row in header.below) >= len(header.below)
    are_words = all(re.fullmatch(r"\s*\w{1,40}\s*", name) for name in header.names)
    return max(header.known, fits and are_words), fits, width


class _Records:
    """Reads with the csv module, and gives each record that is broken a row with a problem."""

    def __init__(self, path: Path, header: _Header, places: Sequence[int]) -> None:
        self._path, self._header, self._places = path, header, places
        self._width, self._separator = len(header.names), header.dialect["delimiter"]
        self._cells: list[str] = []  # Whole rows, end to end, each with its problem last.
        self._lines: list[str] = []
        self._lines_gone = 0
        self._wreck: str | None = None

    def blocks(self, encoding: str) -> Iterator[Block]:
        at, step = self._header.lines, self._width + 1
        for text in chain(read_text(self._path, encoding, _BLOCK_CHARACTERS), [""]):
            self._lines += _lines(text)
            # The last line and row are held back, as the next record may show that they were cut.
            if (at := self._parse(at, is_last=not text)) > 1:
                del self._lines[: at - 1]
                at, self._lines_gone = 1, self._lines_gone + at - 1
            if (end := len(self._cells) - step * bool(text)) > 0:
                block = {place: unguarded(self._cells[place:end:step]) for place in self._places}
                yield block | {PROBLEM: self._cells[self._width : end : step]}
                del self._cells[:end]

    def _parse(self, at: int, is_last: bool) -> int:
        """Take the whole records from this line on, and say where they end."""
        lines, rows, names, width = self._lines, self._cells, self._header.names, self._width
        while True:
            start, rest = at, map(lines.__getitem__, range(at, len(lines)))
            reader = csv.reader(rest, strict=True, **self._header.dialect)
            try:
                for cells in reader:
                    if len(cells) == width and cells[0].strip() and cells != names:
                        rows += cells
                        rows.append("")
                    elif cells != names or width == 1:  # A second header: exports joined end to end.
                        self._add_irregular(cells, at)
                    at = start + reader.line_num
                return at
            except csv.Error:
                taken = lines[at : start + reader.line_num]
            is_long = sum(map(len, taken)) > limits.REPORT_CHARACTERS
            if at + len(taken) == len(lines) and not (is_last or is_long):
                return at
            # A stray quote swallows the records below it, so their lines are read again.
            self._add_misquoted(at, taken[1] if is_long and len(taken) > 1 else None)
            at += 1

    def _add_misquoted(self, at: int, second_line: str | None) -> None:
        """`second_line` is given if the record ran past the limit."""
        line, number = self._lines[at], self._lines_gone + at + 1
        cells = line.rstrip("\r\n").split(self._separator, self._width)
        below = _cells(second_line or "", self._separator)
        if len(line) > limits.REPORT_CHARACTERS:
            self._add_irregular(_cells(line, self._separator)[:-1], at, problems.TOO_LONG)
        elif second_line and (not len(below) == self._width > 1 or all(map(_PROSE.search, below))):
            raise InputError(f"The record at line {number} of {self._path} is {problems.TOO_LONG}.")
        elif len(cells) == self._width and not any(cell.count('"') % 2 for cell in cells):
            self._add_irregular([re.sub(r'^\s*"([^"]*)"\s*$', r"\1", cell) for cell in cells], at)
        else:
            problem = f"{problems.UNREADABLE}the quotes of the record at line {number} do not pair up"
            self._add_irregular(_cells(line, self._separator), at, problem)

    def _add_irregular(self, cells: list[str], at: int, problem: str = "") -> None:
        rows, names, width, number = self._cells, self._header.names, self._width, self._lines_gone + at + 1
        if not problem and not any(map(str.strip, cells)) and (width > 1 or '"' not in self._lines[at]):
            return
        if not problem and len(cells) < width and rows and rows[-1] is self._wreck:
            return  # The rest of a record whose quotes were broken.
        self._wreck, last = problem or None, max(self._places)
        # A short row may have left out blank cells at its end, but not if it stops in or before the text.
        stops_in_text = len(cells) == last + 1 < width and (
            has_text([names[last]]) or _PROSE.search(cells[-1])
        )
        if width == 1:
            cells = [self._separator.join(cells if cells[1:] != [""] else cells[:1])]
        elif any(map(str.strip, cells[width:])) or len(cells) <= last or stops_in_text:
            problem = problem or (
                f"{problems.UNREADABLE}line {number} has {len(cells)} cells and the header {width}; "
                "a cell that holds a separator or a line break needs quotes"
            )
            is_open = rows and last == width - 1 and '"' not in self._lines[at - 1][-3:]
            if is_open and has_text(names[-1:]) and _PROSE.search("".join(cells[:1])):
                rows[-1] = rows[-1] or f"{problems.INCOMPLETE}it may go on in line {number}"
        rows += [*cells[:width], *[""] * (width - len(cells)), problem]
