"""Tables for a terminal or a pipe. Nothing is cut off, and no name is read as markup."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from string import ascii_letters

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from radsift.core.card import ModelCard
from radsift.evaluation.summaries import Comparison, Evaluation
from radsift.render import tables
from radsift.render.cells import Table, figure, interval

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BRIEF = {
    "Sensitivity": "Sens.",
    "Specificity": "Spec.",
    "Precision": "Prec.",
    "Calibration error": "Calib. error",
}
_GAP = 2
_WRAP_FROM = 18
_MATRIX_CLASSES = 6
_DISAGREEMENTS = 10
_PLOT_COLUMNS, _PLOT_LINES = 60, 16


@dataclass(frozen=True)
class _Column:
    header: Text
    cells: list[Text]
    right: bool
    narrowest: int
    widest: int


def print_evaluation(evaluation: Evaluation, console: Console) -> None:
    first = evaluation.targets[0]
    if len(evaluation.targets) > 1:
        details = [*tables.radnlp_tables(evaluation), *tables.target_tables(evaluation)]
    else:
        details = [tables.class_table(first), tables.confusion_table(first, _MATRIX_CLASSES)]
    errors = tables.disagreement_table(evaluation, _DISAGREEMENTS)
    console.print(_plain(tables.scope(evaluation)))
    shown = [*tables.overviews(evaluation), *details, *tables.reader_tables(evaluation), errors]
    print_tables(shown, evaluation.notes, console)


def print_comparison(comparison: Comparison, console: Console) -> None:
    console.print(_plain(tables.scope(comparison.methods[0].evaluation)))
    print_tables(tables.comparison_tables(comparison), comparison.notes, console)


def print_card(card: ModelCard, console: Console) -> None:
    console.print(_plain(card.title, "bold"))
    facts = RichTable.grid(padding=(0, _GAP))
    facts.add_column(style="dim", overflow="fold")
    facts.add_column(overflow="fold")
    for name, value in card.facts.items():
        facts.add_row(_plain(name), _plain(figure(value)))
    console.print(facts)
    print_tables(tables.card_tables(card), card.notes, console)


def print_tables(shown: Iterable[Table], notes: Sequence[str], console: Console) -> None:
    for table in (table for table in shown if table.rows):
        console.print()
        console.print(_plain(table.title, "bold"))
        if table.chart == "scatter":
            console.print(_scattered(table, min(console.width, _PLOT_COLUMNS)))
            continue
        for place, columns in enumerate(_fitted(table, console.width)):
            if place:
                console.print()
            console.print(_drawn(columns, console.width))
        if table.caption:
            console.print(_plain(table.caption, "dim"))
    if notes:
        console.print()
    for note in notes:
        console.print(_plain(f"Note: {note}"), soft_wrap=True)


def _scattered(table: Table, width: int) -> Text:
    """Each point as its group's letter, and a legend."""
    groups = dict(zip(ascii_letters, table.points().items(), strict=False))
    lines = [[" "] * width for _ in range(_PLOT_LINES)]
    xs, ys = zip(*(point for _, points in groups.values() for point in points), strict=True)
    left, across, top, down = min(xs), max(xs) - min(xs) or 1, max(ys), max(ys) - min(ys) or 1
    for letter, (_, points) in groups.items():
        for x, y in points:
            line = lines[round((top - y) / down * (_PLOT_LINES - 1))]
            line[round((x - left) / across * (width - 1))] = letter
    legend = ", ".join(f"{letter}: {name}" for letter, (name, _) in groups.items())
    return Text("".join("".join(line).rstrip() + "\n" for line in lines)) + _plain(legend, "dim")


def _fitted(table: Table, room: int) -> Iterator[list[_Column]]:
    """The table in as many parts as the room needs, each starting with the first column."""
    columns = [_column(table, at, room, brief=False) for at in range(len(table.columns))]
    if sum(column.widest + _GAP for column in columns) - _GAP > room:
        columns = [_column(table, at, room, brief=True) for at in range(len(table.columns))]
    part = columns[:1]
    for column in columns[1:]:
        if len(part) > 1 and _spare([*part, column], room) < 0:
            yield part
            part = columns[:1]
        part.append(column)
    yield part


def _column(table: Table, place: int, room: int, brief: bool) -> _Column:
    name, values = table.columns[place], [row[place] for row in table.rows]
    intervals = ["" if brief and name not in table.lead else interval(value) for value in values]
    pad = max(map(len, intervals))
    cells = [
        _plain(figure(value)) + Text(f" {bounds:{pad}}" if pad else "", "dim")
        for value, bounds in zip(values, intervals, strict=True)
    ]
    header, numeric = _plain(_BRIEF.get(name, name) if brief else name), table.is_numeric(place)
    widest = max(cell.cell_len for cell in cells)
    # Names wrap between words, and within a word only if it would take half the line.
    words = [word for cell in (header, *cells) for word in cell.plain.split()]
    longest_word = min(max(map(cell_len, words), default=1), (room - _GAP) // 2)
    narrowest = max(longest_word, widest if numeric else min(widest, _WRAP_FROM))
    return _Column(header, cells, numeric and not pad, narrowest, max(narrowest, widest))


def _spare(columns: list[_Column], room: int) -> int:
    return room + _GAP - sum(column.narrowest + _GAP for column in columns)


def _drawn(columns: list[_Column], room: int) -> RichTable:
    widths = [column.narrowest for column in columns]
    spare = max(_spare(columns, room), 0)
    for wishes in ([each.widest for each in columns], [each.header.cell_len for each in columns]):
        for place, wish in enumerate(wishes):
            more = min(max(wish - widths[place], 0), spare)
            widths[place], spare = widths[place] + more, spare - more
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, _GAP - 1, 0, 0))
    for column, width in zip(columns, widths, strict=True):
        drawn.add_column(
            column.header, justify="right" if column.right else "left", width=width, overflow="fold"
        )
    for row in zip(*(column.cells for column in columns), strict=True):
        drawn.add_row(*row)
    return drawn


def _plain(text: str, style: str = "") -> Text:
    """An id or a label may hold control codes, which a terminal would obey."""
    return Text(_CONTROLS.sub(" ", text), style)
