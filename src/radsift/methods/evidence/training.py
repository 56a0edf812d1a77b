"""Fitting each view's weights to a cross-entropy loss of its own, by minibatch gradient descent."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from radsift.core.arrays import Arrays, Floats, Ints, compiled
from radsift.core.card import ModelCard
from radsift.core.runs import expand_runs
from radsift.core.task import NO_LABEL
from radsift.methods.base import Examples
from radsift.methods.evidence.features import MARKED_ENDING, MARKED_PAIR
from radsift.methods.evidence.finding_reader import DENIED, FEATURES
from radsift.methods.evidence.heads import Layout, pool_sentences, scale_reports, softened
from radsift.methods.evidence.knowledge import describe_starts, gather_knowledge, no_knowledge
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
# A start: the chance of a finding that the report does not mention, a detector's say in its class's logit,
# and how much dearer a weight is beside a finding that agrees with every label.
_UNMENTIONED, _SAY, _FIRMNESS = 0.02, 5, 4
_WORD_PRICE, _BARRED = 0.5, 1e9
# The least weight for a mention to be read. In a finder, some sides and sizes gain one by chance.
_LEAST_MOVE, _LEAST_ATTRIBUTE_MOVE = 1.0, 2.5
# Coders overlook findings. Expecting that keeps one plain mention labelled negative from undoing a word.
_OVERLOOKED = 0.03
# How much of a start's answer the whole-report view takes as given.
_HEAD_START = 0.75


class Trainer:
    def __init__(self, examples: Examples, options: EvidenceOptions, seed: int) -> None:
        self._examples, self._options = examples, options
        self._knowledge = (gather_knowledge if options.known_findings else no_knowledge)(examples)
        targets = examples.task.targets
        self._turned = [
            each.target for each in self._knowledge.starts if targets[each.target].positive == 1 - each.code
        ]
        self._layout = Layout.of(examples.task, options.detectors, self._turned)
        self._rng = np.random.default_rng(seed)
        self._ngrams = find_ngrams(examples.corpus, pairs=True, by_status=True)
        self._vocabulary = learn_vocabulary(examples, self._ngrams)
        self._strength = options.penalty / len(examples.codes)
        self._kept_share = np.float32(1 - options.dropout)

    def fit(self) -> Arrays:
        weights, known, bias, mixing = self._fit_sentences()
        linear, linear_bias = self._fit_linear()
        used = weights.any(axis=1) | linear.any(axis=1)
        tables = {"keys": self._vocabulary.keys[used], "weights": weights[used], "linear": linear[used]}
        tables |= self._knowledge.arrays(known) | {"turned": np.array(self._turned, dtype=np.int32)}
        sizes = np.diff(by_report(self._ngrams, self._examples.corpus)[1])
        usual_size = np.quantile(sizes, [_USUAL_SHARE])
        return tables | {"bias": bias, "mixing": mixing, "linear_bias": linear_bias, "usual_size": usual_size}

    def describe(self) -> ModelCard:
        return describe_starts(self._examples, self._knowledge)

    def _fit_sentences(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The weights of words and of mentions, the bias and the mixing. Each moves from where it starts."""
        layout, rng, knowledge = self._layout, self._rng, self._knowledge
        first_known, first_bias, first_mixing, trust = self._start()
        words, known, bias, mixing = optimisers = self._optimisers(trust)
        truth, importance = _targets(self._examples, balance=0)
        is_read = np.ones((len(knowledge.keys), 1), dtype=bool)
        least = np.full(known.values.shape, _LEAST_MOVE)
        least[knowledge.keys % FEATURES > DENIED, layout.finders] = _LEAST_ATTRIBUTE_MOVE
        for rows, pace in self._batches():
            if pace < 1 and is_read.all():
                # To read a mention costs time at every prediction, so halfway the weak ones are given up.
                is_read[:, 0] = (np.abs(known.values) >= least).any(axis=1) | first_known.any(axis=1)
            sentences, bounds = expand_runs(self._examples.corpus.sentences.bounds, rows)
            features, runs = self._features(self._ngrams.ids, self._ngrams.bounds, sentences)
            entries, mention_runs = expand_runs(knowledge.bounds, sentences)
            mentions = knowledge.ids[entries]
            is_kept = rng.random((len(rows), layout.detector_count), dtype=np.float32) >= _DETECTOR_DROPOUT
            keep = np.where(trust[layout.detectors] > 0, 1, is_kept / np.float32(1 - _DETECTOR_DROPOUT))
            sums = sum_rows(words.values, features, runs) / self._kept_share
            sums += sum_rows(first_known + known.values * is_read, mentions, mention_runs)
            logits, backward = pool_sentences(
                layout, sums, bounds, first_bias + bias.values, first_mixing + mixing.values, keep
            )
            chances = self._softmax(logits)
            gradient = (chances - truth[rows]) * importance[rows] / len(rows)
            negative, is_positive = (
                1 - chances[:, layout.finder_classes],
                truth[rows][:, layout.finder_classes],
            )
            gradient[:, layout.finder_classes] *= np.maximum(is_positive, negative / (negative + _OVERLOOKED))
            by_sum, *others = backward(gradient)
            by_mention = _spread_rows(by_sum, mentions, mention_runs, len(knowledge.keys))
            self._step(optimisers, (by_sum, by_mention, *others), features, runs, pace)
        return (
            words.values,
            first_known + known.values * is_read,
            first_bias + bias.values,
            first_mixing + mixing.values,
        )

    def _start(self) -> tuple[Floats, ...]:
        """The mentions' weights, the bias and the mixing that answer as the matched findings do.

        Last comes each column's trust: how well its finding agrees with the labels, or 0 if it has none.
        """
        layout, knowledge, task = self._layout, self._knowledge, self._examples.task
        known = np.zeros((len(knowledge.keys), layout.detectors.stop), dtype=np.float32)
        bias, trust = np.zeros((2, known.shape[1]), dtype=np.float32)
        bias[layout.finders], bias[layout.detectors] = _FINDERS.first_bias, _DETECTORS.first_bias
        mixing = np.zeros((layout.detector_count + 1, len(layout.many_classes)), dtype=np.float32)
        sentences = len(self._examples.corpus.sentences.first) / len(self._examples.codes)
        silence, detector = float(np.log(_UNMENTIONED / sentences)), 0
        for start in knowledge.starts:
            own = task.bounds[start.target] + start.code
            if own in layout.finder_classes:
                column, bias_of_column = layout.finder_classes.tolist().index(own), silence
            elif detector < layout.detector_count // 2:
                column, bias_of_column = layout.detectors.start + detector, _FINDERS.first_bias
                # A firmer mention outranks a weaker one in another sentence.
                say = _SAY + 2 * (DENIED - np.argmax(start.chances > 0.5)) / DENIED
                mixing[detector, layout.many_classes == own] = -say if start.is_opposite else say
                mixing[-1, layout.many_classes == own] = say / 2 if start.is_opposite else -say / 2
                detector += 1
            else:
                continue
            levels = start.levels(bias_of_column)
            rows = np.searchsorted(knowledge.keys, start.finding * FEATURES + np.flatnonzero(levels))
            known[rows, column], bias[column], trust[column] = (
                levels[levels > 0],
                bias_of_column,
                start.agreement,
            )
        return known, bias, mixing, trust

    def _optimisers(self, trust: Floats) -> tuple[Adam, ...]:
        """For the moves of the words' weights, the mentions', the bias and the mixing."""
        layout, vocabulary, knowledge, rng = self._layout, self._vocabulary, self._knowledge, self._rng
        is_finder, is_started = np.arange(len(trust)) < layout.finders.stop, trust > 0
        l1, l2, rates = (
            np.where(is_finder, own, other) for own, other in zip(_FINDERS[:3], _DETECTORS[:3], strict=True)
        )
        # The better a finding agrees with the labels, the more it takes for anything to overrule it.
        l1 = np.where(is_started, _FINDERS.l1 * (1 + _FIRMNESS * trust**4), l1)
        l2 = np.where(is_started, _FINDERS.l2, l2)

        def table(price: Floats | float, correlation: Floats) -> Adam:
            """A feature is cheap when it goes with a class across reports."""
            strongest = correlation[:, layout.many_classes].max(axis=1, initial=0, keepdims=True)
            own = np.hstack(
                [np.abs(correlation[:, layout.finder_classes]), strongest.repeat(layout.detector_count, 1)]
            )
            cost = self._strength * price / (0.1 + own)
            return Adam(np.zeros(own.shape, dtype=np.float32), rates, l1 * cost, l2 * cost)

        # Pairs and endings go with a class by chance more.
        price = np.select(
            [vocabulary.is_kind(MARKED_PAIR), vocabulary.is_kind(MARKED_ENDING)], [1, 2], _WORD_PRICE
        )
        words = table(price[:, np.newaxis], vocabulary.correlation)
        words.values[:, layout.detectors] = rng.normal(0, 0.05, (len(price), layout.detector_count))
        mixing = rng.normal(0, 0.3, (layout.detector_count + 1, len(layout.many_classes))).astype(np.float32)
        return (
            words,
            # Beside a start, other findings add little to the words, and double the time to predict.
            table(
                np.where(np.outer(knowledge.is_extra, is_started), _BARRED, _WORD_PRICE),
                knowledge.correlation,
            ),
            Adam(np.zeros_like(trust), rates, l2=is_started * self._strength),
            Adam(mixing, _MIXING.rate, l2=_MIXING.l2 * self._strength),
        )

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
        # From hard reports alone, this view would learn that the words of a plain normal one are suspect.
        head_start = _HEAD_START * self._start_logits()
        for rows, pace in self._batches():
            features, runs = self._features(ids, bounds, rows)
            logits, backward = scale_reports(
                layout, sum_rows(weights, features, runs) / self._kept_share, bias
            )
            gradient = (self._softmax(logits + head_start[rows]) - truth[rows]) * importance[rows] / len(rows)
            self._step(optimisers, backward(gradient), features, runs, pace)
        return weights, bias

    def _start_logits(self) -> Floats:
        """What the matched findings alone say of each report, for the two-class targets that have one."""
        layout, knowledge = self._layout, self._knowledge
        known, bias, mixing, trust = self._start()
        sums = sum_rows(known, knowledge.ids, knowledge.bounds)
        logits, _ = pool_sentences(layout, sums, self._examples.corpus.sentences.bounds, bias, mixing)
        is_started = np.isin(range(logits.shape[1]), layout.finder_classes[trust[layout.finders] > 0])
        return np.asarray(softened(logits) * is_started)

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
