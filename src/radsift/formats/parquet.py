"""Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from radsift.core.errors import InputError
from radsift.core.forks import refuse_inherited_polars
from radsift.formats.tables import BATCH_ROWS, HEAD_ROWS, Block, Table, frame_blocks

_SLICE_BYTES = 48_000_000


def parquet_table(path: Path) -> Table:
    refuse_inherited_polars("Reading Parquet")
    with _named_errors(path):
        scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        schema = scan.collect_schema()
        kinds = schema.dtypes()
        shown = (
            _as_text(at, kind) if kind == pl.String or kind.is_numeric() else pl.lit("").alias(str(at))
            for at, kind in enumerate(kinds)
        )
        head = scan.head(HEAD_ROWS).select(shown).select(pl.all().str.head(1000).fill_null("")).collect()
        height = scan.select(pl.len()).collect().item()

    def read(places: Sequence[int]) -> Iterator[Block]:
        # A slice at a time: asked to stream, polars reads on ahead until it holds most of the file.
        cells, start, rows = scan.select(_as_text(place, kinds[place]) for place in places), 0, BATCH_ROWS
        while start < height:
            with _named_errors(path):
                frame = cells.slice(start, rows).collect()
            yield from frame_blocks(frame, places)
            start, rows = start + rows, int(rows * _SLICE_BYTES / (frame.estimated_size() + 50 * rows)) + 1

    return Table(str(path), schema.names(), read, head.rows())


def _as_text(place: int, kind: pl.DataType) -> pl.Expr:
    cells = pl.nth(place)
    if isinstance(kind, pl.List):
        cells = cells.cast(pl.List(pl.String)).list.join("\n")
    elif isinstance(kind, pl.Struct):
        cells = cells.struct.json_encode()
    elif kind.is_float():
        # pandas stores whole numbers as floats once one of them is missing.
        cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String).alias(str(place))


@contextmanager
def _named_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InputError(f"{path} is damaged, or a column that is needed cannot be read as text.") from None
