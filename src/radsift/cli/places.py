"""Arguments that may be a file or a database's URL."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from radsift.core.databases import Database, Place, as_place
from radsift.core.errors import InputError

if TYPE_CHECKING:
    AnyPlace = Place
else:
    AnyPlace = object  # typer takes no unions.

_concealed: dict[str, Database] = {}


def concealed(argument: str) -> str:
    """An argument without its secrets, so that no message can repeat them, wherever a URL was typed."""
    option = found[0] if (found := re.match(r"--[\w-]+=", argument)) else ""
    database = as_place(argument.removeprefix(option))
    if not isinstance(database, Database) or not (database.password or database.settings):
        return argument
    shown = str(database)
    while _concealed.setdefault(shown := f"{shown}?", database) != database:
        pass
    return option + shown


def place(argument: str) -> Place:
    return _concealed.get(argument) or as_place(argument)


def files_of(places: Iterable[Place | str]) -> list[Path | str]:
    """With a SQLite database as its file, and without other databases."""
    return [
        Path(each.place[1:]) if isinstance(each, Database) else each
        for each in places
        if not isinstance(each, Database) or each.is_sqlite
    ]


def refuse_url_as_file(name: str, given: object) -> None:
    """As a path, a URL would be taken for folders, and `train` would make them."""
    for each in given if isinstance(given, list) else [given]:
        if isinstance(each, Path) and re.match(r"[A-Za-z][\w+]+:/", each.as_posix()):
            raise InputError(f"This command takes a file or a folder for {name!r}, and not a URL.")
