"""What the classifiers learn from: a lesson for each target."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Floats, Ints
from radsift.core.task import NO_LABEL, Task
from radsift.methods.classifiers.features import Matrix

_UNSEEN_CLASS_LOGIT = -10.0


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
