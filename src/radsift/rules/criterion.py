"""Selecting lesions by their side, change and size."""

from dataclasses import dataclass, replace
from math import inf
from typing import Self

import numpy as np

from radsift.core.arrays import Flags
from radsift.core.errors import InputError
from radsift.core.findings import VALUES, Findings
from radsift.core.task import NO_LABEL
from radsift.rules.names import Names, as_tuple, checked_names

_SIDES = ("left", "right")
# What has resolved is absent, and so no lesion.
_CHANGES = tuple(change for change in VALUES["change"] if change != "resolved")


@dataclass(frozen=True)
class Criterion:
    """Conditions that must all hold of one lesion. With none, it is false."""

    side: str | None = None
    changes: tuple[str, ...] = ()
    over_mm: float | None = None

    @classmethod
    def of(cls, side: str | None, change: Names | None, over_mm: float | None) -> Self:
        """From what a user typed. A blank, as from an unset variable, must not pass for no condition."""
        sides, changes = (
            checked_names(side, _SIDES, "side"),
            checked_names(change, _CHANGES, "change"),
        )
        if side is not None and len(sides) != 1:
            raise InputError("The side is left or right. For either, leave it out.")
        if as_tuple(change) and not changes:
            raise InputError(f"The change is blank. Choose from: {', '.join(_CHANGES)}.")
        if over_mm is not None and not 0 <= over_mm < inf:
            raise InputError("The size is a number of millimetres, from 0 up.")
        return cls(sides[0] if sides else None, tuple(sorted(changes)), over_mm)

    def __bool__(self) -> bool:
        return bool(str(self))

    def __str__(self) -> str:
        """Such as "left new or worse over 6mm"."""
        size = None if self.over_mm is None else f"over {self.over_mm:g}mm"
        return " ".join(filter(None, (self.side, " or ".join(self.changes), size)))

    def judge(self, found: Findings) -> tuple[Flags, Flags]:
        """For each row: whether it meets every condition, and whether the report leaves that open."""
        conditions = [(np.ones_like(found.needs_review), np.zeros_like(found.needs_review))]
        if self.side:
            is_bilateral = found.side == VALUES["side"].index("bilateral")
            # "Bilateral nodules up to 9 mm" does not say on which side the large one is.
            is_shared = is_bilateral & (bool(self.changes) or self.over_mm is not None)
            holds = (found.side == VALUES["side"].index(self.side)) | (is_bilateral & ~is_shared)
            conditions.append((holds, (found.side == NO_LABEL) | is_shared))
        if self.changes:
            codes = list(map(VALUES["change"].index, self.changes))
            conditions.append((np.isin(found.change, codes), found.change == NO_LABEL))
        if self.over_mm is not None:
            # In the sizes' own precision, or 6.3 mm might be over 6.3.
            limit = found.size_mm.dtype.type(self.over_mm)
            conditions.append((found.size_mm > limit, np.isnan(found.size_mm)))
        holds, is_unstated = np.stack(conditions, axis=1)
        meets = holds.all(axis=0)
        # A row in doubt may have the wrong side or size, and so rules nothing out.
        return meets, ~meets & ((holds | is_unstated).all(axis=0) | found.needs_review)

    def select(self, found: Findings) -> Findings:
        """The rows that meet it, and those that might, which then need review."""
        meets, is_open = self.judge(found)
        return replace(found, needs_review=found.needs_review | is_open).only(meets | is_open)
