"""`evidence`, the default method: score each sentence, then pool.

A sentence's scores are sums of weights over its features: stems, words, endings and word pairs, each marked
by the assertion engine, and the known findings that it mentions. A class that matches one of those starts
from its answer. Every target is then seen in two ways, which calibration blends.

By its deciding sentences:
    two classes:   P(positive) = 1 - prod over sentences of (1 - sigmoid(score)), a noisy-or of one finder
    more classes:  softmax(W h + b), with h_k = sigmoid(max over sentences of detector k's score)
As a whole, for signs that are spread over the report (not for a list of four or more findings):
    softmax(sum over the report's distinct words and pairs of linear weights / sqrt(1 + sum of idf^2) + b)
"""

from typing import NamedTuple, Self

import numpy as np

from radsift.core.arrays import Arrays, Floats, arrays_under
from radsift.core.card import ModelCard
from radsift.core.task import Task
from radsift.methods.base import Examples, Method
from radsift.methods.evidence.features import known_features
from radsift.methods.evidence.finding_reader import FindingReader
from radsift.methods.evidence.heads import (
    Layout,
    add_rows,
    fade,
    finder_scores,
    fire_detectors,
    linear_scores,
    noisy_or,
    put_columns,
    softened,
)
from radsift.methods.evidence.options import EvidenceOptions
from radsift.text.corpus import Corpus
from radsift.text.lookup import make_lookup
from radsift.text.ngrams import ALL, Ngrams, by_report, find_ngrams, sum_rows


class _Weighed(NamedTuple):
    """Each sentence's sums, and each n-gram's row of the linear view."""

    sums: Floats
    ngrams: Ngrams
    linear: Floats | None


class Evidence(Method):
    options_type = EvidenceOptions

    def __init__(self, task: Task, options: EvidenceOptions, arrays: Arrays) -> None:
        super().__init__(task, options, arrays)
        self._layout = Layout.of(task, options.detectors, arrays.get("turned", np.empty(0)).tolist())
        rows, layout = len(arrays["keys"]), self._layout
        # The compiled loops check no index.
        if (arrays["weights"].shape, arrays["linear"].shape) != (
            (rows, layout.detectors.stop),
            (rows, len(layout.linear_classes) + 1),
        ):
            raise ValueError("The weights do not fit the features.")
        self._features = make_lookup(arrays["keys"])
        # The linear view counts a report's pairs, the unknown ones too.
        self._sieve = ALL if len(layout.linear_classes) else make_lookup(arrays["keys"], room=16).values
        self._card, self._reader = ModelCard(""), None
        if known := arrays_under(arrays, "known."):
            self._reader = FindingReader.from_arrays(known)
            self._known_weights = known["weights"].reshape(self._reader.is_wanted.size, layout.detectors.stop)

    @classmethod
    def fits_in_threads(cls) -> bool:
        return True

    @classmethod
    def fit(cls, examples: Examples, options: EvidenceOptions, seed: int) -> Self:
        from radsift.methods.evidence.training import Trainer

        trainer = Trainer(examples, options, seed)
        method = cls(examples.task, options, trainer.fit())
        method._card = trainer.describe()
        return method

    def describe(self) -> ModelCard:
        return self._card

    def score(self, corpus: Corpus) -> Floats:
        return self._pool(self._weigh(corpus), corpus)

    def score_with_sentences(self, corpus: Corpus) -> tuple[Floats, Floats]:
        weighed = self._weigh(corpus)
        return self._pool(weighed, corpus), self._pool(weighed, None)

    def _weigh(self, corpus: Corpus) -> _Weighed:
        ngrams = find_ngrams(corpus, pairs=True, by_status=True, sieve=self._sieve)
        features = known_features(corpus, ngrams, self._features)
        sums = sum_rows(sum_rows(self.arrays["weights"], *features), ngrams.ids, ngrams.bounds)
        if self._reader:
            add_rows(sums, self._known_weights, *self._reader.read(corpus))
        has_linear = len(self._layout.linear_classes)
        return _Weighed(sums, ngrams, sum_rows(self.arrays["linear"], *features) if has_linear else None)

    def _pool(self, weighed: _Weighed, corpus: Corpus | None) -> Floats:
        """Without a corpus, each sentence stands alone."""
        layout, arrays, (sums, ngrams, linear) = self._layout, self.arrays, weighed
        bounds = np.arange(len(sums) + 1) if corpus is None else corpus.sentences.bounds
        logits = np.zeros((1 + (linear is not None), len(bounds) - 1, self.task.bounds[-1]), np.float32)
        if len(layout.finder_classes):
            found = finder_scores(sums, arrays["bias"], layout.finders.stop)
            found = found if corpus is None else noisy_or(np.exp(found, out=found), bounds)[0]
            put_columns(logits[0], layout.finder_classes, softened(found))
        if len(layout.many_classes):
            firing, _ = fire_detectors(layout, sums, bounds, arrays["bias"])
            put_columns(logits[0], layout.many_classes, firing @ arrays["mixing"][:-1] + arrays["mixing"][-1])
        if linear is not None:
            ids, runs = (ngrams.ids, ngrams.bounds) if corpus is None else by_report(ngrams, corpus)
            scaled = linear_scores(sum_rows(linear, ids, runs), arrays["linear_bias"])
            fade(scaled, runs, float(arrays["usual_size"][0]))
            put_columns(logits[1], layout.linear_classes, scaled)
        return logits
