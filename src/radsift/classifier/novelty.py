"""Noticing a report unlike the training data, such as one in another language or on another body part.

A word's surprise is how rare it was in training, from 0 (in every report) to 1 (too rare to keep).
A report is unfamiliar when the mean surprise of its subject words is beyond that of nearly all training
reports. One that is called healthy also is when a single sentence is that strange: it may state a
finding that training never saw.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from radsift.core.arrays import Flags, Floats, Hashes, Ints
from radsift.core.labels import healthy_class
from radsift.core.task import Task
from radsift.methods.base import Examples
from radsift.text.codes import ABSENT, FILLER, NO_ROLE, PLACEHOLDER
from radsift.text.corpus import Corpus
from radsift.text.lookup import Lookup, look_up, make_lookup
from radsift.text.ngrams import Ngrams, count_sources, find_ngrams, sum_rows
from radsift.text.tokens import IDEOGRAPH, WORD

_FAMILIAR_REPORTS, _FAMILIAR_SENTENCES = 0.99, 0.95
# Even when training reports have little in common, one with no known word is unfamiliar.
_LIMITS = (0.35, 0.9)


@dataclass(frozen=True, eq=False)
class Novelty:
    """`limits` has the most surprise for a report, and for a sentence of one that is called healthy."""

    keys: Hashes
    surprise: Floats
    limits: Floats

    def is_unfamiliar(self, corpus: Corpus, task: Task, chances: Floats) -> Flags:
        ngrams = _subject_words(corpus)
        surprise = np.append(self.surprise, 1)[look_up(self._vocabulary, ngrams.keys)]
        whole, strangest = _measure(corpus, ngrams, surprise)
        is_healthy = _is_healthy(task, chances[:, task.columns[0]].argmax(axis=1))
        return np.asarray((whole > self.limits[0]) | (is_healthy & (strangest > self.limits[1])))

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

    whole, strangest = _measure(corpus, ngrams, surprise(counts - 1))
    is_healthy = _is_healthy(examples.task, examples.codes[:, 0])
    report_limit = np.clip(np.quantile(whole, _FAMILIAR_REPORTS), *_LIMITS)
    usual = float(np.quantile(strangest[is_healthy], _FAMILIAR_SENTENCES)) if is_healthy.any() else 1.0
    sentence_limit = max(usual, _LIMITS[1])
    kept = examples.common(counts)
    novelty = Novelty(ngrams.keys[kept], surprise(counts)[kept], np.array([report_limit, sentence_limit]))
    return novelty, (whole > report_limit) | (is_healthy & (strangest > sentence_limit))


def _is_healthy(task: Task, codes: Ints) -> Flags:
    """Several targets name their findings, so an unknown one is no concern of theirs."""
    healthy = healthy_class(task.targets[0]) if len(task.targets) == 1 else None
    return np.asarray(codes == healthy)


def _subject_words(corpus: Corpus) -> Ngrams:
    """Leaves out words such as "no", "is" and "normal", which reports on any body part share."""
    shapes, marks = corpus.tokens.shape, corpus.marks
    shapes = shapes * ((marks.role == NO_ROLE) & (marks.hints & (FILLER | PLACEHOLDER) == 0))
    has_ideographs = bool(np.bitwise_or.reduce(shapes) & IDEOGRAPH)
    # A word that training only ever denied is new when it is affirmed.
    status = corpus.assertions.status
    denials = corpus.assertions._replace(status=status * (status == ABSENT))
    narrowed = replace(corpus, tokens=corpus.tokens._replace(shape=shapes), assertions=denials)
    return find_ngrams(narrowed, pairs=has_ideographs, by_status=True)


def _is_word(corpus: Corpus, ngrams: Ngrams) -> Flags:
    """Without spaces, a pair of characters is the nearest thing to a word."""
    shapes = corpus.tokens.shape[ngrams.first] & corpus.tokens.shape[ngrams.last]
    return np.asarray(shapes & np.where(ngrams.first == ngrams.last, WORD, IDEOGRAPH) != 0)


def _measure(corpus: Corpus, ngrams: Ngrams, surprise: Floats) -> tuple[Floats, Floats]:
    """Each report's mean surprise, and the highest of any of its sentences that does not end in a denial."""
    is_word, sentences = _is_word(corpus, ngrams), corpus.sentences
    table = np.column_stack([surprise * is_word, is_word]).astype(np.float32)
    by_sentence = sum_rows(table, ngrams.ids, ngrams.bounds)
    total, words = sum_rows(by_sentence, np.arange(len(by_sentence), dtype=np.int32), sentences.bounds).T
    is_claim = corpus.assertions.status[sentences.end - 1] != ABSENT
    strangest = np.zeros(len(corpus), dtype=np.float32)
    np.maximum.at(
        strangest, corpus.sentence_reports(), is_claim * by_sentence[:, 0] / np.maximum(by_sentence[:, 1], 1)
    )
    return np.divide(total, words, out=np.ones_like(total), where=words > 0), strangest
