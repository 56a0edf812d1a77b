"""Fitting the weights by minibatch gradient descent. Each view has its own cross-entropy loss."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from radsift.core.arrays import Arrays, Floats, Ints, compiled
from radsift.core.task import NO_LABEL
from radsift.methods.base import Examples
from radsift.methods.evidence.features import MARKED_ENDING, MARKED_PAIR
from radsift.methods.evidence.heads import Layout, pool
from radsift.methods.evidence.optimiser import Adam
from radsift.methods.evidence.options import EvidenceOptions
from radsift.methods.evidence.vocabulary import Vocabulary, learn_vocabulary
from radsift.text.corpus import expand_runs
from radsift.text.lookup import MISSING
from radsift.text.ngrams import find_ngrams, sum_rows


class _Head(NamedTuple):
    """Penalties are relative to the loss summed over all reports, so they fade as reports are added."""

    l1: float
    l2: float
    rate: float
    first_bias: float


_FINDERS = _Head(l1=0.15, l2=0.1, rate=0.2, first_bias=-5)
_DETECTORS = _Head(l1=0.02, l2=0.01, rate=0.05, first_bias=-2)
_LINEAR = _Head(l1=0, l2=0.1, rate=0.3, first_bias=0)
_MIXING_L2 = _MIXING_RATE = 0.03
_DETECTOR_DROPOUT = 0.3
# Coders overlook findings. Expecting that keeps one plain mention labelled negative from undoing a word.
_OVERLOOKED = 0.01


def fit_arrays(examples: Examples, options: EvidenceOptions, seed: int) -> Arrays:
    corpus, layout = examples.corpus, Layout.of(examples.task, options.detectors)
    rng = np.random.default_rng(seed)
    ngrams = find_ngrams(corpus, pairs=True, by_status=True)
    vocabulary = learn_vocabulary(examples, ngrams)
    weights, bias, rates, l1, l2 = _start(layout, vocabulary, rng)
    mixing = rng.normal(0, 0.3, (layout.detector_count + 1, len(layout.many_classes))).astype(np.float32)
    strength = options.penalty / len(corpus)
    optimisers = (
        Adam(weights, rates, l1 * strength, l2 * strength),
        Adam(bias, rates),
        Adam(mixing, np.array(_MIXING_RATE), l2=_MIXING_L2 * strength),
    )
    truth, importance = _targets(examples)
    kept_share = np.float32(1 - options.dropout)
    for step, rows in enumerate(_batches(len(corpus), options.steps, rng), 1):
        sentences, bounds = expand_runs(corpus.sentences.bounds, rows)
        entries, entry_bounds = expand_runs(ngrams.bounds, sentences)
        features, runs = _sample_features(
            vocabulary.parts, ngrams.ids[entries], entry_bounds, kept_share, rng
        )
        keep = rng.random((len(rows), layout.detector_count), dtype=np.float32) >= _DETECTOR_DROPOUT
        sums = sum_rows(weights, features, runs) / kept_share
        logits, backward = pool(layout, sums, bounds, bias, mixing, keep / np.float32(1 - _DETECTOR_DROPOUT))
        gradient = _loss_gradient(examples, layout, logits, truth[rows]) * importance[:, rows] / len(rows)
        by_sum, by_bias, by_mixing = backward(gradient)
        by_weight = _spread_rows(by_sum / kept_share, features, runs, len(weights))
        # Constant for the first half, then down to nothing, which lets the L1 penalty settle.
        pace = min(1.0, 2 * (1 - step / options.steps) + 0.01)
        for optimiser, slope in zip(optimisers, (by_weight, by_bias, by_mixing), strict=True):
            optimiser.step(slope, pace, floor=0.01 / len(corpus))
    return {"keys": vocabulary.keys, "weights": weights, "bias": bias, "mixing": mixing}


def _start(layout: Layout, vocabulary: Vocabulary, rng: np.random.Generator) -> tuple[Floats, ...]:
    """The first weights and bias, a learning rate per column, and each weight's L1 and L2 penalty."""
    weights, l1, l2 = np.zeros((3, len(vocabulary.keys), layout.linear.stop + 1), dtype=np.float32)
    bias, rates = np.zeros((2, weights.shape[1]), dtype=np.float32)
    is_pair, is_ending = (vocabulary.is_kind(kind)[:, np.newaxis] for kind in (MARKED_PAIR, MARKED_ENDING))
    squared_idf = vocabulary.idf[:, np.newaxis] ** 2
    weights[:, layout.detectors] = rng.normal(0, 0.05, (len(weights), layout.detector_count))
    weights[:, -1:] = np.where(is_pair, 0, squared_idf)
    # A feature is cheap when it goes with a class across reports. Pairs and endings fit by chance more often.
    price = np.where(is_pair, 1.0, np.where(is_ending, 2.0, 0.5))
    closest = vocabulary.correlation[:, layout.many_classes].max(axis=1, initial=0, keepdims=True)
    for head, columns, cost in (
        (_FINDERS, layout.finders, price / (0.1 + np.abs(vocabulary.correlation[:, layout.finder_classes]))),
        (_DETECTORS, layout.detectors, price / (0.1 + closest)),
        (_LINEAR, layout.linear, np.where(is_pair, 4, 1) / squared_idf),
    ):
        l1[:, columns], l2[:, columns] = head.l1 * cost, head.l2 * cost
        rates[columns], bias[columns] = head.rate, head.first_bias
    return weights, bias, rates, l1, l2


