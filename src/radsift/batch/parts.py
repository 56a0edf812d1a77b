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

    def counts(self, is_resumed: bool) -> "Counts":
        labels = np.frombuffer(self.labels, np.int64)
        return Counts(self.reports, self.needing_review, self.problems, self.reports * is_resumed, labels)


@dataclass
class Counts:
    """`resumed` is how many of the reports an interrupted run had already done.

    `labels` counts how often each answer was given, in an order that is the job's own.
    """

    reports: int = 0
    needing_review: int = 0
    problems: int = 0
    resumed: int = 0
    labels: Ints = field(default_factory=lambda: np.zeros(0, np.int64), compare=False)

    def add(self, more: "Counts") -> None:
        self.reports += more.reports
        self.needing_review += more.needing_review
        self.problems += more.problems
        self.resumed += more.resumed
        self.labels = self.labels + more.labels if len(self.labels) else more.labels
