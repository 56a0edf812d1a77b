"""Which candidates to blend, judged by their held-out scores.

A blend is measured by its log loss after calibration, which tells methods apart on far fewer reports than
accuracy does. One is measurably better than another when its loss is lower by 2% and by a standard error
of the paired difference, over clusters of reports. A new member must also lower the wrong answers.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from radsift.classifier.calibration import fit_calibration, probabilities
from radsift.classifier.review import decide
from radsift.classifier.training_set import TrainingSet
from radsift.core.arrays import Floats, Ints
from radsift.core.task import NO_LABEL

Members = tuple[int, ...]
"""Places in a list of candidates, which is ordered from the fastest to the slowest."""

_LEAST_LOSS_GAIN, _LEAST_ERROR_GAIN = 0.02, 0.05
# What fitting one more weight gains by chance, in nats.
_PRICE_OF_A_WEIGHT = 0.5
_TINY = 1e-12


class Merit(NamedTuple):
    """`losses` and `errors` have a sum for each cluster, over `answers` answers in all."""

    losses: Floats
    errors: Floats
    answers: int

    @property
    def loss(self) -> float:
        return float(self.losses.sum())

    @property
    def wrong(self) -> int:
        return int(self.errors.sum())

    @property
    def right(self) -> float:
        return 1 - self.wrong / max(self.answers, 1)

    def beats(self, other: "Merit") -> bool:
        return _is_lower(self.losses, other.losses, _LEAST_LOSS_GAIN)


def _is_lower(new: Floats, old: Floats, share: float) -> bool:
    """By more than this share, and than a standard error of the paired difference."""
    gains = old - new
    return bool(len(gains) and gains.sum() > max(share * old.sum(), gains.std() * np.sqrt(len(gains))))


class Judge:
    """Judges by these `rows` of the data, or all.

    `scores` has each candidate's, as (views, reports, classes). The first is the one to improve on.
    """

    def __init__(self, data: TrainingSet, scores: Sequence[Floats], rows: Ints | slice = slice(None)) -> None:
        self._task, self._codes = data.examples.task, data.examples.codes[rows]
        self._scores = [own[:, rows] for own in scores]
        self._clusters = np.unique(data.clusters[rows], return_inverse=True)[1]
        self.merit = cache(self._measure)

    def choose(self) -> Members:
        chosen: Members = (0,)
        while helpful := [each for each in self._wider(chosen) if self.improves(each, chosen)]:
            best = min(map(self.merit, helpful), key=lambda merit: merit.loss)
            chosen = next(each for each in helpful if not best.beats(self.merit(each)))
        for member in reversed(chosen):
            if rest := tuple(each for each in chosen if each != member):
                with_it, without = self.merit(chosen), self.merit(rest)
                # The fastest member costs next to nothing, so any gain keeps it.
                is_needed = with_it.beats(without) if member else with_it.loss < without.loss
                chosen = chosen if is_needed or not self.improves(rest, (0,)) else rest
        return chosen

    def improves(self, members: Members, on: Members) -> bool:
        """A slower model must give measurably more right answers, and not only better confidences."""
        new, old = self.merit(members), self.merit(on)
        return new.beats(old) and _is_lower(new.errors, old.errors, _LEAST_ERROR_GAIN)

    def _wider(self, members: Members) -> list[Members]:
        return [tuple(sorted((*members, each))) for each in range(len(self._scores)) if each not in members]

    def _measure(self, members: Members) -> Merit:
        task, codes, scores = self._task, self._codes, blend_scores(self._scores, members)
        chances = probabilities(task, fit_calibration(task, scores, codes).logits(scores))
        is_known = codes != NO_LABEL
        right = np.take_along_axis(chances, codes + task.bounds[:-1], axis=1)
        losses = np.bincount(self._clusters, -(np.log(right + _TINY) * is_known).sum(axis=1))
        price = _PRICE_OF_A_WEIGHT * len(scores) * len(task.targets) / max(len(losses), 1)
        wrong = (decide(task, chances)[0] != codes) & is_known
        return Merit(
            losses + price, np.bincount(self._clusters, wrong.sum(axis=1)).astype(float), int(is_known.sum())
        )


def blend_scores(scores: Sequence[Floats], members: Members) -> Floats:
    return np.concatenate([scores[member] for member in members])
