"""Which of a table's columns is which."""

from collections.abc import Collection
from dataclasses import dataclass

from radsift.core.errors import InputError
from radsift.core.labels import label_key
from radsift.formats import column_names as usual
from radsift.formats.column_names import column_key, heading, is_section, quoted
from radsift.formats.headers import describe, is_prose
from radsift.formats.options import Notify, ReadOptions
from radsift.formats.tables import Block, Table

_ADDENDUM = ("ADDENDUM", "追記")


@dataclass(frozen=True)
class Layout:
    """The places of a table's columns. `texts` has each one's heading, or none for a whole report."""

    texts: dict[int, str]
    id: int | None
    columns: dict[str, int]
    negatives: list[int]
    line: int | None
    contact: int | None
    problem: int | None

    @property
    def places(self) -> list[int]:
        places = (*self.texts, self.id, *self.columns.values(), self.line, self.contact, self.problem)
        return sorted({place for place in places if place is not None})


def find_layout(table: Table, options: ReadOptions, notify: Notify) -> Layout:
    named = [require(table, name) for name in options.text]
    texts = {place: heading(table.names[place]) for place in named} or _usual_texts(table)
    id_place = require(table, options.id) if options.id else usual_id(table)
    for option, places in (("text", list(texts)), ("id", [] if id_place is None else [id_place])):
        names = [table.names[place] for place in places]
        if not getattr(options, option) and names and [column_key(name) for name in names] != [option]:
            notify(f"{table.source}: the {option} is read from {quoted(names)}. See --{option}.")
    for at, name in enumerate(table.names):
        if named and at not in texts and heading(name) in _ADDENDUM:
            notify(f"{table.source}: {name!r} is not read, as --text does not name it.")
    columns = {name: place for name in options.wanted if (place := find(table, name)) is not None}
    line = require(table, options.line) if options.line else _usual_line(table, id_place, columns.values())
    if line is not None and id_place is None:
        raise InputError(f"Joining the numbered rows of {table.source} needs an id column. Give --id.")
    contact = None if line is None else find(table, "orddatereal")
    # What radsift wrote is read back with its problems, so a withdrawn report stays withdrawn.
    problem = table.names.index("problem") if "problem" in table.names else None
    negatives = blank_negatives(table, columns.values(), notify)
    return Layout(texts, id_place, columns, negatives, line, contact, problem)


def blank_negatives(table: Table, wanted: Collection[int], notify: Notify) -> list[int]:
    """The wanted columns that are in CheXpert's layout, where No Finding is 1 or blank, and a blank is no."""
    places = _places(table, set(map(column_key, usual.CHEXPERT_NAMES)))
    values = {column_key(table.names[at]): set(map(label_key, table.sample(at))) for at in places}
    is_layout = (
        len(places) > 1
        and "0" not in values.get("nofinding", "0")
        and any("1" in each for each in values.values())
    )
    # In the worklist's export, a blank has not been reviewed.
    if not is_layout or _places(table, {"reviewedat"}) or not set(places) & set(wanted):
        return []
    notify(f"{table.source} is in CheXpert's layout, so a blank finding is read as 0.")
    return [place for place in places if place in wanted]


def filled(block: Block, negatives: Collection[int]) -> Block:
    return block | {place: [cell.strip() or "0.0" for cell in block[place]] for place in negatives}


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
    places = _places(table, usual.ID_NAMES) or (_places(table, {"study"}) if _is_mimic(table) else [])
    if len(places) > 1:
        raise _ambiguous(table, "id", places)
    return places[0] if places else None


def _usual_texts(table: Table) -> dict[int, str]:
    whole = _places(table, usual.TEXT_NAMES) if (text := find(table, "text")) is None else [text]
    order = list(usual.HEADINGS.values())
    found = ((at, heading(name)) for at, name in enumerate(table.names) if is_section(name))
    sections = dict(sorted(found, key=lambda pair: order.index(pair[1])))
    if not whole and set(sections.values()) <= set(_ADDENDUM):
        raise InputError(f"Name the column of the reports with --text. {describe(table)}")
    if _is_mimic(table):
        return sections | dict.fromkeys(_places(table, {"comparison"}), "COMPARISON")
    single = [name for name in sections.values() if name not in _ADDENDUM]
    if len(whole) > 1 or (not whole and len(set(single)) < len(single)):
        raise _ambiguous(table, "text", whole or sorted(sections))
    # Beside a whole report, a column named Finding may be its label, and one named Addendum a yes or no.
    kept = {
        place: name
        for place, name in sections.items()
        if not whole or any(map(is_prose, cells := table.sample(place))) or _are_addenda(name, cells)
    }
    return dict.fromkeys(whole, "") | kept


def _are_addenda(name: str, cells: list[str]) -> bool:
    words = {label_key(cell) for cell in cells if not cell[0].isdecimal()}
    return name in _ADDENDUM and (not cells or bool(words - {"0", "1", "y", "n"}))


def _is_mimic(table: Table) -> bool:
    """MIMIC-CXR's script puts a body without a heading under `last_paragraph` or `comparison`."""
    return bool(_places(table, {"lastparagraph"}))


def _usual_line(table: Table, id_place: int | None, taken: Collection[int]) -> int | None:
    """A column named LINE may as well be a finding, so it must also count the rows of an id."""
    places = [place for place in _places(table, usual.LINE_NAMES) if place not in taken]
    if len(places) != 1 or id_place is None:
        return None
    rows = {(row[id_place], row[places[0]]) for row in table.head if len(row) > max(id_place, places[0])}
    numbers = {line.strip() for _, line in rows} - {""}
    counts = "0" not in numbers and all(map(str.isdecimal, numbers)) and len(dict(rows)) < len(rows)
    return places[0] if counts or column_key(table.names[id_place]) in ("orderprocid", "noteid") else None


def _places(table: Table, keys: Collection[str]) -> list[int]:
    return [place for place, name in enumerate(table.names) if column_key(name) in keys]


def _ambiguous(table: Table, option: str, places: list[int]) -> InputError:
    names = quoted(table.names[place] for place in places)
    return InputError(f"In {table.source}, each of {names} could be the {option}. Choose with --{option}.")
