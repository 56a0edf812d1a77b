"""Files that hold one report each, as plain text."""

from collections.abc import Iterable

from radsift.formats.options import Notify
from radsift.formats.problems import Unreadable
from radsift.formats.sources import Source
from radsift.formats.streams import decode, read_record
from radsift.formats.tables import Row, Table, table_of_rows


def text_table(sources: Iterable[Source], encoding: str | None, notify: Notify) -> Table:
    def row(source: Source) -> Row:
        try:
            text = decode(read_record(source.path), encoding, notify)
        except Unreadable as error:
            return source.name, "", str(error)
        return source.name, unify_line_ends(text), None

    return table_of_rows("the text files", ("id", "text"), map(row, sources))


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
