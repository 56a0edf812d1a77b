"""Files that hold one report each: plain text, RTF, PDF, Word, HTML or CDA."""

from collections.abc import Iterable
from pathlib import Path

from radsift.core.errors import InputError
from radsift.formats import limits, problems
from radsift.formats.attachments import text_of
from radsift.formats.options import Notify
from radsift.formats.sources import Source
from radsift.formats.streams import open_bytes, plain_name
from radsift.formats.tables import Row, Table, table_of_rows


def text_table(sources: Iterable[Source], encoding: str | None, notify: Notify) -> Table:
    def row(source: Source) -> Row:
        try:
            return (
                source.name,
                text_of(read_record(source.path), plain_name(source.path).suffix, encoding, notify),
                "",
            )
        except problems.Unreadable as error:
            return source.name, "", str(error)

    return table_of_rows("the text files", ("id", "text"), map(row, sources))


def read_record(path: Path) -> bytes:
    try:
        with open_bytes(path) as stream:
            data = stream.read(1 << 16)  # Asking for the limit at once would allocate it.
            data += stream.read(limits.RECORD_BYTES) if len(data) == 1 << 16 else b""
    except InputError:
        raise problems.Unreadable(f"{problems.UNREADABLE}the file is damaged or cannot be opened") from None
    if len(data) > limits.RECORD_BYTES:
        raise problems.Unreadable(problems.TOO_LARGE)
    return data
