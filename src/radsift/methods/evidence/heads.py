"""The two views: from sums of weights to each report's logits, and the gradients back."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from radsift.core.arrays import Floats, Ints, compiled
from radsift.core.task import Task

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
    logits, odds = layout.empty_logits(len(sizes)), np.exp(finder_scores(sums, bias, finders.stop))
    logits[:, layout.finder_classes], found = noisy_or(odds, bounds)
    firing, deciding = fire_detectors(layout, sums, bounds, bias)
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


def noisy_or(odds: Floats, bounds: Ints) -> tuple[Floats, Floats]:
    """Each report's logit and probability. With p a sentence's probability, -ln(1 - p) adds up."""
    hazard = _add_hazards(np.log(1 + odds), bounds)
    found = -np.expm1(-hazard)
    return hazard + np.log(found), found


def softened(logits: Floats) -> Floats:
    """Ten sentences that say the same are not ten times the proof. This scale calibrates better."""
    return np.asarray(2 * np.arcsinh(logits / 2))


def fire_detectors(layout: Layout, sums: Floats, bounds: Ints, bias: Floats) -> tuple[Floats, Ints]:
    """How strongly each detector fires on each report, and at which sentence."""
    detectors = layout.detectors
    strongest, deciding = _max_by_report(sums, bounds, detectors.start, detectors.stop)
    return 1 / (1 + np.exp(-(strongest + bias[detectors]).clip(-_MAX_LOGIT, _MAX_LOGIT))), deciding


def scale_reports(
    layout: Layout, sums: Floats, bias: Floats
) -> tuple[Floats, Callable[[Floats], tuple[Floats, Floats]]]:
    """The linear view's logits, and a function from their gradient to those of `sums` and `bias`."""
    logits, length = layout.empty_logits(len(sums)), np.sqrt(sums[:, -1:] + 1)
    logits[:, layout.linear_classes] = linear_scores(sums, bias)

    def backward(gradient: Floats) -> tuple[Floats, Floats]:
        by_class = gradient[:, layout.linear_classes]
        return np.hstack([by_class / length, np.zeros_like(length)]), by_class.sum(axis=0)

    return logits, backward


@compiled
def finder_scores(sums: Floats, bias: Floats, count: int) -> Floats:
    scores = np.empty((len(sums), count), np.float32)
    for sentence in range(len(sums)):
        for finder in range(count):
            scores[sentence, finder] = min(sums[sentence, finder] + bias[finder], np.float32(_MAX_LOGIT))
    return scores


@compiled
def _add_hazards(hazards: Floats, bounds: Ints) -> Floats:
    totals = np.zeros((len(bounds) - 1, hazards.shape[1]), np.float32)
    for report in range(len(totals)):
        first, end = np.uint64(bounds[report]), np.uint64(bounds[report + 1])
        for finder in range(hazards.shape[1]):
            total, worst = np.float32(_TINY), np.float32(0)
            for sentence in range(first, end):
                total += hazards[sentence, finder]
            if end - first > _LONG_REPORT:
                for sentence in range(first, end):
                    worst = max(worst, hazards[sentence, finder])
                total = max(total * np.float32(_LONG_REPORT / (end - first)), worst)
            totals[report, finder] = total
    return totals


@compiled
def linear_scores(sums: Floats, bias: Floats) -> Floats:
    scores = np.empty((len(sums), len(bias)), np.float32)
    for report in range(len(sums)):
        length = np.sqrt(sums[report, -1] + np.float32(1))
        for column in range(len(bias)):
            scores[report, column] = sums[report, column] / length + bias[column]
    return scores


@compiled
def fade(scores: Floats, runs: Ints, usual_size: float) -> None:
    """In an unusually long report the reassuring words would drown a finding, so the linear view fades."""
    for report in range(len(scores)):
        share = min(usual_size / max(runs[report + 1] - runs[report], 1), 1)
        for column in range(scores.shape[1]):
            scores[report, column] *= share * share


@compiled
def put_columns(logits: Floats, columns: Ints, scores: Floats) -> None:
    """`logits[:, columns] = scores`, without the cost of numpy's indexing."""
    for row in range(len(scores)):
        for at in range(len(columns)):
            logits[row, np.uint64(columns[at])] = scores[row, at]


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