def _targets(examples: Examples) -> tuple[Floats, Floats]:
    """One-hot labels, and each view's weight on them. The linear view leans towards rare classes."""
    truth = np.zeros((len(examples.codes), examples.task.bounds[-1]), dtype=np.float32)
    importance = np.zeros((2, *truth.shape), dtype=np.float32)
    for codes, columns in zip(examples.codes.T, examples.task.columns, strict=True):
        rows = np.flatnonzero(codes != NO_LABEL)
        truth[rows, columns.start + codes[rows]] = 1
        sizes = truth[:, columns].sum(axis=0)
        importance[0, rows, columns] = 1
        importance[1, rows, columns] = np.sqrt(sizes.mean() / sizes[codes[rows], np.newaxis])
    return truth, importance


def _loss_gradient(examples: Examples, layout: Layout, logits: Floats, truth: Floats) -> Floats:
    chances = np.concatenate(
        [softmax(logits[..., columns], axis=-1) for columns in examples.task.columns], axis=-1
    )
    gradient: Floats = chances - truth
    negative = 1 - chances[0][:, layout.finder_classes]
    truly_negative = negative / (negative + _OVERLOOKED)
    gradient[0][:, layout.finder_classes] *= np.maximum(truth[:, layout.finder_classes], truly_negative)
    return gradient


def _batches(count: int, steps: int, rng: np.random.Generator) -> Ints:
    """Shape (steps, batch size). Batches grow with the data, so that every report is seen a few times."""
    size = min(count, max(64, count // 64))
    order = np.concatenate([rng.permutation(count) for _ in range(steps * size // count + 1)])
    return order[: steps * size].reshape(steps, size)


@compiled
def _sample_features(
    parts: Ints, ids: Ints, bounds: Ints, kept_share: np.float32, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """The features of each run of n-grams, less a random few."""
    features, runs = np.empty(len(ids) * parts.shape[1] + 1, np.int32), np.zeros(len(bounds), np.int64)
    count = 0
    for run in range(len(bounds) - 1):
        for entry in range(bounds[run], bounds[run + 1]):
            for kind in range(parts.shape[1]):
                features[count] = parts[ids[entry], kind]
                count += 1 if features[count] != MISSING and rng.random() < kept_share else 0
        runs[run + 1] = count
    return features[:count], runs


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
