"""`bow` and `tfidf`: a classifier on the words of a whole report, as baselines.

A word counts once for each sentence that has it. `tfidf` weighs a count c by (1 + ln c) * idf, with
idf = 1 + ln((1 + n) / (1 + df)), and scales each report to unit length. Neither reads negation.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from radsift.core.arrays import Arrays, Floats
from radsift.core.card import ModelCard
from radsift.core.runs import totals_before
from radsift.core.task import Task
from radsift.methods.base import Examples, Method
from radsift.methods.classifiers import ClassifierName, ClassifierOptions, fit_classifier, score_classifier
from radsift.methods.classifiers.features import Features
from radsift.text.corpus import Corpus
from radsift.text.lookup import MISSING, look_up, make_lookup
from radsift.text.ngrams import Ngrams, count_sources, find_ngrams

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class CountOptions(ClassifierOptions):
    paper: ClassVar[Mapping[str, Any]] = {"classifier": "network", "pairs": False}

    classifier: ClassifierName = Field("logistic", description="The classifier on top.")
    pairs: bool = Field(True, description="Count word pairs too.")


class BagOfWords(Method):
    options_type = CountOptions
    weighted: ClassVar[bool] = False

    def __init__(self, task: Task, options: CountOptions, arrays: Arrays) -> None:
        super().__init__(task, options, arrays)
        self._vocabulary = make_lookup(arrays["keys"])

    @classmethod
    def is_slow(cls, options: CountOptions) -> bool:
        return options.classifier != "logistic"

    def describe(self) -> ModelCard:
        return ModelCard("", notes=self.options.notes)

    @classmethod
    def fit(cls, examples: Examples, options: CountOptions, seed: int) -> Self:
        corpus = examples.corpus
        ngrams = find_ngrams(corpus, pairs=options.pairs, by_status=False)
        counts = count_sources(ngrams, corpus, examples.sources)
        kept = examples.common(counts)
        method = cls(examples.task, options, {"keys": ngrams.keys[kept], "idf": examples.idf(counts[kept])})
        method.arrays |= fit_classifier(Features(method._features(corpus, ngrams)), examples, options, seed)
        return method

    def score(self, corpus: Corpus) -> Floats:
        features = self._features(corpus, find_ngrams(corpus, pairs=self.options.pairs, by_status=False))
        return score_classifier(Features(features), self.options, self.arrays)

    def _features(self, corpus: Corpus, ngrams: Ngrams) -> "csr_array":
        from scipy.sparse import csr_array

        columns = look_up(self._vocabulary, ngrams.keys)[ngrams.ids]
        is_known = columns != MISSING
        bounds = totals_before(is_known, ngrams.bounds[corpus.sentences.bounds])
        ones = np.ones(bounds[-1], dtype=np.float32)
        # scikit-learn's trees and SVM take 32-bit indices only.
        entries = (ones, columns[is_known], bounds.astype(np.int32))
        counts = csr_array(entries, shape=(len(corpus), len(self.arrays["keys"])))
        counts.sum_duplicates()
        if self.weighted:
            counts.data = (1 + np.log(counts.data)) * self.arrays["idf"][counts.indices]
            counts.data /= np.repeat(np.sqrt(counts.power(2).sum(axis=1)), np.diff(counts.indptr))
        return counts


class TfIdf(BagOfWords):
    weighted = True
