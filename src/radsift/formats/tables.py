"""The one shape that every reader gives: named columns of text, a block of rows at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

import polars as pl

BATCH_ROWS = 10_000
BATCH_CHARACTERS = 8_000_000
HEAD_ROWS = 500
PROBLEM = -1

Row = Sequence[str]
Block = dict[int, list[str]]
"""Columns by their place, and each row's problem at `PROBLEM`. What is missing is the empty string."""


@dataclass(frozen=True)
class Table:
    """`read(places)` gives blocks of those columns. `head` is the first rows, if the reader has them."""

    source: str
    names: Sequence[str]
    read: Callable[[Sequence[int]], Iterator[Block]]
    head: Sequence[Row] = ()
    names_may_be_data: bool = False

    def sample(self, place: int) -> list[str]:
        """A column's cells in the first rows, less the blank ones."""
        return [cell for row in self.head if place < len(row) and (cell := row[place].strip())]


def row_blocks(rows: Iterable[Row], places: Sequence[int]) -> Iterator[Block]:
    """Blocks of bounded size, from rows that have a cell for each place and then their problem."""
    cells: list[str] = []
    width, size = len(places) + 1, 0
    for row in rows:
        cells += row
        size += sum(map(len, row))
        if size >= BATCH_CHARACTERS or len(cells) == BATCH_ROWS * width:
            yield {place: cells[at::width] for at, place in enumerate((*places, PROBLEM))}
            cells, size = [], 0
    if cells:
        yield {place: cells[at::width] for at, place in enumerate((*places, PROBLEM))}


def frame_blocks(frame: pl.DataFrame, places: Sequence[int]) -> Iterator[Block]:
    """Blocks of bounded size, from a frame that has a column of text for each place."""
    size = sum(column.str.len_bytes().cast(pl.Int64).sum() for column in frame)
    for part in frame.iter_slices(min(int(BATCH_CHARACTERS * frame.height / (size + 1)) + 1, BATCH_ROWS)):
        cells = (column.fill_null("").to_list() for column in part)
        yield dict(zip(places, cells, strict=True)) | {PROBLEM: [""] * part.height}


def table_of_rows(source: str, names: Sequence[str], rows: Iterable[Row]) -> Table:
    """A table, to be read once, of rows that have a cell for each name and then their problem."""
    return Table(source, names, lambda places: row_blocks(map(itemgetter(*places, PROBLEM), rows), places))
