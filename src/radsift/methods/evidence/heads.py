"""From sums over each sentence to logits for each report, and the gradients back."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from radsift.core.arrays import Floats, Ints, compiled
from radsift.core.task import Task
from radsift.text.ngrams import sum_rows

_MAX_LOGIT = 30.0
_TINY = 1e-7


@dataclass(frozen=True)
class Layout:
    """The columns of the weight table: finders, detectors, the linear model, and last the squared idf.

    finder_classes:  for each two-class target, the score column of its positive class.
    many_classes:    the score columns of all other targets, which share the detectors.
    """

    finder_classes: Ints
    many_classes: Ints
    detector_count: int

    @classmethod
    def of(cls, task: Task, detectors: int) -> "Layout":
        finders: list[int] = []
        many: list[int] = []
        for target, columns in zip(task.targets, task.columns, strict=True):
            if target.positive is None:
                many += range(columns.start, columns.stop)
            else:
                finders.append(columns.start + target.positive)
        count = max(detectors, min(3 * len(many) // 2, 256)) if many else 0
        return cls(np.array(finders, dtype=np.int64), np.array(many, dtype=np.int64), count)

    @property
    def linear_classes(self) -> Ints:
        return np.concatenate([self.finder_classes, self.many_classes])

    @property
    def finders(self) -> slice:
        return slice(0, len(self.finder_classes))

    @property
    def detectors(self) -> slice:
        return slice(self.finders.stop, self.finders.stop + self.detector_count)

    @property
    def linear(self) -> slice:
        return slice(self.detectors.stop, self.detectors.stop + len(self.linear_classes))

    @property
    def class_count(self) -> int:
        return 2 * len(self.finder_classes) + len(self.many_classes)


def pool(
    layout: Layout, sums: Floats, bounds: Ints, bias: Floats, mixing: Floats, keep: Floats | float = 1.0
) -> tuple[Floats, Callable[[Floats], tuple[Floats, Floats, Floats]]]:
    """The two views' logits, and a function from their gradient to those of `sums`, `bias` and `mixing`.

    `mixing` is (detectors + 1, many classes), its last row a bias. `keep` is the detectors' dropout mask.
    """
    finders, detectors, linear = layout.finders, layout.detectors, layout.linear
    logits = np.zeros((2, len(bounds) - 1, layout.class_count), dtype=np.float32)
    every_sentence = np.arange(len(sums), dtype=np.int32)

    # Noisy-or: with p = sigmoid(score), -ln(1 - p) adds up over sentences.
    odds = np.exp(np.minimum(sums[:, finders] + bias[finders], _MAX_LOGIT))
    hazard = sum_rows(np.log(1 + odds), every_sentence, bounds) + _TINY
    found = -np.expm1(-hazard)
    logits[0][:, layout.finder_classes] = hazard + np.log(found)

    strongest, deciding = _max_by_report(sums, bounds, detectors.start, detectors.stop)
    firing = 1 / (1 + np.exp(-np.clip(strongest + bias[detectors], -_MAX_LOGIT, _MAX_LOGIT)))
    logits[0][:, layout.many_classes] = (firing * keep) @ mixing[:-1] + mixing[-1]

    totals = sum_rows(sums, every_sentence, bounds)
    length = np.sqrt(totals[:, -1:] + 1)
    logits[1][:, layout.linear_classes] = totals[:, linear] / length + bias[linear]

    def backward(gradient: Floats) -> tuple[Floats, Floats, Floats]:
        by_sum, by_bias = np.zeros_like(sums), np.zeros_like(bias)
        sizes = np.diff(bounds)
        by_hazard = gradient[0][:, layout.finder_classes] / found
        by_sum[:, finders] = np.repeat(by_hazard, sizes, axis=0) * odds / (1 + odds)
        by_class = gradient[0][:, layout.many_classes]
        by_strongest = by_class @ mixing[:-1].T * keep * firing * (1 - firing)
        by_sum[deciding, np.arange(detectors.start, detectors.stop)] = by_strongest
        by_bias[: linear.start] = by_sum[:, : linear.start].sum(axis=0)
        by_linear = gradient[1][:, layout.linear_classes]
        by_sum[:, linear], by_bias[linear] = (
            np.repeat(by_linear / length, sizes, axis=0),
            by_linear.sum(axis=0),
        )
        return by_sum, by_bias, np.vstack([(firing * keep).T @ by_class, by_class.sum(axis=0)])

    return logits, backward


@compiled
def _max_by_report(sums: Floats, bounds: Ints, start: int, stop: int) -> tuple[Floats, Ints]:
    strongest = np.full((len(bounds) - 1, stop - start), -_MAX_LOGIT, np.float32)
    deciding = np.empty(strongest.shape, np.int32)
    for report in range(len(strongest)):
        best, where = strongest[report], deciding[report]
        where[:] = bounds[report]
        for sentence in range(bounds[report], bounds[report + 1]):
            scores = sums[sentence, start:stop]
            for unit in range(len(best)):
                where[unit] = sentence if scores[unit] > best[unit] else where[unit]
                best[unit] = max(best[unit], scores[unit])
    return strongest, deciding
