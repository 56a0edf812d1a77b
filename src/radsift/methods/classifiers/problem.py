"""What the classifiers learn from."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from radsift.core.arrays import Floats, Ints, compiled
from radsift.core.task import NO_LABEL, Task

Matrix = Any
"""A dense array or a scipy CSR array."""

_UNSEEN_CLASS_LOGIT = -10.0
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


class Lesson(NamedTuple):
    """One target's labelled `rows`, their labels as columns of the scores, and the columns that occur."""

    rows: Ints
    labels: Ints
    columns: Ints


class Problem(NamedTuple):
    features: Matrix
    task: Task
    codes: Ints
    c: float
    seed: int

    @property
    def classes(self) -> int:
        return self.task.bounds[-1]

    def lessons(self) -> Iterator[Lesson]:
        """The targets that have something to learn."""
        return filter(self._can_learn, self._targets())

    def bias(self) -> Floats:
        """Rules out the classes that never occur, and gives a target with nothing to learn its shares."""
        bias = np.full(self.classes, _UNSEEN_CLASS_LOGIT, dtype=np.float32)
        for lesson in self._targets():
            shares = np.bincount(lesson.labels)[lesson.columns] / len(lesson.rows)
            bias[lesson.columns] = 0 if self._can_learn(lesson) else np.log(shares)
        return bias

    def _can_learn(self, lesson: Lesson) -> bool:
        return len(lesson.columns) > 1 and self.features.shape[1] > 0

    def _targets(self) -> Iterator[Lesson]:
        for codes, columns in zip(self.codes.T, self.task.columns, strict=True):
            rows = np.flatnonzero(codes != NO_LABEL)
            yield Lesson(rows, codes[rows] + columns.start, np.unique(codes[rows]) + columns.start)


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
