"""`embedding`: logistic regression on a frozen encoder's vector of the report.

The vector is the mean of the sentences' unit vectors, weighted by their tokens; x is it at unit length,
centred, and scaled to a mean square length of 1. Calibration blends three views:

    x W + b, twice: under a strong penalty, which suits noisy labels, and under a weak one
    x . v_c, where v_c is the vector of class c's own name, which needs no labels at all
"""

from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from pydantic import Field

from radsift.core.arrays import Floats
from radsift.core.card import ModelCard
from radsift.core.extras import import_extra
from radsift.core.task import Target
from radsift.embeddings.encoders import DEFAULT_ENCODER
from radsift.embeddings.pinning import EncoderName, encoder_facts
from radsift.embeddings.vectors import unit_length
from radsift.embeddings.windows import unit_texts
from radsift.methods.base import Examples, Method, Options
from radsift.methods.classifiers.linear import fit_logistic
from radsift.methods.classifiers.problem import Problem
from radsift.text.corpus import Corpus

if TYPE_CHECKING:
    from radsift.embeddings.sentence_vectors import SentenceEncoder

_WEAKER = 16
# About what calibration gives telling names, so that its weight for them is near 1 and hardly held back.
_NAME_SCALE = 3
_TINY = 1e-6


class EmbeddingOptions(Options):
    encoder: EncoderName = Field(DEFAULT_ENCODER, description="A Hugging Face name, or a folder.")
    c: float = Field(2.0, gt=0, description="Inverse strength of the stronger penalty.")
    names: bool = Field(True, description="Use what the classes' names mean.")
    precision: Literal["auto", "fp32"] = Field("auto", description="auto is bf16 where that is fast.")


class Embedding(Method):
    options_type = EmbeddingOptions

    @property
    def uses_all_cores(self) -> bool:
        return True

    @classmethod
    def fit(cls, examples: Examples, options: EmbeddingOptions, seed: int) -> Self:
        method = cls(examples.task, options, {})
        vectors = method._read(examples.corpus)
        centre = vectors.mean(axis=0)
        spread = np.sqrt(np.square(vectors - centre).sum(axis=1).mean()) + np.float32(_TINY)
        features = (vectors - centre) / spread
        views = [
            fit_logistic(Problem(features, examples.task, examples.codes, c, seed))
            for c in (options.c, options.c * _WEAKER)
        ]
        if options.names:
            names = np.vstack([method._name_vectors(target) for target in examples.task.targets]).T
            views.append({"weights": names * _NAME_SCALE, "bias": np.zeros_like(names[0])})
        weights, bias = (np.stack([view[part] for view in views]) for part in ("weights", "bias"))
        method.arrays |= method._encoder.identity | {
            "weights": weights / spread,
            "bias": bias - centre @ weights / spread,
        }
        return method

    def score(self, corpus: Corpus) -> Floats:
        return np.asarray(self._read(corpus) @ self.arrays["weights"] + self.arrays["bias"][:, np.newaxis])

    def describe(self) -> ModelCard:
        return ModelCard("", encoder_facts(self.options.encoder, self.arrays))

    def _read(self, corpus: Corpus) -> Floats:
        return self._encoder.read(*unit_texts(corpus, "sentence"))

    def _name_vectors(self, target: Target) -> Floats:
        """How each class's name differs from the others'."""
        names = [f"{label}".replace("_", " ") for label in target.classes]
        vectors = self._encoder.read(names, np.arange(len(names) + 1))
        return unit_length(vectors - vectors.mean(axis=0))

    @cached_property
    def _encoder(self) -> "SentenceEncoder":
        import_extra("torch", "neural", "The embedding method")
        from radsift.embeddings.sentence_vectors import share_encoder

        return share_encoder(self.options.encoder, self.options.precision, self.arrays)
