"""Excel workbooks."""

import io
import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

import polars as pl

from radsift.core.errors import InputError
from radsift.core.forks import refuse_inherited_polars
from radsift.formats import limits, problems
from radsift.formats.column_names import column_key, has_text
from radsift.formats.headers import find_header
from radsift.formats.streams import open_bytes
from radsift.formats.tables import HEAD_ROWS, PROBLEM, Block, Table, frame_blocks

_CUT = f"{problems.INCOMPLETE}a cell is full at {limits.EXCEL_CELL_CHARACTERS:,} characters, so Excel cut it"
_MIDNIGHT = r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$"  # Excel stores a date as its first moment.
_DAMAGE = (BadZipFile, zlib.error, EOFError, RuntimeError, LookupError, ValueError, ElementTree.ParseError)
_CELL_BYTES, _SPARE_BYTES = 32, 150_000_000
_NUMBER_CELL = rb'(<(\w+:|)c(?: r="\w+")? s="(%s)")(?: t="n")?><\2v>(\d+)</\2v>'


def workbook_table(path: Path, sheet: str | None, asked: Collection[str], needed: Collection[str]) -> Table:
    """The sheet named, or the only one with a `needed` column: by default, a column of reports."""
    import fastexcel

    refuse_inherited_polars("Reading a workbook")
    with open_bytes(path) as stream:
        data = stream.read(limits.WORKBOOK_BYTES)
    if not data:
        raise InputError(f"{path} is empty.")
    try:
        if data.startswith(b"PK"):
            _check_size(path, archive := ZipFile(io.BytesIO(data)))
            data = _with_numbers_as_shown(archive) or data
        book = fastexcel.read_excel(data)
        names = [name for name in book.sheet_names if not sheet or column_key(name) == column_key(sheet)]
        if not names:
            raise InputError(f"{path} has no sheet {sheet!r}. Its sheets are {', '.join(book.sheet_names)}.")
        grids = {name: book.load_sheet(name, header_row=None, dtypes="string").to_polars() for name in names}
    except InputError:
        raise
    except (fastexcel.FastExcelError, *_DAMAGE):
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
    top = grid.head(limits.ROWS_ABOVE_HEADER + 1).fill_null("").rows()
    _, at = find_header(top, asked)
    body = grid.slice(at + 1).filter(pl.any_horizontal(pl.all().str.contains(r"\S")))

    def read(places: Sequence[int]) -> Iterator[Block]:
        for block in frame_blocks(body.select(pl.nth(places).str.replace(_MIDNIGHT, "$1")), places):
            for cells in map(block.__getitem__, places):
                if limits.EXCEL_CELL_CHARACTERS in map(len, cells):
                    pairs = zip(cells, block[PROBLEM], strict=True)
                    block[PROBLEM] = [_CUT if len(c) == limits.EXCEL_CELL_CHARACTERS else p for c, p in pairs]
            yield block

    return Table(source, top[at], read, body.head(HEAD_ROWS).fill_null("").rows(), names_may_be_data=True)


def _check_size(path: Path, archive: ZipFile) -> None:
    """Sheets are loaded as full rectangles, with a copy of a shared text in every cell that uses it."""
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > limits.WORKBOOK_BYTES:
        raise InputError(f"{path} unpacks to over {limits.WORKBOOK_BYTES:,} bytes. Save it as CSV.")
    lengths: list[int] = []
    size = 0
    for name in sorted(archive.namelist(), key=lambda name: "sharedstrings" not in name.lower()):
        xml = archive.read(name)
        if "sharedstrings" in name.lower():
            lengths = list(map(len, re.split(rb"<(?:\w+:)?si\b", xml)[1:]))
        elif b"sheetData" in xml:
            # A cell that is only formatted ends in "/>", and is not loaded.
            rows = max(map(int, re.findall(rb' r="[A-Z]+(\d{4,9})"[^<>/]*>', xml)), default=1000)
            letters = set(re.findall(rb' r="([A-Z]{2,3})\d+"[^<>/]*>', xml))
            size += rows * max(map(_column_number, letters), default=26) * _CELL_BYTES
            size += sum(lengths[int(at)] for at in re.findall(rb' t="s"[^<>]*><[\w:]+>(\d{1,9})', xml))
    if size > _SPARE_BYTES + limits.WORKBOOK_GROWTH * unpacked:
        raise InputError(
            f"{path} would take {size:,} bytes of memory, as it has cells far outside its table "
            "or one long text in very many cells. Delete those cells, or save it as CSV."
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _with_numbers_as_shown(archive: ZipFile) -> bytes | None:
    """The workbook with text in place of numbers formatted as 00000000 or 000-0000, if it has any."""
    styles = ElementTree.fromstring(
        archive.read(name) if (name := "xl/styles.xml") in archive.namelist() else "<a/>"
    )
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    formats = {
        b"%d" % at: re.sub(r'["\\]', "", code)
        for at, style in enumerate(styles.iterfind("{*}cellXfs/*"))
        if re.fullmatch(
            r'(?=.*00)(?:[0 -]|\\[\w -]|"[\w -]*")+', code := codes.get(style.get("numFmtId"), "")
        )
    }
    if not formats:
        return None

    def shown(cell: re.Match[bytes]) -> bytes:
        pattern = formats[cell[3]]
        digits = cell[4].decode().zfill(count := pattern.count("0"))
        text = pattern.replace("0", "{}").format(
            digits[: len(digits) - count + 1], *digits[len(digits) - count + 1 :]
        )
        return b'%s t="str"><%sv>%s</%sv>' % (cell[1], cell[2], text.encode(), cell[2])

    with ZipFile(copy := io.BytesIO(), "w") as out:
        for member in archive.namelist():
            out.writestr(member, re.sub(_NUMBER_CELL % b"|".join(formats), shown, archive.read(member)))
    return copy.getvalue()
