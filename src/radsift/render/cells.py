"""A table to show, and how its cells are written."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from radsift.core.card import Cell
from radsift.evaluation.summaries import Estimate

Value = Cell | Estimate
UNDEFINED = "-"
EXACT = "*"


@dataclass(frozen=True)
class Table:
    """The first column names the rows. Where room is short, only the `lead` columns keep their intervals."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Value]]
    lead: Sequence[str] = ()
    caption: str = ""
    chart: str | None = None

    def is_numeric(self, column: int) -> bool:
        return not any(isinstance(row[column], str | bool) for row in self.rows)

    def parts(self, most: int) -> list["Table"]:
        """The table in even parts of at most this many columns after the first, which each part repeats."""
        places = np.arange(1, len(self.columns))
        return [
            replace(
                self,
                columns=[self.columns[at] for at in (0, *part)],
                rows=[[row[at] for at in (0, *part)] for row in self.rows],
            )
            for part in np.array_split(places, max(1, math.ceil(len(places) / most)))
        ]

    def points(self) -> dict[str, list[tuple[float, float]]]:
        """A scatter chart's points, by group."""
        groups: dict[str, list[tuple[float, float]]] = {}
        for group, x, y in self.rows:
            groups.setdefault(f"{self.columns[0]} {figure(group)}", []).append((number(x), number(y)))
        return groups


def figure(value: Value) -> str:
    value = value.value if isinstance(value, Estimate) else value
    if value is None or value != value:
        return UNDEFINED
    if isinstance(value, str | bool):
        return str(value)
    if not isinstance(value, float) and value % 1 == 0:
        return f"{int(value):,}"
    # A learning rate of 0.00002 is not 0.000.
    return f"{value:.1g}" if 0 < abs(value) < 0.0005 else f"{value:,.3f}"


def interval(value: Value) -> str:
    if not isinstance(value, Estimate) or value.low is None:
        return ""
    return f"[{value.low:.3f}, {value.high:.3f}]{EXACT if value.interval == 'exact' else ''}"


def number(value: Value) -> float:
    """The value to draw, or NaN."""
    value = value.value if isinstance(value, Estimate) else value
    return float(value) if isinstance(value, Real) else float("nan")
