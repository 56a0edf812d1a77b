"""What a model says about itself, apart from how it is shown."""

import math
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal

import numpy as np

Cell = str | bool | int | float | None


@dataclass(frozen=True)
class CardTable:
    """Rows under named columns.

    `chart="bar"` draws the last column as bars. `chart="line"` draws each later column against the first.
    `chart="scatter"` draws the rows as points: a group, then x and y.
    """

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    chart: Literal["bar", "line", "scatter"] | None = None


@dataclass(frozen=True)
class ModelCard:
    title: str
    facts: dict[str, str | int | float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    tables: tuple[CardTable, ...] = ()

    def joined(self, more: "ModelCard") -> "ModelCard":
        return ModelCard(
            self.title, self.facts | more.facts, self.notes + more.notes, self.tables + more.tables
        )

    def to_dict(self) -> dict[str, Any]:
        return dict(json_ready(self))


def json_ready(value: Any) -> Any:
    """Dataclasses as strict JSON values: NaN becomes None, and fields with `repr=False` are left out."""
    if is_dataclass(value):
        return {part.name: json_ready(getattr(value, part.name)) for part in fields(value) if part.repr}
    if isinstance(value, dict):
        return {key: json_ready(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [json_ready(part) for part in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
