"""From word vectors to a vector for each sentence or report."""

import numpy as np

from radsift.core.arrays import Floats
from radsift.embeddings.terms import Terms
from radsift.methods.classifiers.features import Features, max_rows
from radsift.methods.word_vectors.options import VectorOptions
from radsift.text.corpus import Corpus
from radsift.text.ngrams import sum_rows

_UNKNOWN_MARK = 0.5


def pool(corpus: Corpus, terms: Terms, vectors: Floats, options: VectorOptions) -> Features:
    """`vectors` has a row for each term, of zeros where there is none.

    An added dimension marks those terms: a word too rare to have a vector is seldom a normal finding.
    """
    table, ids = np.column_stack([vectors, np.float32(_UNKNOWN_MARK) * ~vectors.any(axis=1)]), terms.ids
    if options.negation:
        table, ids = np.kron(np.eye(2, dtype=np.float32), table), ids + len(table) * terms.is_denied
    by_sentence = options.by == "sentence"
    bounds = terms.bounds if by_sentence else terms.bounds[corpus.sentences.bounds]
    parts: list[Floats] = []
    if options.pooling != "max":
        # The mean times sqrt(n), so that a finding does not fade in a long sentence.
        sizes = np.maximum(np.diff(bounds), 1, dtype=np.float32)
        parts.append(sum_rows(table, ids, bounds) / np.sqrt(sizes)[:, np.newaxis])
    if options.pooling != "mean":
        parts.append(max_rows(table, ids, bounds))
    return Features(np.hstack(parts), corpus.sentences.bounds if by_sentence else None)
