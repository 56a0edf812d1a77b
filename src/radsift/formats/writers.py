"""Writing a table a frame at a time. The file appears only when it is whole."""

import codecs
import errno
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import cast

import polars as pl

from radsift.core.errors import InputError
from radsift.core.files import is_standard_output, replacing
from radsift.formats import limits
from radsift.formats.formulas import guarded

_WIDEST_COLUMN = 60


class TableWriter(ABC):
    """Takes frames that all have the same columns. `draft` is in a folder of its own, free for scratch."""

    nested_evidence = False
    streams = False

    def __init__(self, draft: Path) -> None:
        self._draft = draft
        self._frames = 0

    def write(self, frame: pl.DataFrame) -> None:
        self._write(frame)
        self._frames += 1

    def finish(self) -> None:
        if not self._frames:
            self.write(pl.DataFrame(schema={"id": pl.String}))

    def close(self) -> None:  # noqa: B027
        """Release any open files, finished or not."""

    @abstractmethod
    def _write(self, frame: pl.DataFrame) -> None: ...


class _Lines(TableWriter):
    """A format that can be appended to, and so can go to standard output as it comes."""

    streams = True

    def _append(self, text: str) -> None:
        if is_standard_output(self._draft):
            sys.stdout.buffer.write(text.encode())
            sys.stdout.buffer.flush()
        else:
            with self._draft.open("ab") as file:
                file.write(text.encode())


class _Delimited(_Lines):
    """Excel needs a byte-order mark to read UTF-8. Other readers trip on it, so ASCII and pipes have none."""

    _is_marked = False

    def _write(self, frame: pl.DataFrame) -> None:
        header = "" if self._frames else self._rows(pl.DataFrame([frame.columns], orient="row"))
        text = header + self._rows(frame)
        if not (self._is_marked or text.isascii() or self._draft.stem == "-"):
            self._is_marked = True
            self._draft.touch()
            unmarked = self._draft.rename(self._draft.with_suffix(".unmarked"))
            with unmarked.open("rb") as source, self._draft.open("wb") as file:
                file.write(codecs.BOM_UTF8)
                shutil.copyfileobj(source, file)
            unmarked.unlink()
        self._append(text)

    def _rows(self, frame: pl.DataFrame) -> str:
        cells = (
            (guarded(pl.nth(at)) if kind == pl.String else pl.nth(at)).alias(str(at))
            for at, kind in enumerate(frame.dtypes)
        )
        separator = "\t" if self._draft.suffix.lower() == ".tsv" else ","
        return frame.select(cells).write_csv(separator=separator, include_header=False)


class _JsonLines(_Lines):
    nested_evidence = True

    def _write(self, frame: pl.DataFrame) -> None:
        self._append(frame.write_ndjson())


class _Parquet(TableWriter):
    """polars cannot append to a Parquet file, so the frames are saved apart and then streamed into one."""

    def _write(self, frame: pl.DataFrame) -> None:
        with _disk_errors(self._draft, pl.exceptions.ComputeError):
            frame.write_parquet(self._part(self._frames), compression="lz4", statistics=False)

    def finish(self) -> None:
        super().finish()
        parts = [self._part(number) for number in range(self._frames)]
        with _disk_errors(self._draft, pl.exceptions.ComputeError):
            whole = pl.scan_parquet(parts, glob=False, hive_partitioning=False)
            whole.sink_parquet(self._draft, row_group_size=50_000)

    def _part(self, number: int) -> Path:
        return self._draft.with_suffix(f".{number}")


class _Workbook(TableWriter):
    def __init__(self, draft: Path) -> None:
        from xlsxwriter import Workbook

        super().__init__(draft)
        self._book = Workbook(draft, {"constant_memory": True, "tmpdir": draft.parent, "use_zip64": True})
        self._sheet = self._book.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        self._rows = 0
        self._widths: dict[int, int] = {}

    def _write(self, frame: pl.DataFrame) -> None:
        if max(self._rows, 1) + frame.height > limits.EXCEL_ROWS or frame.width > limits.EXCEL_COLUMNS:
            raise _past_excel(
                f"A sheet holds {limits.EXCEL_ROWS:,} rows and {limits.EXCEL_COLUMNS:,} columns"
            )
        for at, cells in enumerate(frame):
            longest = cast(int | None, cells.cast(pl.String).str.len_chars().max()) or 0
            # The header also has the filter's button.
            self._widths[at] = max(self._widths.get(at, 0), len(cells.name) + 4, longest + 2)
        # Truth values are spelled as in every other format.
        rows = frame.with_columns(pl.col(pl.Boolean).cast(pl.String)).rows()
        for row in rows if self._frames else [tuple(frame.columns), *rows]:
            for column, cell in enumerate(row):
                if isinstance(cell, str):
                    self._write_text(column, cell, frame)
                elif cell is not None:
                    self._sheet.write_number(self._rows, column, cell)
            self._rows += 1

    def _write_text(self, column: int, cell: str, frame: pl.DataFrame) -> None:
        if len(cell.encode("utf-16-le")) // 2 > limits.EXCEL_CELL_CHARACTERS:
            raise _past_excel(
                f"{frame.columns[column]!r} of report {self._rows:,} is longer than the "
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
    ".csv": _Delimited,
    ".tsv": _Delimited,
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
    place = nullcontext(path) if kind.streams and is_standard_output(path) else replacing(path)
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
