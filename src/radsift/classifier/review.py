"""How confident an answer must be to pass without review.

Each promise bounds a share of wrong answers among those that pass, on held-out answers and with a margin
for chance. The thresholds start low, and each promise that is broken raises those of the answers that
break it.

A bound on the error of all answers holds only where the classes are as common as in training. So each large
class has its own, among the reports that truly are of it. Those hold however the classes are mixed, as on a
screening archive.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Flags, Floats, Ints, compiled
from radsift.core.doubts import Doubt
from radsift.core.health import clear_classes
from radsift.core.runs import run_numbers
from radsift.core.task import NO_LABEL, Target, Task

MAX_MISSED = 0.1
_NEVER, _TINY = 2.0, 1e-9
_FEWEST_EXAMPLES = round(1 / MAX_MISSED)
_LARGE_CLASS = 1 / 3
_BY_THRESHOLD = np.array([Doubt.UNSURE, Doubt.UNPROVEN], np.uint8)
# In units of `max_error`: the most doubt on any answer that passes, and the most error of one of several
# targets. They keep a good average from hiding a toss-up or a bad target.
_MOST_DOUBT, _WORST_TARGET = 10, 3
# How unlikely a target's misses must be, were its promise kept, to show that it is not.
_BY_CHANCE = 0.1
_MAX_ROUNDS = 5
# Jeffreys' prior, for a count of errors.
_PRIOR_ERRORS = 0.5


def decide(task: Task, probabilities: Floats, favour: Floats | None = None) -> tuple[Ints, Floats]:
    """Each target's most probable class, after weighing each by its `favour`, and its probability."""
    weighed = probabilities if favour is None else probabilities * favour
    return _most_probable(weighed, probabilities, np.array(task.bounds))


@compiled
def _most_probable(weighed: Floats, probabilities: Floats, bounds: Ints) -> tuple[Ints, Floats]:
    codes = np.empty((len(weighed), len(bounds) - 1), np.int32)
    confidence = np.empty(codes.shape, probabilities.dtype)
    for row in range(len(codes)):
        for target in range(len(bounds) - 1):
            best = bounds[target]
            for column in range(best + 1, bounds[target + 1]):
                best = column if weighed[row, column] > weighed[row, best] else best
            codes[row, target], confidence[row, target] = best - bounds[target], probabilities[row, best]
    return codes, confidence


def doubt_answers(task: Task, thresholds: Floats, codes: Ints, confidence: Floats) -> Ints:
    """Shape (reports, targets): the `Doubt` on each answer with less confidence than its class needs."""
    needed = thresholds[codes + task.bounds[:-1]]
    return np.asarray(_BY_THRESHOLD.take(needed > 1) * (confidence < needed))


class _Answers(NamedTuple):
    """A row for each held-out answer. Classes are columns of the probabilities."""

    given: Ints
    truth: Ints
    confidence: Floats
    report: Ints

    def take(self, rows: Flags | Ints) -> "_Answers":
        return _Answers(self.given[rows], self.truth[rows], self.confidence[rows], self.report[rows])


class _Promise(NamedTuple):
    """Of the unflagged answers whose true class `is_true`, at most `limit` are wrong.

    An answer whose chance of being wrong is `safe` keeps it by itself. `margin` adds standard errors to the
    number of wrong answers that are seen, and `caution` to the number that the confidences foretell.
    """

    is_true: Flags
    limit: float
    safe: float
    margin: float = 1
    caution: float = 0


def fit_thresholds(
    task: Task, probabilities: Floats, favour: Floats | None, truth: Ints, unfamiliar: Flags, max_error: float
) -> Floats:
    """The least confidence for an answer of each class, of all targets."""
    codes, confidence = decide(task, probabilities, favour)
    reports, targets = np.nonzero(truth != NO_LABEL)
    given, true = ((each + task.bounds[:-1])[reports, targets] for each in (codes, truth))
    # An unfamiliar report is flagged whatever its confidence.
    answers = _Answers(given, true, confidence[reports, targets] * ~unfamiliar[reports], reports)
    owners = run_numbers(np.array(task.bounds))
    sizes = np.bincount(true, minlength=len(owners))
    totals = np.bincount(owners, sizes)[owners]
    is_clear = np.concatenate(
        [np.isin(range(len(each.classes)), clear_classes(each)) for each in task.targets]
    )
    floor = max(1 - _MOST_DOUBT * max_error, _TINY)
    thresholds = np.where(totals * max_error < 1, _NEVER, floor)
    for is_missed, least in _least_for_misses(answers, owners, is_clear, floor):
        thresholds[is_missed] = np.maximum(thresholds[is_missed], least)
    answers = answers.take(np.argsort(-answers.confidence))
    ratios = _error_ratios(answers.take(answers.confidence > 0), len(owners))
    promises = list(_promises(owners, is_clear, sizes >= _LARGE_CLASS * totals, max_error))
    for _ in range(_MAX_ROUNDS):
        before = thresholds.copy()
        for promise in promises:
            # Only an answer of another class can be wrong about a class.
            is_rival = np.bincount(owners, promise.is_true)[owners] > promise.is_true
            passed = answers.take(answers.confidence >= thresholds[answers.given])
            needed = _least_for_errors(passed, probabilities, ratios, owners, is_rival, promise)
            thresholds[is_rival] = np.maximum(thresholds[is_rival], needed)
        if (thresholds == before).all():
            break
    return thresholds


