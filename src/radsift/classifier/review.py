"""How confident an answer must be to pass without review.

Among the answers that pass, each target's error must be at most `max_error`, and at most a tenth of a
finding's positives may be missed. Both are measured on out-of-fold answers, with a margin for chance.
"""

from collections.abc import Iterator

import numpy as np

from radsift.core.arrays import Flags, Floats, Ints
from radsift.core.doubts import Doubt
from radsift.core.labels import healthy_class
from radsift.core.task import NO_LABEL, Target, Task

MAX_MISSED = 0.1
_NEVER = 2.0
# How sure the bound on the error is. With several targets, the flags of the others add a margin of their own.
_SURENESS, _SURENESS_AMONG_SEVERAL = 0.9, 0.5
_FEWEST_EXAMPLES = round(1 / MAX_MISSED)
_MAX_ROUNDS = 5


def decide(task: Task, probabilities: Floats) -> tuple[Ints, Floats]:
    """Each target's most probable class, and its probability."""
    codes = np.column_stack([probabilities[:, columns].argmax(axis=1) for columns in task.columns])
    return codes.astype(np.int32), np.take_along_axis(probabilities, codes + task.bounds[:-1], axis=1)


def is_doubtful(task: Task, thresholds: Floats, codes: Ints, confidence: Floats) -> Flags:
    """Shape (reports, targets): whether an answer has less confidence than its class needs."""
    return np.asarray(confidence < thresholds[codes + task.bounds[:-1]])


def doubt_answers(task: Task, thresholds: Floats, codes: Ints, confidence: Floats) -> Ints:
    """Shape (reports, targets): the `Doubt` on each answer with less confidence than its class needs."""
    doubts = np.where(thresholds > 1, Doubt.UNPROVEN, Doubt.UNSURE).astype(np.uint8)
    classes = codes + task.bounds[:-1]
    return np.asarray(doubts[classes] * (confidence < thresholds[classes]))


def fit_thresholds(
    task: Task, probabilities: Floats, truth: Ints, unfamiliar: Flags, max_error: float
) -> Floats:
    """The least confidence for an answer of each class, of all targets."""
    answers, confidence = decide(task, probabilities)
    thresholds = np.zeros(task.bounds[-1])
    for at, (target, columns) in enumerate(zip(task.targets, task.columns, strict=True)):
        if (healthy := healthy_class(target)) is not None:
            cleared = np.where((answers[:, at] == healthy) & ~unfamiliar, confidence[:, at], 0)
            thresholds[columns][healthy] = _least_for_misses(cleared, truth[:, at], healthy)
    for attempt in range(_MAX_ROUNDS):
        # First each target alone, with a margin. Then among the reports that no target flags.
        before, flagged = thresholds.copy(), is_doubtful(task, thresholds, answers, confidence).any(axis=1)
        for at, columns in enumerate(task.columns):
            passes = ~flagged if attempt else confidence[:, at] >= thresholds[columns][answers[:, at]]
            rows = passes & ~unfamiliar & (truth[:, at] != NO_LABEL)
            wrong = answers[rows, at] != truth[rows, at]
            if not attempt or wrong.sum() > max_error * len(wrong):
                least = _least_for_errors(
                    confidence[rows, at], wrong, max_error, None if attempt else _sureness(task)
                )
                thresholds[columns] = np.maximum(thresholds[columns], least)
        if (thresholds == before).all():
            break
    return thresholds


def unkept_promises(task: Task, truth: Ints, thresholds: Floats, max_error: float) -> Iterator[str]:
    """A note for each target with too few examples."""
    for target, codes, columns in zip(task.targets, truth.T, task.columns, strict=True):
        sizes = np.bincount(codes[codes != NO_LABEL], minlength=len(target.classes))
        if thresholds[columns].min() == _NEVER:
            yield (
                f"{target.name}: too few examples ({sizes.sum():,}), or too many confident errors, to "
                f"promise {max_error:.1%} wrong, so every report will need review. "
                "Add labels, or raise --max-error."
            )
        if sizes.min() < _FEWEST_EXAMPLES:
            yield f"{target.name}: too few examples to promise anything about {_rare_classes(target, sizes)}."


def _sureness(task: Task) -> float:
    return _SURENESS if len(task.targets) == 1 else _SURENESS_AMONG_SEVERAL


def _rare_classes(target: Target, sizes: Ints) -> str:
    pairs = zip(target.classes, sizes, strict=True)
    return ", ".join(f"{label!r} ({size})" for label, size in pairs if size < _FEWEST_EXAMPLES)


def _least_for_misses(cleared: Floats, truth: Ints, healthy: int) -> float:
    """`cleared` is the confidence with which a report was called healthy, or 0."""
    least = 0.0
    for disease in set(truth.tolist()) - {healthy, NO_LABEL}:
        misses = np.sort(cleared[truth == disease])[::-1]
        # Counting the next positive as a miss makes the bound hold for new reports too.
        allowed = max(int(MAX_MISSED * (len(misses) + 1)) - 1, 0)
        least = max(least, float(np.nextafter(misses[allowed], _NEVER)))
    return least


def _least_for_errors(confidence: Floats, wrong: Flags, max_error: float, sureness: float | None) -> float:
    from scipy.special import betainc

    order = np.argsort(-confidence)
    ranked, errors, passed = confidence[order], np.cumsum(wrong[order]), np.arange(1, len(order) + 1)
    # Whether the Clopper-Pearson upper bound, or else the plain rate, is within the limit.
    is_within = errors <= max_error * passed
    if sureness:
        is_within[is_within] = (
            betainc(errors[is_within] + 1, (passed - errors)[is_within], max_error) >= sureness
        )
    can_cut = np.diff(ranked, append=-1) < 0
    return float(ranked[can_cut & is_within].min(initial=_NEVER))
