"""Noticing a report unlike the training data, such as one in another language or on another body part.

A word's surprise is how rare it was in training, from 0 (in every report) to 1 (too rare to keep).
A report is unfamiliar when the mean surprise of its subject words is beyond that of nearly all training
reports.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from radsift.core.arrays import Flags, Floats, Hashes, Ints
from radsift.methods.base import Examples
from radsift.text.codes import FILLER, NO_ROLE, PLACEHOLDER
from radsift.text.corpus import Corpus
from radsift.text.lookup import Lookup, look_up, make_lookup
from radsift.text.ngrams import Ngrams, count_sources, find_ngrams, sum_rows
from radsift.text.tokens import IDEOGRAPH, WORD

_FAMILIAR_SHARE = 0.99
# Even when training reports have little in common, one with no known word is unfamiliar.
_LIMITS = (0.35, 0.9)


@dataclass(frozen=True, eq=False)
class Novelty:
    keys: Hashes
    surprise: Floats
    limit: Floats

    def is_unfamiliar(self, corpus: Corpus) -> Flags:
        ngrams = _subject_words(corpus)
        surprise = np.append(self.surprise, 1)[look_up(self._vocabulary, ngrams.keys)]
        return np.asarray(_mean_surprise(corpus, ngrams, surprise) > self.limit)

    @cached_property
    def _vocabulary(self) -> Lookup:
        return make_lookup(self.keys)


def fit_novelty(examples: Examples) -> tuple[Novelty, Flags]:
    """Also says which training reports would be unfamiliar, had each been left out."""
    corpus, total = examples.corpus, len(np.unique(examples.sources))
    ngrams = _subject_words(corpus)
    counts = count_sources(ngrams, corpus, examples.sources) * _is_word(corpus, ngrams)

    def surprise(counts: Ints) -> Floats:
        values, kept = np.ones(len(counts), dtype=np.float32), examples.common(counts)
        values[kept] = 1 - np.log(counts[kept]) / np.log(total + 1)
        return values

    left_out = _mean_surprise(corpus, ngrams, surprise(counts - 1))
    limit = np.clip(np.quantile(left_out, [_FAMILIAR_SHARE]), *_LIMITS)
    kept = examples.common(counts)
    return Novelty(ngrams.keys[kept], surprise(counts)[kept], limit), left_out > limit


def _subject_words(corpus: Corpus) -> Ngrams:
    """Leaves out words such as "no", "is" and "normal", which reports on any body part share."""
    shapes, marks = corpus.tokens.shape, corpus.marks
    shapes = shapes * ((marks.role == NO_ROLE) & (marks.hints & (FILLER | PLACEHOLDER) == 0))
    has_ideographs = bool(np.bitwise_or.reduce(shapes) & IDEOGRAPH)
    narrowed = replace(corpus, tokens=corpus.tokens._replace(shape=shapes))
    return find_ngrams(narrowed, pairs=has_ideographs, by_status=False)


def _is_word(corpus: Corpus, ngrams: Ngrams) -> Flags:
    """Without spaces, a pair of characters is the nearest thing to a word."""
    shapes = corpus.tokens.shape[ngrams.first] & corpus.tokens.shape[ngrams.last]
    return np.asarray(shapes & np.where(ngrams.first == ngrams.last, WORD, IDEOGRAPH) != 0)


def _mean_surprise(corpus: Corpus, ngrams: Ngrams, surprise: Floats) -> Floats:
    is_word = _is_word(corpus, ngrams)
    table = np.column_stack([surprise * is_word, is_word]).astype(np.float32)
    total, words = sum_rows(table, ngrams.ids, ngrams.bounds[corpus.sentences.bounds]).T
    return np.asarray(np.divide(total, words, out=np.ones_like(total), where=words > 0))
