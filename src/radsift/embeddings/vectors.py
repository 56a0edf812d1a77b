"""Words with their vectors."""

from dataclasses import dataclass

import numpy as np

from radsift.core.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False)
class WordVectors:
    """`vectors` is (words, dimensions)."""

    words: list[str]
    vectors: Floats


def unit_length(vectors: Floats) -> Floats:
    """Rows of zeros stay as they are."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)


def centred(vectors: Floats) -> Floats:
    """Vectors learned from few reports share a direction that tells no word from another."""
    return vectors - vectors.mean(axis=0) if len(vectors) > 1 else vectors
