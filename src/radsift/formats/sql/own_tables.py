"""A table that radsift makes and keeps up to date. No other table is ever written to.

The register, `radsift_tables`, has a row for each. It names the table's index, which is random and so tells
radsift's table from a later one of the same name, and the one run that may write to it.
"""

import io
import json
import secrets
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl
import sqlalchemy as sa

from radsift.core.databases import Database
from radsift.core.errors import InputError
from radsift.formats.sql.connections import WAIT_SECONDS, driver, explained

DIGEST = "report_digest"
REGISTER = "radsift_tables"
LONGEST_ID = 255

_MOST_PARAMETERS = 900
_MOST_CELLS = 200_000


class OwnTable:
    """Its rows have an `id`, and under `DIGEST` a digest of all that they were made from."""

    def __init__(self, connection: sa.Connection, database: Database, name: str) -> None:
        self._connection, self._database, self._title = connection, database, f"{name} in {database}"
        schema, _, self._name = name.rpartition(".")
        self._schema, self._run = schema or None, secrets.token_hex(16)
        if not self._name.strip() or self._name.lower() == REGISTER:
            raise InputError(f"A table cannot be named {name!r}. Choose another name.")
        self._check_names([self._name, schema])
        self._register = sa.Table(
            REGISTER,
            sa.MetaData(self._schema),
            sa.Column("name", sa.Unicode(255), primary_key=True),
            sa.Column("index_name", sa.String(64), nullable=False),
            sa.Column("column_types", sa.UnicodeText, nullable=False),
            sa.Column("run", sa.String(32), nullable=False),
        )
        self._is_entry = self._register.c.name == self._name
        with self._transaction():
            self._entry()

    def claim(self, schema: pl.Schema, afresh: bool) -> None:
        """Make the table, or take it over. A run that is still writing to it stops at its next batch."""
        self._check_names(schema.names())
        self._table = table = self._described(schema)
        self._id, self._digest = (table.c[schema.names().index(name)] for name in ("id", DIGEST))
        types = json.dumps({name: type(_type(name, kind)).__name__ for name, kind in schema.items()})
        with self._transaction() as connection:
            self._register.create(connection, checkfirst=True)
            # This waits for the other run's batch, and makes SQLite begin the transaction.
            connection.execute(self._register.update().where(self._is_entry).values(run=self._run))
            if entry := self._entry():
                if entry.column_types == types and self._columns(self._name) == schema.names():
                    if afresh:  # Emptied and not dropped, so its grants and views stay.
                        connection.execute(table.delete())
                    return
                if not afresh:
                    raise self._other_columns(schema.names())
                table.drop(connection)
            index = sa.Index(f"radsift_{secrets.token_hex(8)}", self._id)
            table.create(connection)
            connection.execute(self._register.delete().where(self._is_entry))
            values = {"name": self._name, "index_name": index.name, "column_types": types, "run": self._run}
            connection.execute(self._register.insert(), values)

    def stored(self, ids: Collection[str]) -> set[tuple[str, str]]:
        """The id and the digest of each report that has one of these ids."""
        with self._transaction() as connection:
            asked = (sa.select(self._id, self._digest).where(each) for each in self._among(self._id, [*ids]))
            # Some databases take ids that differ in case for the same.
            return {(own, digest) for ask in asked for own, digest in connection.execute(ask) if own in ids}

    def replace(self, outdated: Sequence[tuple[str, str]], rows: pl.DataFrame | None = None) -> None:
        """Remove the reports of these ids and digests, and add the rows: both, or neither."""
        with self._transaction() as connection:
            still_ours = self._register.update().where(self._is_entry, self._register.c.run == self._run)
            if not connection.execute(still_ours.values(run=self._run)).rowcount:
                raise InputError(f"A later run has taken over the table {self._title}, so this one stops.")
            ids, digests = [own for own, _ in outdated], [digest for _, digest in outdated]
            for both in zip(self._among(self._id, ids), self._among(self._digest, digests), strict=True):
                connection.execute(self._table.delete().where(*both))
            if rows is not None and rows.height:
                (self._copy if connection.dialect.driver == "psycopg" else self._insert)(rows)

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        connection = self._connection
        with explained(connection, self._database, "Writing the table"), connection.begin():
            if connection.dialect.name == "postgresql":
                # A table that is being filled has no statistics, and would be scanned whole for each batch.
                local = {"enable_seqscan": "off", "jit": "off", "lock_timeout": f"{WAIT_SECONDS}s"}
                connection.execute(sa.select(*(sa.func.set_config(*each, True) for each in local.items())))
            yield connection

    def _entry(self) -> sa.Row[Any] | None:
        """The table's row in the register, or None if there is no such table yet."""
        inspector = sa.inspect(self._connection)
        entry = None
        if inspector.has_table(REGISTER, self._schema):
            if self._columns(REGISTER) != self._register.c.keys():
                raise InputError(f"{self._database} has a table {REGISTER} that is not radsift's register.")
            entry = self._connection.execute(self._register.select().where(self._is_entry)).first()
        if not inspector.has_table(self._name, self._schema):
            return None
        indexes = inspector.get_indexes(self._name, self._schema)
        if entry and any(each["name"] == entry.index_name for each in indexes):
            return entry
        raise InputError(
            f"There is a table {self._title} that radsift has no record of making. Such a table is never "
            "changed, even with --overwrite. Choose another name."
        )

    def _columns(self, table: str) -> list[str]:
        return [each["name"] for each in sa.inspect(self._connection).get_columns(table, self._schema)]

    def _other_columns(self, names: Sequence[str]) -> InputError:
        own = self._columns(self._name)
        odd = [name for name in (*own, *names) if (name in own) != (name in names)]
        return InputError(
            f"The table {self._title} has other columns than this command writes"
            f"{f': they differ in {odd[0]!r}' if odd else ', or has them in another order or type'}. "
            "Choose another name, or add --overwrite to drop all that it holds and make it again."
        )

    def _check_names(self, names: Sequence[str]) -> None:
        """PostgreSQL would cut a long name short without a word."""
        most = self._connection.dialect.max_identifier_length
        if long := next((name for name in names if len(name.encode()) > most), None):
            raise InputError(f"The name {long!r} is longer than the {most} bytes that this database allows.")

    def _described(self, schema: pl.Schema) -> sa.Table:
        # The keys name the parameters, which cannot hold every sign that a column's name can.
        columns = (
            sa.Column(name, _type(name, kind), key=f"c{at}", nullable=name not in ("id", DIGEST), quote=True)
            for at, (name, kind) in enumerate(schema.items())
        )
        return sa.Table(self._name, sa.MetaData(self._schema), *columns)

    def _among(self, column: sa.Column[str], values: list[str]) -> Iterator[sa.ColumnElement[bool]]:
        if self._connection.dialect.name == "postgresql":
            yield from [column == sa.any_(sa.literal(values, sa.ARRAY(sa.Text)))] if values else ()
        else:
            starts = range(0, len(values), _MOST_PARAMETERS)
            yield from (column.in_(values[start : start + _MOST_PARAMETERS]) for start in starts)

    def _insert(self, rows: pl.DataFrame) -> None:
        keyed = rows.rename(dict(zip(rows.columns, self._table.c.keys(), strict=True)))
        for part in keyed.iter_slices(_MOST_CELLS // rows.width + 1):
            self._connection.execute(self._table.insert(), part.to_dicts())

    def _copy(self, rows: pl.DataFrame) -> None:
        """COPY is many times as fast as INSERT, and SQLAlchemy has no word for it."""
        from psycopg import sql

        rows.write_csv(text := io.BytesIO(), include_header=False, quote_style="non_numeric")
        name = sql.Identifier(*filter(None, [self._schema, self._name]))
        statement = sql.SQL("COPY {} FROM STDIN (FORMAT csv, ENCODING 'UTF8')").format(name)
        with driver(self._connection).cursor() as cursor, cursor.copy(statement) as copy:
            copy.write(text.getvalue().replace(b"\0", "\ufffd".encode()))  # PostgreSQL's text has no NUL.


def _type(name: str, kind: pl.DataType) -> sa.types.TypeEngine[Any]:
    if name in ("id", DIGEST):
        return sa.Unicode(LONGEST_ID)
    if kind.is_numeric():
        return sa.BigInteger() if kind.is_integer() else sa.Double()
    return sa.Boolean() if kind == pl.Boolean else sa.Date() if kind == pl.Date else sa.UnicodeText()
