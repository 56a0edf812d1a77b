"""Tables for a terminal or a pipe. Nothing is cut off, and no name is read as markup."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from radsift.core.card import ModelCard
from radsift.evaluation.summaries import Comparison, Evaluation
from radsift.render import tables
from radsift.render.tables import Table, figure, interval

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_GAP = 2
_MATRIX_CLASSES = 6
_DISAGREEMENTS = 10


@dataclass(frozen=True)
class _Column:
    header: Text
    cells: list[Text]
    numeric: bool
    width: int


def print_evaluation(evaluation: Evaluation, console: Console) -> None:
    first = evaluation.targets[0]
    if len(evaluation.targets) > 1:
        details = tables.target_tables(evaluation)
    else:
        details = [tables.class_table(first), tables.confusion_table(first, _MATRIX_CLASSES)]
    errors = tables.disagreement_table(evaluation)
    errors = replace(errors, rows=errors.rows[:_DISAGREEMENTS])
    console.print(_plain(tables.scope(evaluation)))
    shown = [tables.overview(evaluation), *details, *tables.reader_tables(evaluation), errors]
    _print(shown, evaluation.notes, console)


def print_comparison(comparison: Comparison, console: Console) -> None:
    console.print(_plain(tables.scope(comparison.methods[0].evaluation)))
    _print(tables.comparison_tables(comparison), comparison.notes, console)


def print_card(card: ModelCard, console: Console) -> None:
    console.print(_plain(card.title, "bold"))
    facts = RichTable.grid(padding=(0, _GAP))
    facts.add_column(style="dim", overflow="fold")
    facts.add_column(overflow="fold")
    for name, value in card.facts.items():
        facts.add_row(_plain(name), _plain(figure(value)))
    console.print(facts)
    _print(tables.card_tables(card), card.notes, console)


def _print(shown: Iterable[Table], notes: Iterable[str], console: Console) -> None:
    for table in (table for table in shown if table.rows):
        console.print()
        console.print(_plain(table.title, "bold"))
        for place, columns in enumerate(_fitted(table, console.width)):
            if place:
                console.print()
            console.print(_drawn(columns))
        if table.caption:
            console.print(_plain(table.caption, "dim"))
    for place, note in enumerate(notes):
        console.print(Text("" if place else "\n") + _plain(f"Note: {note}"))


def _fitted(table: Table, width: int) -> Iterator[list[_Column]]:
    """The table in as many parts as the width needs, each starting with the first column."""
    for with_intervals in (table.columns, table.lead):
        columns = [_column(table, at, name in with_intervals, width) for at, name in enumerate(table.columns)]
        if _width(columns) <= width:
            break
    part = columns[:1]
    for column in columns[1:]:
        if len(part) > 1 and _width([*part, column]) > width:
            yield part
            part = columns[:1]
        part.append(column)
    if part is not columns and (spare := _width(part) - width) > 0:
        part[0] = replace(part[0], width=max(part[0].width - spare, 4))
    yield part


def _column(table: Table, place: int, with_intervals: bool, room: int) -> _Column:
    values = [row[place] for row in table.rows]
    intervals = [f" {interval(value)}".rstrip() if with_intervals else "" for value in values]
    pad = max(map(len, intervals))
    cells = [
        _plain(figure(value)) + Text(bounds.ljust(pad), "dim")
        for value, bounds in zip(values, intervals, strict=True)
    ]
    header, numeric = _plain(table.columns[place]), table.is_numeric(place)
    longest_word = max(map(cell_len, header.plain.split()), default=1)
    widest, cap = max(cell.cell_len for cell in cells), (room - _GAP) // 2
    width = max(widest if numeric else min(widest, cap), min(longest_word if place else header.cell_len, cap))
    return _Column(header, cells, numeric and not pad, width)


def _width(columns: list[_Column]) -> int:
    return sum(column.width + _GAP for column in columns) - _GAP


def _drawn(columns: list[_Column]) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, _GAP - 1, 0, 0))
    for column in columns:
        drawn.add_column(
            column.header, justify="right" if column.numeric else "left", width=column.width, overflow="fold"
        )
    for row in zip(*(column.cells for column in columns), strict=True):
        drawn.add_row(*row)
    return drawn


def _plain(text: str, style: str = "") -> Text:
    """An id or a label may hold control codes, which a terminal would obey."""
    return Text(_CONTROLS.sub(" ", text), style)
