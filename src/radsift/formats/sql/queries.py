"""The rows of a query, as a table of text."""

import json
import marshal
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from typing import Any

import sqlalchemy as sa

from radsift.core.databases import Database
from radsift.core.errors import InputError
from radsift.formats.attachments import text_of
from radsift.formats.problems import Unreadable
from radsift.formats.sql.connections import connect, explained
from radsift.formats.tables import BATCH_CHARACTERS, BATCH_ROWS, HEAD_ROWS, PROBLEM, Block, Table

_BINARY = (bytes, memoryview)


@contextmanager
def query_table(database: Database, query: str, encoding: str | None) -> Iterator[Table]:
    """The query goes to the database as it was typed, in a transaction that is never committed."""
    with connect(database) as connection:
        with explained(connection, database, "The query"):
            if database.is_sqlite:
                connection.exec_driver_sql("PRAGMA query_only = ON")
            elif connection.dialect.name == "postgresql":
                connection.exec_driver_sql("SET TRANSACTION READ ONLY")
            streamed = {"stream_results": True, "no_parameters": True}
            result = connection.exec_driver_sql(query, execution_options=streamed)
            if not result.returns_rows:
                raise InputError("--query takes a statement that gives rows, such as SELECT.")
            first = result.fetchmany(HEAD_ROWS)

        def blocks(places: Sequence[int]) -> Iterator[Block]:
            rows = first
            while rows:
                block = _block(rows, places, encoding)
                size = sum(sum(map(len, cells)) for cells in block.values())
                count = min(BATCH_CHARACTERS * len(rows) // (size + 1) + 1, BATCH_ROWS)
                yield block
                with explained(connection, database, "The query"):
                    rows = result.fetchmany(count)

        head = [["" if isinstance(cell, _BINARY) else _text(cell)[:1000] for cell in row] for row in first]
        read = (lambda places: _set_aside(blocks(places))) if database.is_sqlite else blocks
        try:
            yield Table(f"the query on {database}", list(result.keys()), read, head)
        finally:
            with suppress(sa.exc.SQLAlchemyError):
                result.close()


def _set_aside(blocks: Iterator[Block]) -> Iterator[Block]:
    """An open query keeps every writer out of a SQLite file, this run included, so it is finished first."""
    with tempfile.TemporaryFile() as file:
        sizes = [file.write(marshal.dumps(block)) for block in blocks]
        file.seek(0)
        for size in sizes:
            yield marshal.loads(file.read(size))


def _block(rows: Sequence[Sequence[Any]], places: Sequence[int], encoding: str | None) -> Block:
    block = {PROBLEM: [""] * len(rows)}
    for place in places:
        block[place] = cells = [row[place] for row in rows]
        for at in [at for at, cell in enumerate(cells) if type(cell) is not str]:
            try:
                cells[at] = _text(cells[at], encoding)
            except Unreadable as error:
                cells[at], block[PROBLEM][at] = "", str(error)
    return block


def _text(cell: Any, encoding: str | None = None) -> str:
    """Spelled as the same value in a Parquet file is."""
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, _BINARY):
        return text_of(bytes(cell), encoding=encoding)
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float | Decimal):
        whole, point, fraction = format(Decimal(str(cell)), "f").partition(".")
        return f"{whole}{point}{fraction}" if fraction.strip("0") else whole
    if isinstance(cell, list):
        return "\n".join(_text(each, encoding) for each in cell)
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, dict) else str(cell)
