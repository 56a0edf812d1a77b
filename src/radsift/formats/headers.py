"""Telling a table's header from its titles and its reports."""

import re
from collections.abc import Collection, Sequence

from radsift.formats import limits
from radsift.formats.column_names import WORD, column_key, is_usual, quoted
from radsift.formats.tables import Row, Table

_NAME_ENDINGS = {"id", "number", "no", "date", "name", "text", "label", "code", "mrn", "class", "reader"}
_NOT_A_NAME = re.compile(r"^[\d\W]+$|\w{3}[.。]\s*$|[。\n]|.{61}")


def find_header(rows: Sequence[Row], asked: Collection[str]) -> tuple[int, int]:
    """How many `asked` or usual names the header holds, and its place among a table's first rows."""
    keys = {column_key(name) for name in asked}
    cells = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    widths = [len(row) for row in cells]
    usual_width = max((width for width in widths if width), key=lambda w: (widths.count(w), w), default=0)
    first_full = next((at for at, width in enumerate(widths) if width >= usual_width), 0)

    def known(at: int) -> int:
        is_title = widths[at] == 1 and usual_width > 1
        if is_title or (at > first_full and any(map(_NOT_A_NAME.search, cells[at]))):
            return 0
        names = {name for name in cells[at] if len(name) < 200}
        return sum(column_key(name) in keys or is_usual(name) for name in names)

    best = max(range(len(rows)), key=known, default=0)
    return (known(best), best) if rows and known(best) else (0, first_full)


def names_without_header(rows: Sequence[Row], may_be_one_column: bool) -> list[str] | None:
    """For rows of reports alone, as the CheXpert labeler takes, or of ids and reports, as in MIMIC-CXR."""
    rows = [row[:-1] if len(row) > 1 and not row[-1] else row for row in rows]
    for names in (["id", "text"], ["text", "id"]) if {len(row) for row in rows[:5]} == {2} else ():
        shapes = {_shape(row[names.index("id")].strip()) for row in rows[:5]}
        texts = (row[-names.index("text")] for row in rows)
        if (
            len(shapes) == 1
            and re.fullmatch(r"\S*0\S*", shapes.pop())
            and 2 * sum(map(is_prose, texts)) >= len(rows)
        ):
            return names
    if not (may_be_one_column and rows and is_prose(rows[0][0])):
        return None
    # A comma within a sentence has a space after it.
    return None if re.search(r"[\t|]|[,;][^\s\d]|^\S*[,;]\S|,\d+$", rows[0][0]) else ["text"]


def is_prose(cell: str) -> bool:
    return bool(re.search(r"\s\w+\.(?:\s|\"?$)|。|(?:\w\W? ){4}\w", cell[:1000]))


def describe(table: Table) -> str:
    """A sentence that lists the columns, unless the header may really be a report."""
    names = [name.strip() for name in table.names if name.strip()]
    shown = [name for name in names if not _NOT_A_NAME.search(name)]
    if table.names_may_be_data and not _are_names(table, names, shown):
        return (
            f"The first row of {table.source} does not look like column names: add a header row, "
            f"with at most {limits.ROWS_ABOVE_HEADER} rows above it."
        )
    more = f" and {len(names) - len(shown[:60])} more" if len(names) > len(shown[:60]) else ""
    return f"The columns of {table.source} are {quoted(shown[:60]) or 'none'}{more}."


def _are_names(table: Table, names: list[str], shown: list[str]) -> bool:
    if any(is_usual(name) for name in shown):
        return True
    for row in table.head:
        if any(name and _shape(name) == _shape(cell) for name, cell in zip(table.names, row, strict=False)):
            return False
    endings = {word.lower() for name in shown for word in WORD.findall(name)[-1:]} - {"no"}
    is_code = all(re.fullmatch(r"[A-Za-z_][\w.-]*", name, re.ASCII) for name in names)
    return shown == names and (is_code or bool(endings & _NAME_ENDINGS))


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)
