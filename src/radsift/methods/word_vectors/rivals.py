"""The KB-MWE paper's rivals, whose word vectors are learned from the cohort alone."""

from typing import ClassVar

import numpy as np

from radsift.core.arrays import Arrays, Floats
from radsift.core.task import Task
from radsift.embeddings.glove import count_pairs, fit_glove
from radsift.embeddings.stems import Terms
from radsift.embeddings.vectors import centred, unit_length
from radsift.embeddings.word2vec import Training, compose, fit_fasttext, fit_word2vec
from radsift.methods.word_vectors.base import Embedding, WordVectorMethod
from radsift.methods.word_vectors.cohort import Cohort
from radsift.methods.word_vectors.options import VectorOptions
from radsift.text.lookup import make_lookup


class GloVe(WordVectorMethod):
    @classmethod
    def embed(cls, cohort: Cohort, options: VectorOptions, seed: int) -> Embedding:
        pairs = count_pairs(cohort.ids, cohort.bounds, len(cohort.common), options.window)
        return Embedding(
            cohort.keys, cohort.names, fit_glove(pairs, options.dimensions, options.passes, seed)
        )


class Cbow(WordVectorMethod):
    skip_gram: ClassVar[bool] = False

    @classmethod
    def embed(cls, cohort: Cohort, options: VectorOptions, seed: int) -> Embedding:
        vectors = fit_word2vec(_training(cohort, options, seed), skip_gram=cls.skip_gram)
        return Embedding(cohort.keys, cohort.names, centred(vectors))


class SkipGram(Cbow):
    skip_gram = True


class FastText(WordVectorMethod):
    """An unknown word gets the mean vector of the character n-grams that it shares with known words."""

    def __init__(self, task: Task, options: VectorOptions, arrays: Arrays) -> None:
        super().__init__(task, options, arrays)
        if arrays["pieces"].shape != (len(arrays["piece_keys"]), arrays["vectors"].shape[1]):
            raise ValueError("The pieces do not fit their keys.")
        self._pieces = make_lookup(arrays["piece_keys"])

    @classmethod
    def embed(cls, cohort: Cohort, options: VectorOptions, seed: int) -> Embedding:
        vectors, keys, pieces = fit_fasttext(_training(cohort, options, seed))
        centre = (vectors - centred(vectors))[:1]
        return Embedding(
            cohort.keys, cohort.names, vectors - centre, {"piece_keys": keys, "pieces": pieces - centre}
        )

    def _vectors(self, terms: Terms) -> Floats:
        vectors = super()._vectors(terms)
        unknown = np.flatnonzero(~vectors.any(axis=1))
        stems = [terms.stems[term] for term in unknown.tolist()]
        vectors[unknown] = unit_length(compose(stems, self._pieces, self.arrays["pieces"]))
        return vectors


def _training(cohort: Cohort, options: VectorOptions, seed: int) -> Training:
    stems = [cohort.terms.stems[term] for term in cohort.common.tolist()]
    return Training(
        stems, cohort.ids, cohort.bounds, options.dimensions, options.window, options.passes, seed
    )
