"""Finding the header row, and which column is which."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from radsift.core.errors import InputError
from radsift.formats import limits
from radsift.formats.options import Notify, ReadOptions
from radsift.formats.tables import Row, Table

TEXT_NAMES = {
    *("text", "report", "reports", "reporttext", "reportbody", "reportcontent", "fullreport", "fulltext"),
    *("radiologyreport", "radreport", "finalreport", "resulttext", "notetext", "freetext", "textreport"),
    *("レポート", "読影レポート", "レポート本文", "本文", "報告書", "テキスト"),
}
ID_NAMES = {
    *("id", "reportid", "accession", "accessionnumber", "accessionno", "accessionnum", "accessionid"),
    *("accno", "accnum", "studyid", "examid", "orderid", "orderprocid", "noteid", "caseid", "uid"),
    *("volumename", "filename", "検査番号", "検査id", "レポートid", "オーダー番号", "アクセッション番号"),
}
_LINE_NAMES = {"line", "linenumber", "lineno", "linenum", "行番号"}
_CONTACT = "orddatereal"
_HEADINGS = {
    **dict.fromkeys(("findings", "finding", "narrative"), "FINDINGS"),
    **dict.fromkeys(("impression", "impressions", "conclusion", "conclusions"), "IMPRESSION"),
    **dict.fromkeys(("addendum", "addenda"), "ADDENDUM"),
    **{name: name for name in ("所見", "画像所見", "診断", "画像診断", "追記")},
}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_A-Za-z]+")
_AFFIXES = {"en", "eng", "ja", "jp", "text", "txt", "report", "section"}
_NAME_ENDINGS = {"id", "number", "no", "date", "name", "text", "label", "code", "mrn", "class", "reader"}
_NOT_A_NAME = re.compile(r"^[\d\W]+$|\w{3}[.。]\s*$|[。\n]|.{61}")


@dataclass(frozen=True)
class Layout:
    """The places of a table's columns. `texts` pairs each place with its section's heading."""

    texts: list[tuple[int, str]]
    id: int | None
    columns: dict[str, int]
    line: int | None = None
    contact: int | None = None
    problem: int | None = None

    @property
    def places(self) -> list[int]:
        places = (*dict(self.texts), self.id, *self.columns.values(), self.line, self.contact, self.problem)
        return sorted({place for place in places if place is not None})


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """What all spellings of a column's name share. Signs stay: `ER+` is not `ER-`."""
    return re.sub(r"[\s_.:#()]|(?<=\w)-(?=\w)", "", unicodedata.normalize("NFKC", name).casefold())


def heading(name: str) -> str:
    """The section that a column stands for: `ClinicalInformation_EN` is CLINICAL INFORMATION."""
    words = _WORD.findall(unicodedata.normalize("NFKC", name)) if name.isascii() else name.split("_")
    words = [word.strip() for word in words if word.lower() not in _AFFIXES] or ["findings"]
    return _HEADINGS.get("".join(words).lower(), " ".join(words).upper())


def find_header(rows: Sequence[Row], asked: Collection[str]) -> tuple[int, int]:
    """How many `asked` or usual names the header holds, and its place among a table's first rows."""
    keys = {column_key(name) for name in asked}
    cells = [[cell.strip() for cell in row if cell and cell.strip()] for row in rows]
    widths = [len(row) for row in cells]
    usual_width = max((width for width in widths if width), key=lambda w: (widths.count(w), w), default=0)
    first_full = next((at for at, width in enumerate(widths) if width >= usual_width), 0)

    def known(at: int) -> int:
        is_title = widths[at] == 1 and usual_width > 1
        if is_title or (at > first_full and any(map(_NOT_A_NAME.search, cells[at]))):
            return 0
        names = {name for name in cells[at] if len(name) < 200}
        return sum(column_key(name) in keys or _is_usual(name) for name in names)

    best = max(range(len(rows)), key=known, default=0)
    return (known(best), best) if rows and known(best) else (0, first_full)


def find_layout(table: Table, options: ReadOptions, notify: Notify) -> Layout:
    texts = [require(table, name) for name in options.text] or _usual_texts(table)
    id_place = require(table, options.id) if options.id else usual_id(table)
    for option, places in (("text", texts), ("id", [] if id_place is None else [id_place])):
        names = [table.names[place] for place in places]
        if not getattr(options, option) and names and [column_key(name) for name in names] != [option]:
            notify(f"{table.source}: the {option} is read from {_quoted(names)}. See --{option}.")
    columns = {name: place for name in options.wanted if (place := find(table, name)) is not None}
    line = require(table, options.line) if options.line else _usual_line(table, id_place, columns.values())
    if line is not None and id_place is None:
        raise InputError(f"Joining the numbered rows of {table.source} needs an id column. Give --id.")
    # What `radsift read` wrote is read back with its problems, so a withdrawn report stays withdrawn.
    is_own = list(table.names[:2]) == ["id", "text"] and table.names[-1] == "problem"
    return Layout(
        [(place, heading(table.names[place])) for place in dict.fromkeys(texts)],
        id_place,
        columns,
        line,
        None if line is None else find(table, _CONTACT),
        len(table.names) - 1 if is_own else None,
    )


