"""Which of a table's columns is which."""

from collections.abc import Collection
from dataclasses import dataclass

from radsift.core.errors import InputError
from radsift.formats.column_names import (
    HEADINGS,
    ID_NAMES,
    LINE_NAMES,
    TEXT_NAMES,
    column_key,
    heading,
    is_section,
    quoted,
)
from radsift.formats.headers import describe
from radsift.formats.options import Notify, ReadOptions
from radsift.formats.tables import Table

_CONTACT = "orddatereal"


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


def find_layout(table: Table, options: ReadOptions, notify: Notify) -> Layout:
    texts = [require(table, name) for name in options.text] or _usual_texts(table)
    id_place = require(table, options.id) if options.id else usual_id(table)
    for option, places in (("text", texts), ("id", [] if id_place is None else [id_place])):
        names = [table.names[place] for place in places]
        if not getattr(options, option) and names and [column_key(name) for name in names] != [option]:
            notify(f"{table.source}: the {option} is read from {quoted(names)}. See --{option}.")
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


def usual_id(table: Table) -> int | None:
    if (place := find(table, "id")) is not None:
        return place
    places = _places(table, ID_NAMES)
    if len(places) > 1:
        raise _ambiguous(table, "id", places)
    return places[0] if places else None


def _usual_texts(table: Table) -> list[int]:
    if (place := find(table, "text")) is not None:
        return [place]
    whole = _places(table, TEXT_NAMES)
    sections = [place for place, name in enumerate(table.names) if is_section(name)]
    if not whole and not sections:
        raise InputError(f"Name the column of the reports with --text. {describe(table)}")
    headings = {heading(table.names[place]) for place in sections}
    if (whole and len(whole + sections) > 1) or len(headings) < len(sections):
        raise _ambiguous(table, "text", sorted(whole + sections))
    order = list(HEADINGS.values())
    return whole or sorted(sections, key=lambda place: order.index(heading(table.names[place])))


def _usual_line(table: Table, id_place: int | None, taken: Collection[int]) -> int | None:
    """A column named LINE may as well be a finding, so it must also count the rows of an id."""
    places = [place for place in _places(table, LINE_NAMES) if place not in taken]
    if len(places) != 1 or id_place is None:
        return None
    rows = {(row[id_place], row[places[0]]) for row in table.head if len(row) > max(id_place, places[0])}
    numbers = {(line or "").strip() for _, line in rows} - {""}
    counts = "0" not in numbers and all(map(str.isdecimal, numbers)) and len(dict(rows)) < len(rows)
    return places[0] if counts or column_key(table.names[id_place]) in ("orderprocid", "noteid") else None


def _places(table: Table, keys: Collection[str]) -> list[int]:
    return [place for place, name in enumerate(table.names) if column_key(name) in keys]


def _ambiguous(table: Table, option: str, places: list[int]) -> InputError:
    names = quoted(table.names[place] for place in places)
    return InputError(f"In {table.source}, each of {names} could be the {option}. Choose with --{option}.")
