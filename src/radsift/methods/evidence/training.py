"""Fitting each view's weights to a cross-entropy loss of its own, by minibatch gradient descent."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from radsift.core.arrays import Arrays, Floats, Ints, compiled
from radsift.core.runs import expand_runs
from radsift.core.task import NO_LABEL
from radsift.methods.base import Examples
from radsift.methods.evidence.features import MARKED_ENDING, MARKED_PAIR
from radsift.methods.evidence.heads import Layout, pool_sentences, scale_reports
from radsift.methods.evidence.options import EvidenceOptions
from radsift.methods.evidence.vocabulary import learn_vocabulary
from radsift.methods.optimiser import Adam
from radsift.text.lookup import MISSING
from radsift.text.ngrams import by_report, find_ngrams, sum_rows


class _Head(NamedTuple):
    """Penalties are relative to the loss summed over all reports, so they fade as reports are added."""

    l1: float
    l2: float
    rate: float
    first_bias: float = 0


_FINDERS = _Head(l1=0.15, l2=0.1, rate=0.2, first_bias=-5)
_DETECTORS = _Head(l1=0.02, l2=0.01, rate=0.05, first_bias=-2)
_MIXING = _Head(l1=0, l2=0.03, rate=0.03)
_LINEAR = _Head(l1=0, l2=0.1, rate=0.3)
_DETECTOR_DROPOUT = 0.3
_USUAL_SHARE = 0.99
# Coders overlook findings. Expecting that keeps one plain mention labelled negative from undoing a word.
_OVERLOOKED = 0.01


class Trainer:
    def __init__(self, examples: Examples, options: EvidenceOptions, seed: int) -> None:
        self._examples, self._options = examples, options
        self._layout = Layout.of(examples.task, options.detectors)
        self._rng = np.random.default_rng(seed)
        self._ngrams = find_ngrams(examples.corpus, pairs=True, by_status=True)
        self._vocabulary = learn_vocabulary(examples, self._ngrams)
        self._strength = options.penalty / len(examples.codes)
        self._kept_share = np.float32(1 - options.dropout)

    def fit(self) -> Arrays:
        weights, bias, mixing = self._fit_sentences()
        linear, linear_bias = self._fit_linear()
        used = weights.any(axis=1) | linear.any(axis=1)
        tables = {"keys": self._vocabulary.keys[used], "weights": weights[used], "linear": linear[used]}
        sizes = np.diff(by_report(self._ngrams, self._examples.corpus)[1])
        usual_size = np.quantile(sizes, [_USUAL_SHARE])
        return tables | {"bias": bias, "mixing": mixing, "linear_bias": linear_bias, "usual_size": usual_size}

    def _fit_sentences(self) -> tuple[Floats, Floats, Floats]:
        layout, rng = self._layout, self._rng
        weights, bias, rates, l1, l2 = self._start_sentences()
        mixing = rng.normal(0, 0.3, (layout.detector_count + 1, len(layout.many_classes))).astype(np.float32)
        mixer = Adam(mixing, _MIXING.rate, l2=_MIXING.l2 * self._strength)
        optimisers = (Adam(weights, rates, l1, l2), Adam(bias, rates), mixer)
        truth, importance = _targets(self._examples, balance=0)
        for rows, pace in self._batches():
            sentences, bounds = expand_runs(self._examples.corpus.sentences.bounds, rows)
            features, runs = self._features(self._ngrams.ids, self._ngrams.bounds, sentences)
            keep = rng.random((len(rows), layout.detector_count), dtype=np.float32) >= _DETECTOR_DROPOUT
            sums = sum_rows(weights, features, runs) / self._kept_share
            logits, backward = pool_sentences(
                layout, sums, bounds, bias, mixing, keep / np.float32(1 - _DETECTOR_DROPOUT)
            )
            chances = self._softmax(logits)
            gradient = (chances - truth[rows]) * importance[rows] / len(rows)
            negative, is_positive = (
                1 - chances[:, layout.finder_classes],
                truth[rows][:, layout.finder_classes],
            )
            gradient[:, layout.finder_classes] *= np.maximum(is_positive, negative / (negative + _OVERLOOKED))
            self._step(optimisers, backward(gradient), features, runs, pace)
        return weights, bias, mixing

    def _start_sentences(self) -> tuple[Floats, ...]:
        """The first weights and bias, a learning rate per column, and each weight's L1 and L2 penalty."""
        layout, vocabulary = self._layout, self._vocabulary
        weights, l1, l2 = np.zeros((3, len(vocabulary.keys), layout.detectors.stop), dtype=np.float32)
        bias, rates = np.zeros((2, weights.shape[1]), dtype=np.float32)
        weights[:, layout.detectors] = self._rng.normal(0, 0.05, (len(weights), layout.detector_count))
        # A feature is cheap when it goes with a class across reports. Pairs and endings do so by chance more.
        price = np.select([vocabulary.is_kind(MARKED_PAIR), vocabulary.is_kind(MARKED_ENDING)], [1, 2], 0.5)
        for head, columns, correlation in (
            (_FINDERS, layout.finders, np.abs(vocabulary.correlation[:, layout.finder_classes])),
            (
                _DETECTORS,
                layout.detectors,
                vocabulary.correlation[:, layout.many_classes].max(1, initial=0, keepdims=True),
            ),
        ):
            cost = self._strength * price[:, np.newaxis] / (0.1 + correlation)
            l1[:, columns], l2[:, columns] = head.l1 * cost, head.l2 * cost
            rates[columns], bias[columns] = head.rate, head.first_bias
        return weights, bias, rates, l1, l2

    def _fit_linear(self) -> tuple[Floats, Floats]:
        layout, vocabulary = self._layout, self._vocabulary
        bias = np.zeros(len(layout.linear_classes), dtype=np.float32)
        weights = np.zeros((len(vocabulary.keys), len(bias) + 1), dtype=np.float32)
        if not len(bias):
            return weights, bias
        is_pair, squared_idf = vocabulary.is_kind(MARKED_PAIR), vocabulary.idf**2
        weights[:, -1] = np.where(is_pair, 0, squared_idf)
        l2 = _LINEAR.l2 * self._strength * np.where(is_pair, 4, 1) / squared_idf
        rates = np.append(np.full(len(bias), _LINEAR.rate), 0)
        optimisers = (Adam(weights, rates, l2=l2[:, np.newaxis]), Adam(bias, rates[:-1]))
        truth, importance = _targets(self._examples, balance=0.5)
        ids, bounds = by_report(self._ngrams, self._examples.corpus)
        for rows, pace in self._batches():
            features, runs = self._features(ids, bounds, rows)
            logits, backward = scale_reports(
                layout, sum_rows(weights, features, runs) / self._kept_share, bias
            )
            gradient = (self._softmax(logits) - truth[rows]) * importance[rows] / len(rows)
            self._step(optimisers, backward(gradient), features, runs, pace)
        return weights, bias

    def _batches(self) -> Iterator[tuple[Ints, float]]:
        """Rows and a pace for each step. Batches grow with the data, so every report is seen a few times."""
        count, steps = len(self._examples.codes), self._options.steps
        size = min(count, max(64, count // 64))
        order = np.concatenate([self._rng.permutation(count) for _ in range(steps * size // count + 1)])
        # Constant for the first half, then down to nothing, which lets the L1 penalty settle.
        paces = np.minimum(1, np.linspace(2, 0.01, steps))
        return zip(order[: steps * size].reshape(steps, size), paces.tolist(), strict=True)

    def _features(self, ids: Ints, bounds: Ints, runs: Ints) -> tuple[Ints, Ints]:
        return _sample_features(self._vocabulary.parts, ids, bounds, runs, self._kept_share, self._rng)

    def _softmax(self, logits: Floats) -> Floats:
        return np.hstack([softmax(logits[:, columns], axis=1) for columns in self._examples.task.columns])

    def _step(
        self,
        optimisers: tuple[Adam, ...],
        slopes: tuple[Floats, ...],
        features: Ints,
        runs: Ints,
        pace: float,
    ) -> None:
        """The first slope is for the sums, which the first optimiser's weights made."""
        by_weight = _spread_rows(slopes[0] / self._kept_share, features, runs, len(self._vocabulary.keys))
        for optimiser, slope in zip(optimisers, (by_weight, *slopes[1:]), strict=True):
            optimiser.step(slope, pace, floor=0.01 / len(self._examples.codes))


def _targets(examples: Examples, balance: float) -> tuple[Floats, Floats]:
    """The labels and their weights: none where one is missing, more for a rare class by `balance`."""
    truth = examples.truth()
    importance = np.zeros_like(truth)
    for codes, columns in zip(examples.codes.T, examples.task.columns, strict=True):
        rows = np.flatnonzero(codes != NO_LABEL)
        sizes = truth[:, columns].sum(axis=0)
        importance[rows, columns] = (sizes.mean() / sizes[codes[rows], np.newaxis]) ** balance
    return truth, importance


@compiled
def _sample_features(
    parts: Ints, ids: Ints, bounds: Ints, runs: Ints, kept_share: np.float32, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """The features of each of these runs of n-grams, less a random few, and their bounds."""
    features = np.empty((bounds[runs + 1] - bounds[runs]).sum() * parts.shape[1] + 1, np.int32)
    kept_bounds, count = np.zeros(len(runs) + 1, np.int64), 0
    for place, run in enumerate(runs):
        # Gathering and thinning are apart, because together they need a branch that cannot be predicted.
        end = count
        for entry in range(bounds[run], bounds[run + 1]):
            ngram = np.uint64(ids[np.uint64(entry)])
            for kind in range(np.uint64(parts.shape[1])):
                features[np.uint64(end)] = feature = parts[ngram, kind]
                end += feature != MISSING
        for at in range(count, end):
            features[np.uint64(count)] = features[np.uint64(at)]
            count += int(rng.random() < kept_share)
        kept_bounds[place + 1] = count
    return features[:count], kept_bounds


@compiled
def _spread_rows(rows: Floats, ids: Ints, bounds: Ints, size: int) -> Floats:
    """The transpose of `sum_rows`."""
    table = np.zeros((size, rows.shape[1]), np.float32)
    for run in range(len(rows)):
        for entry in range(bounds[run], bounds[run + 1]):
            row = np.uint64(ids[np.uint64(entry)])
            for column in range(np.uint64(rows.shape[1])):
                table[row, column] += rows[np.uint64(run), column]
    return table
