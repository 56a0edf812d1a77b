"""The one shape that every reader gives: named columns of text, a frame at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

BATCH_ROWS = 10_000
BATCH_CHARACTERS = 8_000_000

Row = Sequence[str | None]


@dataclass(frozen=True)
class Table:
    """`read(places)` gives frames of the columns at those places, named by place, and a `problem` column.

    `head` holds the first rows, where the reader has them at hand.
    """

    source: str
    names: Sequence[str]
    read: Callable[[Sequence[int]], Iterator[pl.DataFrame]]
    head: Sequence[Row] = ()
    names_may_be_data: bool = False


def frames(rows: Iterable[Row], names: Iterable[object]) -> Iterator[pl.DataFrame]:
    """Rows of cells, each with its problem last, as frames of bounded size."""
    schema = dict.fromkeys([*map(str, names), "problem"], pl.String)
    held: list[Row] = []
    size = 0

    def frame() -> pl.DataFrame:
        return pl.DataFrame(dict(zip(schema, zip(*held, strict=True), strict=True)), schema)

    for row in rows:
        held.append(row)
        for cell in row:
            if cell:
                size += len(cell)
        if size >= BATCH_CHARACTERS or len(held) == BATCH_ROWS:
            yield frame()
            held, size = [], 0
    if held:
        yield frame()


def rebatched(parts: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Frames of text of any size, as frames of the size that `frames` gives."""
    held: list[pl.DataFrame] = []
    rows = size = 0
    for part in parts:
        sizes = part.select(pl.sum_horizontal(pl.all().str.len_chars().cast(pl.Int64))).to_series().to_numpy()
        while len(sizes):
            totals = size + sizes[: BATCH_ROWS - rows].cumsum()
            count = min(int(totals.searchsorted(BATCH_CHARACTERS)) + 1, len(totals))
            held.append(part[:count])
            part, sizes, rows, size = part[count:], sizes[count:], rows + count, totals[count - 1]
            if size >= BATCH_CHARACTERS or rows == BATCH_ROWS:
                yield pl.concat(held, rechunk=True)
                held, rows, size = [], 0, 0
    if held:
        yield pl.concat(held, rechunk=True)


def table_of_rows(source: str, names: Sequence[str], rows: Iterable[Row]) -> Table:
    """A table, to be read once, of rows that have a cell for each name and then their problem."""

    def read(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        return frames(([row[place] for place in (*places, -1)] for row in rows), places)

    return Table(source, names, read)


def cells_at(place: int | None) -> pl.Expr:
    """The column at a place of a table's frames, or nulls for no place."""
    return pl.lit(None, pl.String) if place is None else pl.col(str(place))


def add_problem(where: pl.Expr, problem: str | pl.Expr) -> pl.Expr:
    """The `problem` column, with this one in the rows `where` there was none."""
    problem = pl.lit(problem) if isinstance(problem, str) else problem
    return pl.coalesce("problem", pl.when(where).then(problem))
