"""The rows that a classifier reads, dense or sparse."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from radsift.core.arrays import Floats, Ints, compiled
from radsift.core.runs import expand_runs

Matrix = Any
"""A dense array or a scipy CSR array."""

_BLOCK_CELLS = 1 << 22


class Features(NamedTuple):
    """A row per report; or, with `bounds`, dense rows for the sentences `bounds[r] : bounds[r + 1]`."""

    rows: Matrix
    bounds: Ints | None = None

    def by_report(self) -> Matrix:
        """A report's vector is the maximum of its sentences'."""
        if self.bounds is None:
            return self.rows
        return max_rows(self.rows, np.arange(len(self.rows)), self.bounds)

    def take(self, reports: Ints) -> "Features":
        if self.bounds is None:
            return Features(self.rows[reports])
        sentences, bounds = expand_runs(self.bounds, reports)
        return Features(self.rows[sentences], bounds)


def dense(matrix: Matrix) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else np.asarray(matrix.toarray())


def in_blocks(features: Matrix, width: int, score: Callable[[Matrix], Floats]) -> Floats:
    """Score few enough rows at once that `width` working values for each fit in little memory."""
    size = max(1, _BLOCK_CELLS // max(width, 1))
    return np.concatenate([score(features[at : at + size]) for at in range(0, features.shape[0] or 1, size)])


@compiled
def max_rows(table: Floats, ids: Ints, bounds: Ints) -> Floats:
    """For each run of `ids`, the maximum of those rows of `table`; zeros for an empty run."""
    tops = np.zeros((len(bounds) - 1, table.shape[1]), np.float32)
    for run in range(len(tops)):
        top = tops[run]
        for entry in range(bounds[run], bounds[run + 1]):
            row, is_first = table[ids[entry]], entry == bounds[run]
            for column in range(len(top)):
                top[column] = row[column] if is_first or row[column] > top[column] else top[column]
    return tops
