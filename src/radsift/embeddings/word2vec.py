"""CBOW, skip-gram and fastText vectors, trained by gensim. Using them needs no gensim."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from radsift.core.arrays import Floats, Hashes, Ints
from radsift.core.extras import import_extra
from radsift.core.runs import totals_before
from radsift.text.lookup import MISSING, Lookup, look_up
from radsift.text.ngrams import sum_rows

_SHORTEST_PIECE, _LONGEST_PIECE = 3, 6
_LONGEST_STEM = 50
_BUCKETS_PER_TERM = 50
_MAX_BUCKETS = 500_000


class Training(NamedTuple):
    """Sentence s is the `stems` at `ids[bounds[s] : bounds[s + 1]]`."""

    stems: Sequence[str]
    ids: Ints
    bounds: Ints
    dimensions: int
    window: int
    passes: int
    seed: int


def fit_word2vec(training: Training, *, skip_gram: bool) -> Floats:
    """A vector for each stem."""
    if not training.stems:
        return np.zeros((0, training.dimensions), np.float32)
    return np.asarray(_train("Word2Vec", training, sg=skip_gram)[training.stems])


def fit_fasttext(training: Training) -> tuple[Floats, Hashes, Floats]:
    """A vector for each stem; then the keys and vectors of the stems' character n-grams, or pieces."""
    if not training.stems:
        nothing = np.zeros((0, training.dimensions), np.float32)
        return nothing, np.zeros(0, np.uint64), nothing
    buckets = min(_BUCKETS_PER_TERM * len(training.stems), _MAX_BUCKETS)
    fitted = _train(
        "FastText", training, sg=True, bucket=buckets, min_n=_SHORTEST_PIECE, max_n=_LONGEST_PIECE
    )
    bucket_of = import_extra("gensim.models.fasttext", "vectors", "Training fastText").ft_hash_bytes
    rows = {crc32(piece): bucket_of(piece) % buckets for stem in training.stems for piece in _pieces(stem)}
    return fitted[training.stems], np.array(list(rows), np.uint64), fitted.vectors_ngrams[list(rows.values())]


def compose(stems: Sequence[str], pieces: Lookup, vectors: Floats) -> Floats:
    """For each stem, the mean vector of its known pieces; zeros if it has none."""
    keys = [list(map(crc32, _pieces(stem))) for stem in stems]
    rows = look_up(pieces, np.array([key for own in keys for key in own], np.uint64))
    bounds = totals_before(rows != MISSING, np.cumsum([0, *map(len, keys)]))
    sums = sum_rows(vectors, rows[rows != MISSING], bounds)
    return np.asarray(sums / np.maximum(np.diff(bounds), 1, dtype=np.float32)[:, np.newaxis])


def _pieces(stem: str) -> list[bytes]:
    marked = f"<{stem[:_LONGEST_STEM]}>"
    sizes = range(_SHORTEST_PIECE, _LONGEST_PIECE + 1)
    return [marked[at : at + size].encode() for size in sizes for at in range(len(marked) - size + 1)]


def _train(kind: str, training: Training, **settings: Any) -> Any:
    model = getattr(import_extra("gensim.models", "vectors", f"Training {kind} vectors"), kind)
    words = [training.stems[term] for term in training.ids.tolist()]
    # A second worker would make the result depend on timing.
    return model(
        [words[start:stop] for start, stop in pairwise(training.bounds.tolist())],
        vector_size=training.dimensions,
        window=training.window,
        epochs=training.passes,
        seed=training.seed,
        min_count=1,
        workers=1,
        **settings,
    ).wv
