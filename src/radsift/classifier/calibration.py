"""From a method's logits to probabilities that mean what they say.

For each target, logit = sum over views of weight * view's logit + a bias for each class. The few parameters
are fitted on out-of-fold scores, and pulled towards the first view as it is, so that little data does
no harm.
"""

from dataclasses import dataclass

import numpy as np

from radsift.core.arrays import Floats, Ints, compiled
from radsift.core.task import NO_LABEL, Task

_WEIGHT_PULL, _BIAS_PULL = 5.0, 10.0
# A class is rare when the largest has this many times its reports.
_COMMON_RATIO, _MOST_FAVOUR = 3, 3


@dataclass(frozen=True, eq=False)
class Calibration:
    """`weights` is (views, classes of all targets); `bias` has a value for each class.

    `favour` weighs each class's probability in choosing the answer. It is None where all count alike.
    """

    weights: Floats
    bias: Floats
    favour: Floats | None = None

    def logits(self, scores: Floats) -> Floats:
        return _blend(np.ascontiguousarray(scores, np.float32), self.weights, self.bias)


def fit_calibration(task: Task, scores: Floats, codes: Ints) -> Calibration:
    weights, bias = (
        np.empty((len(scores), task.bounds[-1]), np.float32),
        np.empty(task.bounds[-1], np.float32),
    )
    for truth, columns in zip(codes.T, task.columns, strict=True):
        known = truth != NO_LABEL
        view_weights, bias[columns] = _fit_target(scores[:, known, columns].astype(np.float64), truth[known])
        weights[:, columns] = view_weights[:, np.newaxis]
    return Calibration(weights, bias, _favour(task, codes))


def _favour(task: Task, codes: Ints) -> Floats | None:
    """Among many classes, a rare one is seldom the most probable, and so would almost never be the answer."""
    favour = np.ones(task.bounds[-1], np.float32)
    for target, truth, columns in zip(task.targets, codes.T, task.columns, strict=True):
        if target.positive is None:
            sizes = np.bincount(truth[truth != NO_LABEL], minlength=len(target.classes))
            favour[columns] = np.sqrt(sizes.max() / np.maximum(sizes, 1) / _COMMON_RATIO).clip(
                1, _MOST_FAVOUR
            )
    return favour if favour.max() > 1 else None


def _fit_target(scores: Floats, truth: Ints) -> tuple[Floats, Floats]:
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    views, reports, classes = scores.shape
    prior = np.r_[np.eye(views)[0], np.zeros(classes)]
    pull = np.r_[np.full(views, _WEIGHT_PULL), np.full(classes, _BIAS_PULL)]
    one_hot = np.eye(classes)[truth]

    def loss(values: Floats) -> tuple[float, Floats]:
        log_chance = log_softmax(np.einsum("v,vrc->rc", values[:views], scores) + values[views:], axis=1)
        error, offset = np.exp(log_chance) - one_hot, values - prior
        # A method's scale may be far too timid, as an SVM's is, so above 1 the pull is on the logarithm.
        stretch = max(values[0], 1)
        offset[0] = min(offset[0], 0) + np.log(stretch)
        slope = np.r_[np.einsum("vrc,rc->v", scores, error), error.sum(axis=0)]
        slope += pull * offset / np.r_[stretch, np.ones(len(pull) - 1)]
        return pull @ offset**2 / 2 - log_chance[np.arange(reports), truth].sum(), slope

    # A view may lose its say, but is never turned upside down.
    limits = [(0.01, None)] * views + [(None, None)] * classes
    values = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=limits).x
    return values[:views], values[views:]


def probabilities(task: Task, logits: Floats) -> Floats:
    """A softmax over each target's columns."""
    return _softmax(logits, np.array(task.bounds))


@compiled
def _blend(scores: Floats, weights: Floats, bias: Floats) -> Floats:
    logits = np.empty(scores.shape[1:], np.float32)
    for row in range(len(logits)):
        for column in range(len(bias)):
            logits[row, column] = bias[column] + scores[0, row, column] * weights[0, column]
        for view in range(1, len(scores)):
            for column in range(len(bias)):
                logits[row, column] += scores[view, row, column] * weights[view, column]
    return logits


@compiled
def _softmax(logits: Floats, bounds: Ints) -> Floats:
    chances = np.empty(logits.shape, np.float64)
    for row in range(len(logits)):
        for target in range(len(bounds) - 1):
            top, total = -np.inf, 0.0
            for column in range(bounds[target], bounds[target + 1]):
                top = max(top, logits[row, column])
            for column in range(bounds[target], bounds[target + 1]):
                chances[row, column] = (
                    1.0 if logits[row, column] == top else np.exp(logits[row, column] - top)
                )
                total += chances[row, column]
            for column in range(bounds[target], bounds[target + 1]):
                chances[row, column] /= total
    return chances
