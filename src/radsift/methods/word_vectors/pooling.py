"""From word vectors to a vector for each sentence or report."""

import numpy as np

from radsift.core.arrays import Flags, Floats, Ints, compiled
from radsift.embeddings.stems import Terms
from radsift.methods.classifiers.features import Features
from radsift.methods.word_vectors.options import VectorOptions
from radsift.text.corpus import Corpus

_UNKNOWN_MARK = 0.5


def pool(corpus: Corpus, terms: Terms, vectors: Floats, options: VectorOptions, scale: float) -> Features:
    """`vectors` has a row for each term, of zeros where there is none.

    An added dimension marks those terms: a word too rare to have a vector is seldom a normal finding.
    """
    table = np.column_stack([vectors, np.float32(_UNKNOWN_MARK) * ~vectors.any(axis=1)])
    by_sentence = options.by == "sentence"
    bounds = terms.bounds if by_sentence else terms.bounds[corpus.sentences.bounds]
    first_kind, kinds = int(options.pooling == "max"), 1 + (options.pooling == "both")
    rows = np.empty((len(bounds) - 1, kinds, 1 + options.negation, table.shape[1]), np.float32)
    _pool(table, terms.ids, terms.is_denied & options.negation, bounds, first_kind, scale, rows)
    flat = rows.reshape(len(rows), np.prod(rows.shape[1:]))
    return Features(flat, corpus.sentences.bounds if by_sentence else None)


@compiled
def _pool(
    table: Floats, ids: Ints, is_denied: Flags, bounds: Ints, first_kind: int, scale: float, rows: Floats
) -> None:
    """Fills `rows`: (runs, mean and maximum, affirmed and denied, dimensions).

    A word has its vector on its own side and zeros on the other.
    """
    pooled = np.empty((2, rows.shape[2], table.shape[1]), np.float32)
    for run in range(len(rows)):
        first, end = bounds[run], bounds[run + 1]
        denied = is_denied[first:end].sum()
        pooled[:] = 0
        if first < end and denied in (0, end - first):
            pooled[1, min(denied, 1)] = -np.inf
        for entry in range(first, end):
            side = int(is_denied[entry])
            vector, total, top = table[ids[entry]], pooled[0, side], pooled[1, side]
            for column in range(len(vector)):
                total[column] += vector[column]
                top[column] = vector[column] if vector[column] > top[column] else top[column]
        # The mean times sqrt(n), so that a finding does not fade in a long sentence.
        factors = np.float32(scale / np.sqrt(max(end - first, 1))), np.float32(scale)
        for kind in range(rows.shape[1]):
            for side in range(rows.shape[2]):
                row, own = rows[run, kind, side], pooled[first_kind + kind, side]
                factor = factors[first_kind + kind]
                for column in range(len(row)):
                    row[column] = own[column] * factor