def unkept_promises(task: Task, truth: Ints, thresholds: Floats, max_error: float) -> Iterator[str]:
    """A note for each target with too few examples."""
    for target, codes, columns in zip(task.targets, truth.T, task.columns, strict=True):
        sizes = np.bincount(codes[codes != NO_LABEL], minlength=len(target.classes))
        if thresholds[columns].min() > 1:
            yield (
                f"{target.name}: too few examples ({sizes.sum():,}), or too many confident errors, to "
                f"promise {max_error:.1%} wrong, so every answer will need review. "
                "Add labels, or raise --max-error."
            )
        if sizes.min() < _FEWEST_EXAMPLES:
            yield f"{target.name}: too few examples to promise anything about {_rare_classes(target, sizes)}."


def _rare_classes(target: Target, sizes: Ints) -> str:
    pairs = zip(target.classes, sizes, strict=True)
    return ", ".join(f"{label!r} ({size})" for label, size in pairs if size < _FEWEST_EXAMPLES)


def _promises(owners: Ints, is_clear: Flags, is_large: Flags, max_error: float) -> Iterator[_Promise]:
    if owners[-1]:
        limit = _WORST_TARGET * max_error
        yield from (_Promise(owners == target, limit, limit) for target in range(owners[-1] + 1))
    else:
        for own in np.flatnonzero(is_large & ~is_clear):
            # With a margin, one miss in 200 would flag all negatives, and leave false alarms to pass alone.
            yield _Promise(np.arange(len(owners)) == own, max_error, max_error, margin=not is_clear.any())
    # A false alarm is far more likely on a screening archive than the probabilities, made in training, say.
    yield _Promise(is_clear, max_error, max_error / 4, caution=1)
    yield _Promise(owners >= 0, max_error, max_error)


def _least_for_misses(
    answers: _Answers, owners: Ints, is_clear: Flags, floor: float
) -> Iterator[tuple[Flags, float]]:
    """Classes that say "nothing here", and the confidence at which they pass few enough positives."""
    from scipy.special import bdtrc

    is_positive = ~is_clear & np.isin(owners, owners[is_clear])
    answers = answers.take(is_positive[answers.truth])
    cleared = answers.confidence * (is_clear[answers.given] & (answers.confidence >= floor))

    def least(misses: Floats) -> float:
        # Counting the next positive as a miss makes the bound hold for new reports too.
        allowed = max(int(MAX_MISSED * (len(misses) + 1)) - 1, 0)
        return float(np.nextafter(np.sort(misses)[::-1][allowed], _NEVER))

    if len(cleared):
        yield is_clear, least(cleared)
    for disease in np.unique(answers.truth).tolist():
        misses = cleared[answers.truth == disease]
        # Among many targets, some rare finding will have lost one of its few positives by chance.
        if not owners[-1] or bdtrc(np.count_nonzero(misses) - 1, len(misses), MAX_MISSED) <= _BY_CHANCE:
            yield is_clear & (owners == owners[disease]), least(misses)


def _error_ratios(familiar: _Answers, classes: int) -> Floats:
    """For each class's answers, the share of the errors that their confidences foretell which do occur.

    The confidences are calibrated on all reports, and the unfamiliar ones take many of the errors with them.
    Hard reports, with their many errors foretold, measure this best.
    """
    seen = np.bincount(familiar.given, familiar.given != familiar.truth, classes)
    foretold = np.bincount(familiar.given, 1 - familiar.confidence, classes)
    return np.asarray(np.minimum((seen + _PRIOR_ERRORS) / (foretold + _PRIOR_ERRORS), 1))


def _least_for_errors(
    passed: _Answers, probabilities: Floats, ratios: Floats, owners: Ints, is_rival: Flags, promise: _Promise
) -> Floats | float:
    """The confidence that each `is_rival` class needs to keep a promise. `passed` has the surest first."""
    is_true, limit, safe, margin, caution = promise
    rivals = passed.take(is_rival[passed.given])
    is_counted = is_true[rivals.truth]
    is_wrong = is_counted & (rivals.given != rivals.truth)
    counted = np.cumsum(is_counted) + (is_true[passed.truth].sum() - is_counted.sum())
    seen = np.cumsum(is_wrong)
    # A few hundred answers may show no error by luck. The probabilities say how many there should have been.
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    shares = np.add.reduceat(probabilities * is_true, starts, axis=1)[rivals.report, owners[rivals.given]]
    expected = np.cumsum((shares - rivals.confidence * is_true[rivals.given]) * ratios[rivals.given]).clip(0)
    errors = np.maximum(seen + margin * np.sqrt(seen), expected + caution * np.sqrt(expected))
    is_kept = errors <= limit * counted
    if not len(is_kept) or is_kept[-1]:
        return 0.0
    can_cut = np.diff(rivals.confidence, append=-1) < 0
    least = float(rivals.confidence[is_kept & can_cut].min(initial=_NEVER))
    # Labels that are few, or picked for being hard, say little of the sure answers that fill an archive.
    # Those pass on their calibration, down to where the labels show it to be wrong.
    sure = 1 - safe / ratios
    is_sure = rivals.confidence >= sure[rivals.given]
    is_refuted = np.cumsum(is_sure & is_wrong) > limit * (counted - np.cumsum(is_counted & ~is_sure)) / 2
    if is_refuted[-1]:
        sure = np.maximum(sure, np.nextafter(rivals.confidence[is_refuted.argmax()], _NEVER))
    return np.asarray(np.minimum(least, sure[is_rival]))
