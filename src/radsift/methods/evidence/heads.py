"""The two views: from sums of weights to each report's logits, and the gradients back."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from radsift.core.arrays import Floats, Ints, compiled
from radsift.core.task import Task
from radsift.text.ngrams import sum_rows

_MAX_LOGIT = 30.0
_TINY = 1e-7
# Each of a list of findings is stated in a sentence. There the linear view costs time, and accuracy too.
_CHECKLIST_TARGETS = 4
# Past this many sentences, faint suspicions stop adding up to a finding.
_LONG_REPORT = 64


@dataclass(frozen=True)
class Layout:
    """The columns of the weight tables: finders, then detectors; and linear classes, then the squared idf.

    finder_classes:  for each two-class target, the score column of its positive class.
    many_classes:    the score columns of all other targets, which share the detectors.
    """

    finder_classes: Ints
    many_classes: Ints
    linear_classes: Ints
    detector_count: int

    @classmethod
    def of(cls, task: Task, detectors: int, turned: Collection[int] = ()) -> "Layout":
        """The finder of a `turned` target looks for its other class, as for 0 in a column named `normal`."""
        finders: list[int] = []
        many: list[int] = []
        for at, (target, columns) in enumerate(zip(task.targets, task.columns, strict=True)):
            if target.positive is None:
                many += range(columns.start, columns.stop)
            else:
                finders.append(columns.start + (target.positive != (at in turned)))
        linear = many if len(finders) >= _CHECKLIST_TARGETS else finders + many
        finder_classes, many_classes, linear_classes = (
            np.array(each, int) for each in (finders, many, linear)
        )
        count = max(detectors, min(3 * len(many) // 2, 256)) if many else 0
        return cls(finder_classes, many_classes, linear_classes, count)

    @property
    def finders(self) -> slice:
        return slice(0, len(self.finder_classes))

    @property
    def detectors(self) -> slice:
        return slice(self.finders.stop, self.finders.stop + self.detector_count)

    def empty_logits(self, reports: int) -> Floats:
        return np.zeros((reports, 2 * len(self.finder_classes) + len(self.many_classes)), dtype=np.float32)


def pool_sentences(
    layout: Layout, sums: Floats, bounds: Ints, bias: Floats, mixing: Floats, keep: Floats | float = 1.0
) -> tuple[Floats, Callable[[Floats], tuple[Floats, Floats, Floats]]]:
    """The logits, and a function from their gradient to those of `sums`, `bias` and `mixing`.

    `mixing` is (detectors + 1, many classes), its last row a bias. `keep` is the detectors' dropout mask.
    """
    finders, detectors, sizes = layout.finders, layout.detectors, np.diff(bounds)
    logits = layout.empty_logits(len(sizes))

    # Noisy-or: with p = sigmoid(score), -ln(1 - p) adds up over sentences.
    odds = sums[:, finders] + bias[finders]
    np.exp(np.minimum(odds, _MAX_LOGIT, out=odds), out=odds)
    hazards = np.log(1 + odds)
    hazard = sum_rows(hazards, np.arange(len(sums), dtype=np.int32), bounds) + _TINY
    for report in np.flatnonzero(sizes > _LONG_REPORT):
        worst = hazards[bounds[report] : bounds[report + 1]].max(axis=0)
        hazard[report] = np.maximum(hazard[report] * _LONG_REPORT / sizes[report], worst)
    found = -np.expm1(-hazard)
    logits[:, layout.finder_classes] = hazard + np.log(found)

    strongest, deciding = _max_by_report(sums, bounds, detectors.start, detectors.stop)
    firing = 1 / (1 + np.exp(-np.clip(strongest + bias[detectors], -_MAX_LOGIT, _MAX_LOGIT)))
    logits[:, layout.many_classes] = (firing * keep) @ mixing[:-1] + mixing[-1]

    def backward(gradient: Floats) -> tuple[Floats, Floats, Floats]:
        by_sum, by_class = np.zeros_like(sums), gradient[:, layout.many_classes]
        by_sum[:, finders] = (
            np.repeat(gradient[:, layout.finder_classes] / found, sizes, axis=0) * odds / (1 + odds)
        )
        by_strongest = by_class @ mixing[:-1].T * keep * firing * (1 - firing)
        by_sum[deciding, np.arange(detectors.start, detectors.stop)] = by_strongest
        return by_sum, by_sum.sum(axis=0), np.vstack([(firing * keep).T @ by_class, by_class.sum(axis=0)])

    return logits, backward


def scale_reports(
    layout: Layout, sums: Floats, bias: Floats
) -> tuple[Floats, Callable[[Floats], tuple[Floats, Floats]]]:
    """The linear view's logits, and a function from their gradient to those of `sums` and `bias`."""
    logits, length = layout.empty_logits(len(sums)), np.sqrt(sums[:, -1:] + 1)
    logits[:, layout.linear_classes] = sums[:, :-1] / length + bias

    def backward(gradient: Floats) -> tuple[Floats, Floats]:
        by_class = gradient[:, layout.linear_classes]
        return np.hstack([by_class / length, np.zeros_like(length)]), by_class.sum(axis=0)

    return logits, backward


@compiled
def add_rows(sums: Floats, table: Floats, ids: Ints, sentences: Ints) -> None:
    """Add row `ids[i]` of the table to the sums of `sentences[i]`."""
    for at in range(len(ids)):
        for column in range(sums.shape[1]):
            sums[sentences[at], column] += table[ids[at], column]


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
