"""Connecting to a database, and telling of its errors without a password or a report's text."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import sqlalchemy as sa

from radsift.core.databases import Database
from radsift.core.errors import InputError
from radsift.formats.streams import MARK_BAD_BYTES

PASSWORD = "RADSIFT_DB_PASSWORD"
OUTPUT_PASSWORD = "RADSIFT_OUT_DB_PASSWORD"
WAIT_SECONDS = 30

_FORMS = "Write it as postgresql://USER@HOST:PORT/DATABASE or sqlite:///FILE."
# Classes of SQLSTATE. The first are no fault of the command. Neither kind's messages hold a cell's value.
_OUTAGES = ("08", "40", "53", "55", "57", "58")
_ABOUT_STATEMENTS = ("0A", "25", "28", "2B", "3D", "3F", "42", "54")
_SQLITE_OUTAGES = re.compile(r"database (or disk is full|is locked)|disk I/O error")
_SQLITE_STATEMENTS = re.compile(
    r"no such (table|column|function)|near \".*syntax error|incomplete input|unrecognized token|ambiguous col"
    r"|too many columns|duplicate column|unknown database|file is not a database|database disk image"
    r"|attempt to write a readonly|You can only execute one statement"
)


@contextmanager
def connect(database: Database, *, to_write: bool = False) -> Iterator[sa.Connection]:
    """What is not committed is rolled back."""
    url = _url(database, [OUTPUT_PASSWORD, PASSWORD] if to_write else [PASSWORD])
    if database.is_sqlite:
        _check_file(database, url, to_write)
    try:
        engine = sa.create_engine(url, hide_parameters=True, poolclass=sa.NullPool, pool_reset_on_return=None)
    except ImportError as error:
        package = "'radsift[sql]'" if error.name == "psycopg" else f"the package with {error.name}"
        raise InputError(f"The driver for {database} is missing. Install {package}.") from None
    except (sa.exc.ArgumentError, ValueError, TypeError):
        raise InputError(
            f"SQLAlchemy does not know the kind or the settings of {database}. {_FORMS}"
        ) from None
    try:
        connection = engine.connect()
    except sa.exc.DBAPIError as error:
        said = _without_secrets(" ".join(str(error.orig).split()), url).rstrip(".")
        hint = f" A password can be given in {PASSWORD}." * ("password" in said)
        raise InputError(f"Cannot connect to {database}: {said}.{hint}") from None
    try:
        if database.is_sqlite:
            # sqlite3 would stop at text that is not UTF-8, and quote it.
            driver(connection).text_factory = lambda cell: cell.decode("utf-8", MARK_BAD_BYTES)
        yield connection
    finally:
        with suppress(sa.exc.SQLAlchemyError):  # The server may be gone.
            connection.close()


def driver(connection: sa.Connection) -> Any:
    return connection.connection.driver_connection


@contextmanager
def explained(connection: sa.Connection, database: Database, doing: str) -> Iterator[None]:
    """A database's message is passed on only if it is of a kind that quotes no data."""
    try:
        yield
    except (sa.exc.StatementError, connection.dialect.loaded_dbapi.Error) as wrapped:
        error = getattr(wrapped, "orig", wrapped)
        said, state = str(error).partition("\n")[0].rstrip("."), getattr(error, "sqlstate", None) or ""
        is_lost = connection.invalidated or getattr(driver(connection), "broken", False)
        if state.startswith(_OUTAGES) or _SQLITE_OUTAGES.match(said) or is_lost:
            cause = "The connection was lost" if is_lost else said
            raise OSError(0, f"{doing} failed. {cause[:1].upper()}{cause[1:]}", str(database)) from None
        if not (state.startswith(_ABOUT_STATEMENTS) or _SQLITE_STATEMENTS.match(said)):
            kind = f"{type(error).__name__} {state}".strip()
            said = f"{kind}. Its message is withheld, as it may quote a report"
        raise InputError(f"{doing} failed in {database}: {said}.") from None


def _url(database: Database, variables: Sequence[str]) -> sa.URL:
    try:
        # SQLAlchemy would take what follows an @ in a setting for the host.
        scheme = "postgresql" if database.scheme == "postgres" else database.scheme
        url = sa.make_url(f"{scheme}://{database.place}{database.settings.replace('@', '%40')}")
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(f"The database's URL cannot be read. {_FORMS}") from None
    if database.user:
        url = url.set(username=unquote(database.user))
    if database.password:
        url = url.set(password=unquote(database.password))
    elif url.username and "password" not in url.query:
        url = url.set(password=next(filter(None, map(os.environ.get, variables)), None))
    defaults = {
        # Without an encoding, a database in SQL_ASCII gives bytes.
        "postgresql": {"client_encoding": "utf8", "connect_timeout": str(WAIT_SECONDS)},
        "sqlite": {"timeout": str(WAIT_SECONDS)},
    }
    return url.set(query={**defaults.get(url.get_backend_name(), {}), **url.query})


def _check_file(database: Database, url: sa.URL, to_write: bool) -> None:
    """SQLite would make an empty database of a mistyped name, or keep the answers in memory."""
    if url.host or url.database in (None, "", ":memory:"):
        raise InputError(f"{database} names no file. Write sqlite:///FILE, or sqlite:////FOLDER/FILE.")
    path = Path(url.database or "")
    if "uri" not in url.query and not (needed := path.parent if to_write else path).exists():
        hint = "" if path.is_absolute() else " A path from the root has four slashes: sqlite:////data/ris.db."
        raise InputError(f"There is no {'folder' if to_write else 'file'} {needed}.{hint}")


def _without_secrets(message: str, url: sa.URL) -> str:
    settings = [str(value) for key, value in url.query.items() if re.search("(?i)pass|pwd|odbc_", key)]
    for secret in filter(None, [url.password, *settings]):
        message = message.replace(secret, "***")
    return message
