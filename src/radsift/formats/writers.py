"""Writing a table a frame at a time. The file appears only when it is whole."""

import codecs
import csv
import errno
import io
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import cast

import polars as pl

from radsift.core.errors import InputError
from radsift.core.files import is_standard_output, replacing
from radsift.formats import limits
from radsift.formats.formulas import guarded

_WIDEST_COLUMN = 60
_NOT_UTF8 = b"\xff"
# A group is held in memory, but so are 3 KB for each column of each group that has been written.
_GROUP_ROWS, _GROUP_CELLS = 50_000, 8_000_000


class TableWriter(ABC):
    """Takes frames that all have the same columns. `draft` is in a folder of its own, free for scratch."""

    nested_evidence = False

    def __init__(self, draft: Path) -> None:
        self._draft = draft
        self._frames = 0

    @classmethod
    def encode(cls, frame: pl.DataFrame) -> bytes:
        """As much of the writing as any thread or machine can do."""
        rows = io.BytesIO()
        frame.write_parquet(rows, compression="lz4", statistics=False)
        return rows.getvalue()

    def append(self, rows: bytes) -> None:
        self._append(rows)
        self._frames += 1

    def write(self, frame: pl.DataFrame) -> None:
        self.append(self.encode(frame))

    def finish(self) -> None:
        if not self._frames:
            self.write(pl.DataFrame(schema={"id": pl.String}))

    def close(self) -> None:  # noqa: B027
        """Release any open files, finished or not."""

    @abstractmethod
    def _append(self, rows: bytes) -> None: ...


class _Lines(TableWriter):
    """A format that can go to standard output as it comes."""

    def _append(self, rows: bytes) -> None:
        is_piped = is_standard_output(self._draft)
        with nullcontext(sys.stdout.buffer) if is_piped else self._draft.open("ab") as file:
            file.write(rows)
            file.flush()


class _JsonLines(_Lines):
    nested_evidence = True

    @classmethod
    def encode(cls, frame: pl.DataFrame) -> bytes:
        frame.write_ndjson(rows := io.BytesIO())
        return rows.getvalue()


class _Csv(_Lines):
    """Excel needs a byte-order mark to read UTF-8. Other readers trip on it, so ASCII and pipes have none."""

    _separator = ","
    _is_marked = False

    @classmethod
    def encode(cls, frame: pl.DataFrame) -> bytes:
        # All text is guarded as one column, since polars would compile the patterns again for each.
        cells, height = frame.to_dict(), frame.height
        texts = [each for each in cells.values() if each.dtype == pl.String]
        safe = (
            pl.concat([*texts, pl.Series(frame.columns)]).to_frame().select(guarded(pl.first())).to_series()
        )
        cells |= {each.name: safe.slice(at * height, height) for at, each in enumerate(texts)}
        header, rows = io.StringIO(), io.BytesIO()
        csv.writer(header, delimiter=cls._separator).writerow(safe.tail(frame.width))
        rows.write(header.getvalue().removesuffix("\r\n").encode() + b"\n" + _NOT_UTF8)
        pl.DataFrame(cells).write_csv(rows, separator=cls._separator, include_header=False)
        return rows.getvalue()

    def _append(self, rows: bytes) -> None:
        header, _, body = rows.partition(_NOT_UTF8)
        rows = body if self._frames else header + body
        if not (self._is_marked or rows.isascii() or self._draft.stem == "-"):
            self._is_marked = True
            self._draft.touch()
            unmarked = self._draft.rename(self._draft.with_suffix(".unmarked"))
            with unmarked.open("rb") as source, self._draft.open("wb") as file:
                file.write(codecs.BOM_UTF8)
                shutil.copyfileobj(source, file)
            unmarked.unlink()
        super()._append(rows)


class _Tsv(_Csv):
    _separator = "\t"


