"""GloVe (Pennington et al. 2014), and the same loss tied to a knowledge base.

    J = sum_ij f(Y_ij) (w_i . c_j + b_i + b'_j - ln Y_ij)^2  +  pull * sum_{i in base} |w_i - k_i|^2
    f(y) = min(1, (y / 100)^(3/4))

Y_ij adds 1 / distance whenever terms i and j share a sentence within the window. k_i is the base's vector.
"""

from typing import TYPE_CHECKING

import numpy as np

from radsift.core.arrays import Floats, Ints, compiled
from radsift.core.progress import progress
from radsift.embeddings.vectors import centred

if TYPE_CHECKING:
    from scipy.sparse import csr_array

ALPHA, CUT_OFF = 0.75, 100.0
_RATE = 0.1


def count_pairs(ids: Ints, bounds: Ints, size: int, window: int) -> "csr_array":
    """Distance-weighted counts of each term before each other. Y is this matrix plus its transpose."""
    from scipy.sparse import csr_array

    pairs = csr_array((size, size), dtype=np.float64)
    following = np.repeat(bounds[1:], np.diff(bounds)) - np.arange(len(ids)) - 1
    places, ids = np.arange(len(ids)), ids.astype(np.int32)
    for distance in range(1, window + 1):
        places = places[following[places] >= distance]
        weights = np.full(len(places), 1 / distance)
        pairs += csr_array((weights, (ids[places], ids[places + distance])), shape=pairs.shape)
    return pairs


def fit_glove(pairs: "csr_array", dimensions: int, passes: int, seed: int) -> Floats:
    """A vector for each term: the sum of its word and context vectors, as GloVe's authors advise."""
    words, contexts = _fit(pairs, np.zeros((pairs.shape[0], dimensions), np.float32), 0, passes, seed)
    return centred(words + contexts)


def fit_towards(
    pairs: "csr_array", base: Floats, pull: float, passes: int, seed: int, context: bool = False
) -> Floats:
    """Word vectors started from `base` and pulled towards it; an infinite `pull` freezes them.

    A term that the base lacks has a row of zeros there, and is learned freely in the same space.
    With `context`, each term's context vector is added, as in GloVe.
    """
    words, contexts = _fit(pairs, base, pull, passes, seed)
    return words + centred(contexts) if context else words


def _fit(pairs: "csr_array", base: Floats, pull: float, passes: int, seed: int) -> tuple[Floats, Floats]:
    random, (size, dimensions) = np.random.default_rng(seed), base.shape
    counts = (pairs + pairs.T).astype(np.float32).tocoo()
    order = random.permutation(counts.nnz)
    rows, columns, values = counts.row[order], counts.col[order], counts.data[order]
    del counts, order
    weights, targets = np.minimum(1, (values / CUT_OFF) ** ALPHA), np.log(values)

    vectors = ((random.random((2, size, dimensions)) - 0.5) / dimensions).astype(np.float32)
    is_known = base.any(axis=1)
    vectors[0, is_known] = base[is_known]
    # Each of a term's pairs bears an equal share of its pull.
    pulls = np.where(is_known, pull / np.maximum(np.bincount(rows, minlength=size), 1), 0).astype(np.float32)
    biases, squares = np.zeros((2, size), np.float32), np.ones((4, size), np.float32)
    with progress("Learning word vectors", passes) as advance:
        for _ in range(passes):
            _descend(rows, columns, weights, targets, vectors, biases, squares, base, pulls)
            advance(1)
    return vectors[0], vectors[1]


@compiled
def _descend(
    rows: Ints,
    columns: Ints,
    weights: Floats,
    targets: Floats,
    vectors: Floats,
    biases: Floats,
    squares: Floats,
    base: Floats,
    pulls: Floats,
) -> None:
    """One pass of AdaGrad. The pull is a proximal step, which is stable however strong it is."""
    dimensions, rate, one = base.shape[1], np.float32(_RATE), np.float32(1)
    for pair in range(len(rows)):
        i, j = rows[pair], columns[pair]
        word, context, known = vectors[0, i], vectors[1, j], base[i]
        error = biases[0, i] + biases[1, j] - targets[pair]
        word_square = context_square = np.float32(0)
        for at in range(dimensions):
            error += word[at] * context[at]
            word_square += word[at] * word[at]
            context_square += context[at] * context[at]
        slope = weights[pair] * error
        squares[0, i] += slope * slope * context_square / dimensions
        squares[1, j] += slope * slope * word_square / dimensions
        squares[2, i] += slope * slope
        squares[3, j] += slope * slope
        word_rate, context_rate = rate / np.sqrt(squares[0, i]), rate / np.sqrt(squares[1, j])
        # No step goes past the pair's own target, which keeps long vectors from diverging.
        reach = weights[pair] * (word_rate * context_square + context_rate * word_square)
        step, kept = slope / max(one, reach), one / (one + word_rate * pulls[i])
        for at in range(dimensions):
            before = word[at]
            word[at] = known[at] + kept * (before - word_rate * step * context[at] - known[at])
            context[at] -= context_rate * step * before
        biases[0, i] -= rate * slope / np.sqrt(squares[2, i])
        biases[1, j] -= rate * slope / np.sqrt(squares[3, j])
