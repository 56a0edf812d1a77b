"""Prevalence by prediction-powered inference (Angelopoulos et al. 2023), with its weight tuned as in PPI++.

With y the true labels of a random sample, f the model's answers for it, and F its answers for all,

    estimate = mean(y) + weight * (mean(F) - mean(f))

For yes-or-no answers the best weight is P(y | f) - P(y | not f), and the estimate is then each answer's share
of the archive times how often the sample finds the label there. The paper's normal interval is empty when the
sample has no error, as is usual for a rare label. So each of the two rates gets an exact interval, and
they are joined by recovering their variances (Zou and Donner 2008).
"""

from dataclasses import dataclass
from math import hypot, sqrt

from scipy.special import betaincinv

from radsift.core.arrays import Flags

_TAIL = 0.025


@dataclass(frozen=True)
class Prevalence:
    """A share with its 95% interval. The model gave the label to `count` of the `judged`.

    With a `sample` of 0 the share is that count's, and its interval allows for no error of the model's.
    """

    estimate: float
    low: float
    high: float
    count: int
    judged: int
    sample: int


def uncorrected(count: int, judged: int) -> Prevalence:
    return Prevalence(count / judged, *exact_interval(count, judged), count, judged, 0)


def corrected(answers: Flags, is_sampled: Flags, truth: Flags, cluster: float = 1.0) -> Prevalence:
    """This archive's share. `truth` counts where `is_sampled`, in groups of `cluster` that may be alike."""
    estimate = below = above = 0.0
    for answer in (False, True):
        is_own = answers == answer
        size, seen = int(is_own.sum()), int((is_own & is_sampled).sum())
        hits = int((is_own & is_sampled & truth).sum())
        # With none of them in the sample, the model is believed, but may be wholly wrong.
        rate = hits / seen if seen else float(answer)
        low, high = exact_interval(hits / cluster, seen / cluster)
        # What has been labelled is known.
        weight = size / len(answers) * sqrt(1 - seen / max(size, 1))
        estimate += size / len(answers) * rate
        below, above = hypot(below, weight * (rate - low)), hypot(above, weight * (high - rate))
    low, high = max(estimate - below, 0), min(estimate + above, 1)
    return Prevalence(estimate, low, high, int(answers.sum()), len(answers), int(is_sampled.sum()))


def exact_interval(hits: float, count: float) -> tuple[float, float]:
    """Clopper and Pearson's."""
    low = betaincinv(hits, count - hits + 1, _TAIL) if hits else 0
    return float(low), float(betaincinv(hits + 1, count - hits, 1 - _TAIL) if hits < count else 1)
