"""A database's URL, which shows itself without its secrets."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

# The password runs to the last @ before the settings, as people do not escape the signs in theirs.
_URL = re.compile(
    r"(?P<scheme>[A-Za-z][\w+:]+)://(?:(?P<user>[^:/?;]*)(?::(?P<password>(?:(?!\?\w+=).)*))?@)?"
    r"(?P<place>[^?;]*)(?P<settings>.*)",
    re.DOTALL,
)


@dataclass(frozen=True)
class Database:
    """A URL in its parts. `settings` start with the ?, and may hold a password too."""

    scheme: str
    user: str | None
    password: str | None = field(repr=False)
    place: str
    settings: str = field(repr=False)

    def __str__(self) -> str:
        user = f"{self.user}@" if self.user else ""
        return f"{self.scheme}://{user}{self.place}"

    @property
    def is_sqlite(self) -> bool:
        return self.scheme.partition("+")[0] == "sqlite"

    @property
    def name(self) -> str:
        """With no user, host or folder: fit for a page that gets passed on."""
        _, slash, last = self.place.replace("\\", "/").rpartition("/")
        return f"the database {last if slash else self.scheme}"


Place = Path | Database


def as_place(given: str | os.PathLike[str]) -> Place:
    found = _URL.fullmatch(given.strip()) if isinstance(given, str) else None
    return Database(**found.groupdict()) if found else Path(given)
