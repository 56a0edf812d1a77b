"""What the word-vector methods share: all but where the vectors come from."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from radsift.core.arrays import Arrays, Floats, Hashes, Ints
from radsift.core.card import CardTable, ModelCard
from radsift.core.errors import InputError
from radsift.core.task import Task
from radsift.embeddings.stems import Terms, find_terms
from radsift.embeddings.vectors import unit_length
from radsift.methods.base import Examples, Method
from radsift.methods.classifiers import fit_classifier, score_classifier
from radsift.methods.classifiers.features import Features
from radsift.methods.word_vectors.cohort import Cohort
from radsift.methods.word_vectors.options import VectorOptions
from radsift.methods.word_vectors.pooling import pool
from radsift.text.corpus import Corpus, make_analyser
from radsift.text.lookup import MISSING, look_up, make_lookup

_ROW_LENGTH = 4.0
_CARD_TERMS, _CARD_NEIGHBOURS = 10, 5


@dataclass(frozen=True, eq=False, repr=False)
class Embedding:
    """Terms with their vectors, any more arrays to save, and what to tell the user."""

    keys: Hashes
    names: list[str]
    vectors: Floats
    arrays: Arrays = field(default_factory=dict)
    card: ModelCard = field(default_factory=lambda: ModelCard(""))


class WordVectorMethod(Method):
    options_type: ClassVar[type[VectorOptions]] = VectorOptions

    def __init__(self, task: Task, options: VectorOptions, arrays: Arrays) -> None:
        super().__init__(task, options, arrays)
        self._rows = make_lookup(arrays["keys"])
        self._card = ModelCard("")

    @classmethod
    @abstractmethod
    def embed(cls, cohort: Cohort, options: Any, seed: int) -> Embedding:
        """The cohort's common terms come first, in their order."""

    @classmethod
    def is_slow(cls, options: VectorOptions) -> bool:
        return True

    @classmethod
    def fit(cls, examples: Examples, options: VectorOptions, seed: int) -> Self:
        cohort = Cohort.of(examples)
        embedding = cls.embed(cohort, options, seed)
        arrays: Arrays = {
            "keys": embedding.keys,
            "vectors": unit_length(embedding.vectors).astype(np.float16),
            "names": np.frombuffer("".join(f"{name}\n" for name in embedding.names).encode(), np.uint8),
            "scale": np.ones(1, np.float32),
        }
        method = cls(examples.task, options, arrays | embedding.arrays)
        method._card = embedding.card
        features = method._features(examples.corpus, cohort.terms)
        # Rows of one typical length suit one learning rate and one penalty, whatever the pooling.
        method.arrays["scale"] *= _ROW_LENGTH / max(np.linalg.norm(features.rows, axis=1).mean(), 1e-3)
        features.rows[:] *= method.arrays["scale"]
        method.arrays |= fit_classifier(features, examples, options, seed)
        return method

    def score(self, corpus: Corpus) -> Floats:
        return score_classifier(self._features(corpus, find_terms(corpus)), self.options, self.arrays)

    def describe(self) -> ModelCard:
        names = self._names()
        shown = [row for row, name in enumerate(names) if name][:_CARD_TERMS]
        rows = []
        for row in shown:
            nearest = self._nearest(self.arrays["vectors"][row], np.array([row]), _CARD_NEIGHBOURS)
            rows.append((names[row], ", ".join(name for name, _ in nearest)))
        return replace(
            self._card,
            facts={"words with a vector": len(names), **self._card.facts},
            notes=(*self._card.notes, *self.options.notes),
            tables=(CardTable("Nearest neighbours", ("term", "neighbours"), tuple(rows)),),
        )

    def neighbours(self, term: str, count: int = 10) -> CardTable:
        """The words nearest to a word, or to the mean of a phrase's words, by cosine."""
        terms = find_terms(make_analyser().read([term]))
        vector = self._vectors(terms).sum(axis=0)
        if not vector.any():
            raise InputError("The model has no vector for that term: it is a stop word, unknown or too rare.")
        nearest = self._nearest(vector, look_up(self._rows, terms.keys), count)
        return CardTable(f"Nearest to {term}", ("term", "similarity"), tuple(nearest), "bar")

    def _vectors(self, terms: Terms) -> Floats:
        """A unit vector for each term, or zeros."""
        rows, known = look_up(self._rows, terms.keys), self.arrays["vectors"]
        vectors = np.zeros((len(rows), known.shape[1]), np.float32)
        vectors[rows != MISSING] = known[rows[rows != MISSING]]
        return vectors

    def _features(self, corpus: Corpus, terms: Terms) -> Features:
        return pool(corpus, terms, self._vectors(terms), self.options, self.arrays["scale"].item())

    def _names(self) -> list[str]:
        return self.arrays["names"].tobytes().decode().split("\n")[:-1]

    def _nearest(self, vector: Floats, own: Ints, count: int) -> list[tuple[str, float]]:
        names = self._names()
        likeness = self.arrays["vectors"] @ unit_length(vector.astype(np.float32))
        rows = np.setdiff1d(np.flatnonzero(list(map(bool, names))), own)
        nearest = rows[np.argsort(-likeness[rows], kind="stable")[:count]]
        return [(names[row], round(float(likeness[row]), 3)) for row in nearest.tolist()]