def find(table: Table, name: str) -> int | None:
    places = [place for place, own in enumerate(table.names) if own.strip() == name]
    places = places or _places(table, {column_key(name)})
    if len(places) > 1:
        raise InputError(f"{table.source} has {len(places)} columns named {name!r}. Rename all but one.")
    return places[0] if places else None


def require(table: Table, name: str) -> int:
    place = find(table, name)
    if place is None:
        raise missing_column(name, table)
    return place


def missing_column(name: str, *tables: Table) -> InputError:
    sources = " or ".join(table.source for table in tables)
    return InputError(f"There is no column {name!r} in {sources}. {' '.join(map(describe, tables))}")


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
    return f"The columns of {table.source} are {_quoted(shown[:60]) or 'none'}{more}."


def usual_id(table: Table) -> int | None:
    if (place := find(table, "id")) is not None:
        return place
    places = _places(table, ID_NAMES)
    if len(places) > 1:
        raise _ambiguous(table, "id", places)
    return places[0] if places else None


def has_text(names: Iterable[str]) -> bool:
    return any(column_key(name) in TEXT_NAMES or _is_section(name) for name in names)


def is_line_name(name: str) -> bool:
    return column_key(name) in _LINE_NAMES


def _usual_texts(table: Table) -> list[int]:
    if (place := find(table, "text")) is not None:
        return [place]
    whole = _places(table, TEXT_NAMES)
    sections = [place for place, name in enumerate(table.names) if _is_section(name)]
    if not whole and not sections:
        raise InputError(f"Name the column of the reports with --text. {describe(table)}")
    headings = {heading(table.names[place]) for place in sections}
    if (whole and len(whole + sections) > 1) or len(headings) < len(sections):
        raise _ambiguous(table, "text", sorted(whole + sections))
    order = list(_HEADINGS.values())
    return whole or sorted(sections, key=lambda place: order.index(heading(table.names[place])))


def _usual_line(table: Table, id_place: int | None, taken: Collection[int]) -> int | None:
    """A column named LINE may as well be a finding, so it must also count the rows of an id."""
    places = [place for place in _places(table, _LINE_NAMES) if place not in taken]
    if len(places) != 1 or id_place is None:
        return None
    rows = {(row[id_place], row[places[0]]) for row in table.head if len(row) > max(id_place, places[0])}
    numbers = {(line or "").strip() for _, line in rows} - {""}
    counts = "0" not in numbers and all(map(str.isdecimal, numbers)) and len(dict(rows)) < len(rows)
    return places[0] if counts or column_key(table.names[id_place]) in ("orderprocid", "noteid") else None


def _is_section(name: str) -> bool:
    words = {word.lower() for word in _WORD.findall(name)}
    return heading(name) in _HEADINGS.values() and bool(words - _AFFIXES)


def _is_usual(name: str) -> bool:
    return column_key(name) in ID_NAMES or has_text([name])


def _are_names(table: Table, names: list[str], shown: list[str]) -> bool:
    if any(_is_usual(name) for name in shown):
        return True
    for row in table.head:
        if any(name and _shape(name) == _shape(cell) for name, cell in zip(table.names, row, strict=False)):
            return False
    endings = {word.lower() for name in shown for word in _WORD.findall(name)[-1:]} - {"no"}
    is_code = all(re.fullmatch(r"[A-Za-z_][\w.-]*", name, re.ASCII) for name in names)
    return shown == names and (is_code or bool(endings & _NAME_ENDINGS))


def _shape(cell: str | None) -> str:
    return re.sub(r"\d+", "0", cell or "")


def _places(table: Table, keys: Collection[str]) -> list[int]:
    return [place for place, name in enumerate(table.names) if column_key(name) in keys]


def _ambiguous(table: Table, option: str, places: list[int]) -> InputError:
    names = _quoted(table.names[place] for place in places)
    return InputError(f"In {table.source}, each of {names} could be the {option}. Choose with --{option}.")


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(repr(name.strip()) for name in names)
