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

from typing import Self

import numpy as np

from radsift.core.arrays import Arrays, Floats, arrays_under
from radsift.core.card import ModelCard
from radsift.core.task import Task
from radsift.methods.base import Examples, Method
from radsift.methods.evidence.features import known_features
from radsift.methods.evidence.finding_reader import FindingReader
from radsift.methods.evidence.heads import Layout, add_rows, pool_sentences, scale_reports
from radsift.methods.evidence.options import EvidenceOptions
from radsift.text.corpus import Corpus
from radsift.text.lookup import make_lookup
from radsift.text.ngrams import by_report, find_ngrams, sum_rows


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
        layout, arrays = self._layout, self.arrays
        ngrams = find_ngrams(corpus, pairs=True, by_status=True)
        features = known_features(corpus, ngrams, self._features)
        sums = sum_rows(sum_rows(arrays["weights"], *features), ngrams.ids, ngrams.bounds)
        if self._reader:
            add_rows(sums, self._known_weights, *self._reader.read(corpus))
        pooled, _ = pool_sentences(layout, sums, corpus.sentences.bounds, arrays["bias"], arrays["mixing"])
        # Ten sentences that say the same are not ten times the proof. Calibration is better on this scale.
        pooled[:, layout.finder_classes] = 2 * np.arcsinh(pooled[:, layout.finder_classes] / 2)
        if not len(layout.linear_classes):
            return pooled[np.newaxis]
        ids, bounds = by_report(ngrams, corpus)
        totals = sum_rows(sum_rows(arrays["linear"], *features), ids, bounds)
        linear, _ = scale_reports(layout, totals, arrays["linear_bias"])
        # In an unusually long report the reassuring words would drown a finding, so this view fades.
        linear *= np.minimum(arrays["usual_size"] / np.maximum(np.diff(bounds), 1), 1)[:, np.newaxis] ** 2
        return np.stack([pooled, linear])
