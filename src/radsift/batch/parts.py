"""What a run has done so far: a batch's rows, and the counts of all."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Ints


class Part(NamedTuple):
    """A batch's rows as the output's writer encodes them, and what the run counts of them.

    All is plain values, fit to send and to save. `labels` is the bytes of a `Counts.labels`.
    """

    rows: bytes
    reports: int
    needing_review: int
    problems: int
    labels: bytes


@dataclass
class Counts:
    """`resumed` is how many of the reports an interrupted run had already labelled.

    `labels` counts the reports given each class of each target, laid out by `Task.columns`.
    """

    reports: int = 0
    needing_review: int = 0
    problems: int = 0
    resumed: int = 0
    labels: Ints = field(default_factory=lambda: np.zeros(0, np.int64), compare=False)

    def add(self, part: Part, is_resumed: bool) -> None:
        self.reports += part.reports
        self.needing_review += part.needing_review
        self.problems += part.problems
        self.resumed += part.reports * is_resumed
        self.labels += np.frombuffer(part.labels, np.int64)