class _Parquet(TableWriter):
    """polars cannot append to a Parquet file, so the frames are saved apart and then streamed into one."""

    def _append(self, rows: bytes) -> None:
        self._part(self._frames).write_bytes(rows)

    def finish(self) -> None:
        super().finish()
        parts = [self._part(number) for number in range(self._frames)]
        with _disk_errors(self._draft, pl.exceptions.ComputeError):
            whole = pl.scan_parquet(parts, glob=False, hive_partitioning=False)
            rows = min(_GROUP_ROWS, _GROUP_CELLS // len(whole.collect_schema()))
            whole.sink_parquet(self._draft, row_group_size=rows)

    def _part(self, number: int) -> Path:
        return self._draft.with_suffix(f".{number}")


class _Workbook(TableWriter):
    def __init__(self, draft: Path) -> None:
        from xlsxwriter import Workbook

        super().__init__(draft)
        options = {"constant_memory": True, "use_zip64": True, "default_date_format": "yyyy-mm-dd"}
        self._book = Workbook(draft, options | {"tmpdir": draft.parent})
        self._sheet = self._book.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        self._rows = 0
        self._widths: dict[int, int] = {}

    def _append(self, rows: bytes) -> None:
        frame = pl.read_parquet(rows)
        if max(self._rows, 1) + frame.height > limits.EXCEL_ROWS or frame.width > limits.EXCEL_COLUMNS:
            raise _past_excel(
                f"A sheet holds {limits.EXCEL_ROWS:,} rows and {limits.EXCEL_COLUMNS:,} columns"
            )
        for at, cells in enumerate(frame):
            longest = cast(int | None, cells.cast(pl.String).str.len_chars().max()) or 0
            # The header also has the filter's button.
            self._widths[at] = max(self._widths.get(at, 0), len(cells.name) + 4, longest + 2)
        # Truth values are spelled as in every other format.
        lines = frame.with_columns(pl.col(pl.Boolean).cast(pl.String)).iter_rows()
        for row in chain([] if self._frames else [frame.columns], lines):
            for column, cell in enumerate(row):
                if isinstance(cell, str):
                    self._write_text(column, cell, frame)
                elif cell is not None:
                    self._sheet.write(self._rows, column, cell)
            self._rows += 1

    def _write_text(self, column: int, cell: str, frame: pl.DataFrame) -> None:
        if len(cell.encode("utf-16-le")) // 2 > limits.EXCEL_CELL_CHARACTERS:
            raise _past_excel(
                f"{frame.columns[column]!r} in row {self._rows + 1:,} is longer than the "
                f"{limits.EXCEL_CELL_CHARACTERS:,} characters that a cell holds"
            )
        if cell.startswith("<r>") and cell.endswith("</r>"):
            # XlsxWriter would take this for markup of its own, and write it unescaped.
            self._sheet.write_rich_string(self._rows, column, cell[0], cell[1], cell[2:])
        else:
            self._sheet.write_string(self._rows, column, cell)

    def finish(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        super().finish()
        for at, width in self._widths.items():
            self._sheet.set_column(at, at, min(width, _WIDEST_COLUMN))
        self._sheet.autofilter(0, 0, self._rows - 1, len(self._widths) - 1)
        with _disk_errors(self._draft, FileCreateError):
            self._book.close()

    def close(self) -> None:
        self._sheet.row_data_fh.close()


_WRITERS: dict[str, type[TableWriter]] = {
    ".csv": _Csv,
    ".tsv": _Tsv,
    ".parquet": _Parquet,
    ".jsonl": _JsonLines,
    ".xlsx": _Workbook,
}
TABLE_SUFFIXES = tuple(_WRITERS)


def table_writer(path: Path, other_suffixes: Sequence[str] = ()) -> type[TableWriter]:
    """The writer of the format that the suffix names. `other_suffixes` are those that the caller writes."""
    if (suffix := ".csv" if path.name == "-" else path.suffix.lower()) not in _WRITERS:
        suffixes = ", ".join([*_WRITERS, *other_suffixes])
        raise InputError(f"Cannot tell the format of {path}. End its name with {suffixes}.")
    return _WRITERS[suffix]


def open_table(path: Path) -> AbstractContextManager[TableWriter]:
    """An unknown suffix is refused at this call."""
    return _writing(path, table_writer(path))


@contextmanager
def _writing(path: Path, kind: type[TableWriter]) -> Iterator[TableWriter]:
    place = nullcontext(path) if issubclass(kind, _Lines) and is_standard_output(path) else replacing(path)
    with place as draft, closing(kind(draft)) as writer:
        yield writer
        writer.finish()


def disk_error(path: Path) -> OSError:
    return OSError(errno.ENOSPC, "Cannot be written. The disk may be full", path.name)


@contextmanager
def _disk_errors(path: Path, disguise: type[Exception]) -> Iterator[None]:
    """Some libraries report a failed write as an error of their own."""
    try:
        yield
    except (OSError, disguise):
        raise disk_error(path) from None


def _past_excel(limit: str) -> InputError:
    return InputError(f"{limit} in Excel. Write .csv, .parquet or .jsonl instead.")
