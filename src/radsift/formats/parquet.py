"""Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from radsift.core.errors import InputError
from radsift.formats.column_names import is_line_name
from radsift.formats.tables import BATCH_ROWS, Table


def parquet_table(path: Path) -> Table:
    with _named_errors(path):
        scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        schema = scan.collect_schema()
        has_lines = any(map(is_line_name, schema))
        first_rows = scan.head(500).collect().rows() if has_lines else []
    head = [[None if cell is None else str(cell).removesuffix(".0") for cell in row] for row in first_rows]

    def read(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        cells = (_as_text(place, schema.dtypes()[place]) for place in places)
        with _named_errors(path):
            for frame in scan.select(cells).collect_batches(chunk_size=BATCH_ROWS):
                yield frame.with_columns(problem=pl.lit(None, pl.String))

    return Table(str(path), schema.names(), read, head)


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
