"""`evidence`, the default method: score each sentence, then pool.

A sentence's scores are sums of weights over its features: stems, words, endings and word pairs, each marked
by the assertion engine. Every target is then seen in two ways, which calibration blends.

By its deciding sentences:
    two classes:   P(positive) = 1 - prod over sentences of (1 - sigmoid(score)), a noisy-or of one finder
    more classes:  softmax(W h + b), with h_k = sigmoid(max over sentences of detector k's score)
As a whole, for signs that are spread over the report:
    softmax(sum over sentences of linear scores / sqrt(1 + sum of idf^2) + b)
"""

from typing import Self

import numpy as np

from radsift.core.arrays import Arrays, Floats
from radsift.core.task import Task
from radsift.methods.base import Examples, Method
from radsift.methods.evidence.features import feature_keys
from radsift.methods.evidence.heads import Layout, pool
from radsift.methods.evidence.options import EvidenceOptions
from radsift.text.corpus import Corpus
from radsift.text.lookup import MISSING, look_up, make_lookup
from radsift.text.ngrams import find_ngrams, sum_rows


class Evidence(Method):
    options_type = EvidenceOptions

    def __init__(self, task: Task, options: EvidenceOptions, arrays: Arrays) -> None:
        super().__init__(task, options, arrays)
        self._layout = Layout.of(task, options.detectors)
        self._features = make_lookup(arrays["keys"])

    @classmethod
    def fit(cls, examples: Examples, options: EvidenceOptions, seed: int) -> Self:
        from radsift.methods.evidence.training import fit_arrays

        return cls(examples.task, options, fit_arrays(examples, options, seed))

    def score(self, corpus: Corpus) -> Floats:
        ngrams = find_ngrams(corpus, pairs=True, by_status=True)
        parts = look_up(self._features, feature_keys(corpus, ngrams))
        is_known = parts != MISSING
        bounds = np.concatenate(([0], np.cumsum(is_known.sum(axis=1))))
        by_ngram = sum_rows(self.arrays["weights"], parts[is_known], bounds)
        sums = sum_rows(by_ngram, ngrams.ids, ngrams.bounds)
        layout = self._layout
        logits, _ = pool(layout, sums, corpus.sentences.bounds, self.arrays["bias"], self.arrays["mixing"])
        # Ten sentences that say the same are not ten times the proof. Calibration is better on this scale.
        logits[0][:, layout.finder_classes] = 2 * np.arcsinh(logits[0][:, layout.finder_classes] / 2)
        return logits
