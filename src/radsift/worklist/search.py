"""Finding the reports whose id or text holds a phrase, whatever its case and wherever its lines break."""

import re
from functools import lru_cache
from sqlite3 import Connection

from radsift.worklist.database import Database, scalar

# Japanese and Chinese lines break between any two characters, and others after a hyphen too.
_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_PIECE = re.compile(rf"(\s*)([{_UNSPACED}]|[^\s{_UNSPACED}-]+-?|-)")


def matching(database: Database, db: Connection, phrase: str) -> str:
    """The numbers of the reports, as a JSON array."""
    newest = (scalar(db, f"SELECT max(number) FROM {table}") for table in ("reports", "received"))
    return _matching(database, phrase, *newest)


@lru_cache(maxsize=4)
def _matching(database: Database, phrase: str, *newest: int | None) -> str:
    """Cached, as each page and each count of a view asks again, until a report or a version is added."""
    gaps, pieces = zip(*_PIECE.findall(phrase), strict=True)
    source = re.escape(pieces[0])
    for gap, piece in zip(gaps[1:], pieces[1:], strict=True):
        source += (r"\s+" if gap and piece.isascii() else r"\s*") + re.escape(piece)
    pattern = re.compile(source, re.IGNORECASE)
    # LIKE is much the faster, so the pattern only judges what that leaves open.
    exact = re.sub("[%_!]", r"!\g<0>", phrase)
    loose = "%".join("".join(map(_like_any_case, piece)) for piece in pieces)
    query = (
        "SELECT json_group_array(number) FROM reports WHERE id LIKE ?1 ESCAPE '!' "
        "OR (text LIKE ?2 AND (text LIKE ?1 ESCAPE '!' OR has_phrase(text)))"
    )
    with database.reading() as db:
        db.create_function("has_phrase", 1, lambda text: bool(pattern.search(text)))
        return str(scalar(db, query, f"%{exact}%", f"%{loose}%"))


def _like_any_case(character: str) -> str:
    """LIKE knows the cases of ASCII letters alone."""
    return character if character.isascii() or character.lower() == character.upper() else "_"
