"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import polars as pl

from radsift.core.errors import InputError
from radsift.formats import limits, problems
from radsift.formats.column_names import column_key, has_text
from radsift.formats.headers import find_header
from radsift.formats.streams import open_bytes
from radsift.formats.tables import BATCH_ROWS, Table

_CUT = f"{problems.INCOMPLETE}a cell is full at {limits.EXCEL_CELL_CHARACTERS:,} characters, so Excel cut it"
_MIDNIGHT = r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$"  # Excel stores a date as its first moment.
_WIDE_CELL = re.compile(rb' r="([A-Z]{2,3})\d')
_FAR_CELL = re.compile(rb' r="[A-Z]*(\d{5,9})"')


def workbook_table(path: Path, sheet: str | None, asked: Collection[str], needed: Collection[str]) -> Table:
    """The sheet named, or the only one with a `needed` column: by default, a column of reports."""
    import fastexcel

    with open_bytes(path) as stream:
        data = stream.read(limits.WORKBOOK_BYTES)
    if not data:
        raise InputError(f"{path} is empty.")
    try:
        if data.startswith(b"PK"):
            _check_size(path, data)
        book = fastexcel.read_excel(data)
        names = [name for name in book.sheet_names if not sheet or column_key(name) == column_key(sheet)]
        if not names:
            raise InputError(f"{path} has no sheet {sheet!r}. Its sheets are {', '.join(book.sheet_names)}.")
        grids = {name: book.load_sheet(name, header_row=None, dtypes="string").to_polars() for name in names}
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError(f"{path} is damaged, has a password or is no workbook. Save it again.") from None
    tables = {
        name: _sheet_table(f"{path} (sheet {name})" if len(grids) > 1 else str(path), grid, asked)
        for name, grid in grids.items()
        if grid.height
    }
    if not tables:
        raise InputError(f"{path} is empty.")
    keys = set(map(column_key, needed))
    fitting = [
        name
        for name, table in tables.items()
        if (keys & set(map(column_key, table.names)) if keys else has_text(table.names))
    ]
    fitting = [name for name in fitting if tables[name].head] or fitting[:1]
    if len(fitting) > 1:
        raise InputError(f"{path} has several sheets that fit: {', '.join(fitting)}. Choose with --sheet.")
    return tables[fitting[0]] if fitting else max(tables.values(), key=lambda table: len(table.head))


def _sheet_table(source: str, grid: pl.DataFrame, asked: Collection[str]) -> Table:
    _, at = find_header(grid.head(limits.ROWS_ABOVE_HEADER + 1).rows(), asked)
    body = grid.slice(at + 1).filter(pl.any_horizontal(pl.all().str.contains(r"\S")))

    def read(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        cells = body.select(pl.nth(place).str.replace(_MIDNIGHT, "$1").alias(str(place)) for place in places)
        is_cut = pl.any_horizontal(pl.all().str.len_chars() == limits.EXCEL_CELL_CHARACTERS)
        return cells.with_columns(problem=pl.when(is_cut).then(pl.lit(_CUT))).iter_slices(BATCH_ROWS)

    header = [name or "" for name in grid.row(at)]
    return Table(source, header, read, body.head(500).rows(), names_may_be_data=True)


def _check_size(path: Path, data: bytes) -> None:
    """A sheet is loaded whole, as a full rectangle: one far cell in a tiny file could fill the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise InputError(f"{path} unpacks to over {limits.WORKBOOK_BYTES:,} bytes. Save it as CSV.")
        for member in archive.infolist():
            rows, columns, chunk = 0, 26, b""
            with archive.open(member) as part:
                while more := part.read(1 << 22):
                    chunk = chunk[-32:] + more
                    rows = max([rows, 2_000, *map(int, _FAR_CELL.findall(chunk))])
                    columns = max([columns, *map(_column_number, set(_WIDE_CELL.findall(chunk)))])
            if rows * columns > limits.WORKBOOK_CELLS:
                raise InputError(
                    f"{path} has a sheet of over {limits.WORKBOOK_CELLS:,} cells. Save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
