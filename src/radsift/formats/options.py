"""What a caller may ask of the readers."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Notify = Callable[[str], None]


def ignore(note: str) -> None:
    """The `Notify` of a caller that wants no notes."""


@dataclass(frozen=True)
class ReadOptions:
    """Column names match whatever their case and spacing, and come back as they were asked for.

    text:              the column of the report, or several, which become its sections.
    id:                the column that names each report.
    columns:           other columns wanted. A missing one is an error.
    optional_columns:  other columns wanted if the first input or a label file has them.
    labels:            tables, joined by id, that fill and correct wanted columns in order.
    must_agree:        refuse inputs that hold the same report with different values in `columns`.
    from_label_files:  take the optional columns from `labels` alone, and never from the inputs.
    encoding:          of text files without a byte-order mark. By default it is detected.
    sheet:             of a workbook. By default, the only one that holds reports.
    line:              the column that numbers the rows of a report that is split over several.
    joiner:            what goes between those rows. A typed backslash and n is a line break.
    query:             the SQL that gives the reports of each input that is a database.
    """

    text: tuple[str, ...] = ()
    id: str | None = None
    columns: tuple[str, ...] = ()
    optional_columns: tuple[str, ...] = ()
    labels: tuple[Path, ...] = ()
    must_agree: bool = False
    from_label_files: bool = False
    encoding: str | None = None
    sheet: str | None = None
    line: str | None = None
    joiner: str = "\n"
    query: str | None = None

    @property
    def wanted(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.columns, *self.optional_columns)))
