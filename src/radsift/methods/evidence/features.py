"""The features of a word or word pair."""

import numpy as np

from radsift.core.arrays import Hashes, Ints, compiled
from radsift.text import codes
from radsift.text.corpus import Corpus
from radsift.text.lookup import MISSING, Lookup, extend, slot_of
from radsift.text.ngrams import Ngrams
from radsift.text.tokens import ENDING_MASK, STEM_MASK, WORD

NO_FEATURE = np.uint64(0)

# All but STEM and HEDGED_STEM have one form for a denied word and another for any other.
KINDS = 7
STEM, MARKED_STEM, MARKED_WORD, MARKED_ENDING, MARKED_ROLE, HEDGED_STEM, MARKED_PAIR = range(KINDS)


def feature_keys(corpus: Corpus, ngrams: Ngrams) -> Hashes:
    """Shape (n-grams, KINDS), with NO_FEATURE where a kind does not apply."""
    tokens, status = corpus.tokens, corpus.assertions.status
    return _keys(ngrams.keys, ngrams.first, ngrams.last, tokens.word, tokens.shape, status, corpus.marks.role)


def known_features(corpus: Corpus, ngrams: Ngrams, features: Lookup) -> tuple[Ints, Ints]:
    """The numbers of each n-gram's known features, end to end, and their bounds."""
    return _known(feature_keys(corpus, ngrams), *features)


@compiled
def _known(keys: Hashes, table_keys: Hashes, table_values: Ints) -> tuple[Ints, Ints]:
    found, bounds = np.empty(keys.size + 1, np.int32), np.zeros(len(keys) + 1, np.int64)
    count = 0
    for ngram in range(len(keys)):
        is_pair = keys[ngram, MARKED_PAIR] != NO_FEATURE
        for kind in range(MARKED_PAIR if is_pair else 0, KINDS if is_pair else MARKED_PAIR):
            found[count] = table_values[slot_of(table_keys, table_values, keys[ngram, kind])]
            count += found[count] != MISSING
        bounds[ngram + 1] = count
    return found[:count], bounds


@compiled
def _keys(
    own: Hashes, first: Ints, last: Ints, words: Hashes, shapes: Ints, statuses: Ints, roles: Ints
) -> Hashes:
    keys = np.zeros((len(own), KINDS), np.uint64)
    for ngram in range(len(keys)):
        at = last[ngram]
        if first[ngram] != at:
            keys[ngram, MARKED_PAIR] = own[ngram]
            continue
        word, status = words[at], statuses[at]
        mark = KINDS if status == codes.ABSENT else 0
        keys[ngram, STEM] = extend(word & STEM_MASK, np.uint64(STEM))
        keys[ngram, MARKED_STEM] = extend(word & STEM_MASK, np.uint64(MARKED_STEM + mark))
        keys[ngram, MARKED_WORD] = extend(word, np.uint64(MARKED_WORD + mark))
        if shapes[at] & WORD:
            keys[ngram, MARKED_ENDING] = extend(word & ENDING_MASK, np.uint64(MARKED_ENDING + mark))
        if roles[at]:
            keys[ngram, MARKED_ROLE] = extend(np.uint64(roles[at]), np.uint64(MARKED_ROLE + mark))
        if status > codes.ABSENT:
            keys[ngram, HEDGED_STEM] = extend(word & STEM_MASK, np.uint64(HEDGED_STEM + KINDS * status))
    return keys
