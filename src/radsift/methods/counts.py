"""`bow` and `tfidf`: logistic regression on the words of a whole report, as baselines.

A word counts once for each sentence that has it. `tfidf` weighs a count c by (1 + ln c) * idf, with
idf = 1 + ln((1 + n) / (1 + df)), and scales each report to unit length. Neither reads negation.
"""

from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from pydantic import Field

from radsift.core.arrays import Arrays, Floats, Ints
from radsift.core.task import NO_LABEL, Task
from radsift.methods.base import Examples, Method, Options
from radsift.text.corpus import Corpus
from radsift.text.lookup import MISSING, look_up, make_lookup
from radsift.text.ngrams import Ngrams, count_sources, find_ngrams

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_UNSEEN_CLASS_LOGIT = -10.0


class CountOptions(Options):
    c: float = Field(10.0, gt=0, description="Inverse strength of the penalty.")
    pairs: bool = Field(True, description="Count word pairs too.")


class BagOfWords(Method):
    options_type = CountOptions
    weighted: ClassVar[bool] = False

    def __init__(self, task: Task, options: CountOptions, arrays: Arrays) -> None:
        super().__init__(task, options, arrays)
        self._vocabulary = make_lookup(arrays["keys"])

    @classmethod
    def fit(cls, examples: Examples, options: CountOptions, seed: int) -> Self:
        corpus, task = examples.corpus, examples.task
        ngrams = find_ngrams(corpus, pairs=options.pairs, by_status=False)
        counts = count_sources(ngrams, corpus, examples.sources)
        kept = examples.common(counts)
        weights = np.zeros((len(kept), task.bounds[-1]), dtype=np.float32)
        bias = np.full(task.bounds[-1], _UNSEEN_CLASS_LOGIT, dtype=np.float32)
        arrays = {
            "keys": ngrams.keys[kept],
            "idf": examples.idf(counts[kept]),
            "weights": weights,
            "bias": bias,
        }
        method = cls(task, options, arrays)
        features = method._features(corpus, ngrams)
        for codes, columns in zip(examples.codes.T, task.columns, strict=True):
            rows = np.flatnonzero(codes != NO_LABEL)
            _regress(features[rows], codes[rows], options.c, weights[:, columns], bias[columns])
        return method

    def score(self, corpus: Corpus) -> Floats:
        features = self._features(corpus, find_ngrams(corpus, pairs=self.options.pairs, by_status=False))
        return np.asarray(features @ self.arrays["weights"] + self.arrays["bias"])[np.newaxis]

    def _features(self, corpus: Corpus, ngrams: Ngrams) -> "csr_array":
        from scipy.sparse import csr_array

        columns = look_up(self._vocabulary, ngrams.keys)[ngrams.ids]
        is_known = columns != MISSING
        bounds = np.concatenate(([0], np.cumsum(is_known)))[ngrams.bounds[corpus.sentences.bounds]]
        ones = np.ones(bounds[-1], dtype=np.float32)
        counts = csr_array((ones, columns[is_known], bounds), shape=(len(corpus), len(self.arrays["keys"])))
        counts.sum_duplicates()
        if self.weighted:
            counts.data = (1 + np.log(counts.data)) * self.arrays["idf"][counts.indices]
            counts.data /= np.repeat(np.sqrt(counts.power(2).sum(axis=1)), np.diff(counts.indptr))
        return counts


class TfIdf(BagOfWords):
    weighted = True


def _regress(features: "csr_array", codes: Ints, c: float, weights: Floats, bias: Floats) -> None:
    """Fill in `weights` and `bias` for the classes that occur."""
    from sklearn.linear_model import LogisticRegression

    classes, sizes = np.unique(codes, return_counts=True)
    bias[classes] = np.log(sizes / len(codes))
    if len(classes) > 1 and features.shape[1]:
        fitted = LogisticRegression(C=c, max_iter=1000).fit(features, codes)
        # With two classes there is one logit, for the second against a first of zero.
        scored = classes[-len(fitted.coef_) :]
        bias[classes] = 0
        weights[:, scored], bias[scored] = fitted.coef_.T, fitted.intercept_
