"""The KB-MWE paper's network: four dense layers, z' = ReLU(W z + b), with dropout 0.2.

The last layer gives a softmax for each target, which for two classes is the paper's sigmoid. When the rows
are sentences, the first layer reads each alone and the rest read its maximum over the report.
"""

from functools import cache
from itertools import pairwise
from threading import Lock

import numpy as np
from threadpoolctl import ThreadpoolController, threadpool_limits

from radsift.core.arrays import Arrays, Floats, Ints, compiled
from radsift.core.task import NO_LABEL
from radsift.methods.base import Examples
from radsift.methods.classifiers.features import Features, Matrix
from radsift.methods.optimiser import Adam
from radsift.methods.validation import set_aside

_HIDDEN = (256, 128, 64)
_DROPOUT = 0.2
_RATE, _DECAY = 5e-3, 0.5
# It keeps idle weights' moments out of the subnormal range, where arithmetic is very slow.
_TRACE = np.float32(1e-12)
_BATCH, _MOST_BATCHES = 32, 200
_PATIENCE = 8
_WATCHED_SHARE = 0.1
# With fewer distinct reports, those set aside are too few to judge by and too many to spare.
_FEWEST_TO_STOP_EARLY = 300
# Fewer rows take one thread a few milliseconds. On a busy machine, the wait for a second is far longer.
_ROWS_FOR_THREADS = 2000

_thread_pools = cache(ThreadpoolController)
# The limit is the whole process's, so two calls at once could leave it in place.
_limiting = Lock()

_Layers = list[tuple[Floats, Floats]]


def fit_network(features: Features, examples: Examples, epochs: int, seed: int) -> Arrays:
    random, bounds = np.random.default_rng(seed), np.array(examples.task.bounds)
    sizes = (features.rows.shape[1], *_HIDDEN, int(bounds[-1]))
    count = sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))
    values, slopes, average = np.zeros((3, count), np.float32)
    layers, layer_slopes, averaged = (_as_layers(flat, sizes) for flat in (values, slopes, average))
    for weights, _ in layers:
        weights[:] = random.normal(0, max(len(weights), 1) ** -0.5, weights.shape)

    optimiser = Adam(values, _RATE)
    truth, is_labelled = examples.truth(), np.repeat(examples.codes != NO_LABEL, np.diff(bounds), axis=1)
    training, watched = set_aside(examples, _WATCHED_SHARE, seed, _FEWEST_TO_STOP_EARLY)
    watched_features = features.take(watched)
    best, least_loss, best_epoch, step = average, np.inf, 0, 0
    # The products are small: more threads would only wait for each other.
    with threadpool_limits(1):
        for epoch in range(epochs):
            batches = min(-(-len(training) // _BATCH), _MOST_BATCHES)
            for rows in np.array_split(random.permutation(training), batches):
                batch = features.take(rows)
                inputs = _forward(layers, batch, random)
                error = (np.exp(_log_softmax(inputs.pop(), bounds)) - truth[rows]) * is_labelled[rows]
                _backward(layers, batch, inputs, error / len(rows), layer_slopes)
                step += 1
                slopes += _TRACE
                values *= np.float32(1 - _RATE * _DECAY)
                optimiser.step(slopes, pace=1.0, floor=1e-8)
                _follow(average, values, step)
            if len(watched):
                loss = -(
                    _log_softmax(_forward(averaged, watched_features)[-1], bounds) * truth[watched]
                ).sum()
                if loss < least_loss:
                    best, least_loss, best_epoch = average.copy(), loss, epoch
                elif epoch - best_epoch >= _PATIENCE:
                    break
    return {"sizes": np.array(sizes), "values": best.copy()}


def score_network(features: Features, arrays: Arrays) -> Floats:
    layers = _as_layers(arrays["values"], tuple(arrays["sizes"].tolist()))
    if features.rows.shape[0] >= _ROWS_FOR_THREADS:
        return np.asarray(_forward(layers, features)[-1])
    with _limiting, _thread_pools().limit(limits=1, user_api="blas"):
        return np.asarray(_forward(layers, features)[-1])


def _as_layers(flat: Floats, sizes: tuple[int, ...]) -> _Layers:
    """Each layer's weights and bias, as views of one array."""
    ends = np.cumsum([(inputs + 1) * outputs for inputs, outputs in pairwise(sizes)])
    blocks = [part.reshape(-1, size) for part, size in zip(np.split(flat, ends[:-1]), sizes[1:], strict=True)]
    return [(block[:-1], block[-1]) for block in blocks]


def _forward(
    layers: _Layers, features: Features, dropping: np.random.Generator | None = None
) -> list[Matrix]:
    """The first layer's sums for each row, then each later layer's input, then the logits."""
    sums = features.rows @ layers[0][0] + layers[0][1]
    found, sums = [sums], Features(sums, features.bounds).by_report()
    for weights, bias in layers[1:]:
        units = np.maximum(sums, 0)
        if dropping:
            units *= (dropping.random(units.shape, np.float32) >= _DROPOUT) / np.float32(1 - _DROPOUT)
        found.append(units)
        sums = units @ weights + bias
    return [*found, sums]


def _backward(
    layers: _Layers, features: Features, inputs: list[Floats], error: Floats, slopes: _Layers
) -> None:
    for layer in range(len(layers) - 1, 0, -1):
        slopes[layer][0][:], slopes[layer][1][:] = inputs[layer].T @ error, error.sum(axis=0)
        error = (error @ layers[layer][0].T) * (inputs[layer] > 0) / np.float32(1 - _DROPOUT)
    slopes[0][1][:] = error.sum(axis=0)
    if features.bounds is None:
        slopes[0][0][:] = features.rows.T @ error
    else:
        slopes[0][0][:] = _through_maximum(features.rows, inputs[0], features.bounds, error).T


@compiled
def _through_maximum(rows: Floats, sums: Floats, bounds: Ints, error: Floats) -> Floats:
    """The first layer's slopes, (units, inputs). A unit learns from its strongest sentence alone."""
    slopes = np.zeros((sums.shape[1], rows.shape[1]), np.float32)
    for unit in range(len(slopes)):
        for report in range(len(error)):
            first, end, size = bounds[report], bounds[report + 1], error[report, unit]
            if size != 0 and first < end:
                slope, row = slopes[unit], rows[first + sums[first:end, unit].argmax()]
                for at in range(len(row)):
                    slope[at] += size * row[at]
    return slopes


def _log_softmax(logits: Floats, bounds: Ints) -> Floats:
    totals = np.logaddexp.reduceat(logits, bounds[:-1], axis=1)
    return np.asarray(logits - np.repeat(totals, np.diff(bounds), axis=1))


@compiled
def _follow(average: Floats, values: Floats, step: int) -> None:
    """A step of the running average of the weights, which is what is kept."""
    share = np.float32(max(0.01, 9 / (step + 8)))
    for at in range(len(values)):
        average[at] += share * (values[at] - average[at])
