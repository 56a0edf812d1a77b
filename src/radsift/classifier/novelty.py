"""Noticing a report unlike the training data, such as one in another language or on another body part.

A word's surprise is how rare it was in training, from 0 (in every report) to 1 (too rare to keep).
A report is unfamiliar when the mean surprise of its subject words is beyond that of nearly all training
reports. One that is called healthy also is when it affirms a single word that healthy training reports did
not: that may be a finding which the model never learned.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from radsift.core.arrays import Flags, Floats, Hashes, Ints, compiled
from radsift.core.doubts import Doubt, first_doubts
from radsift.core.labels import healthy_class
from radsift.core.task import Task
from radsift.methods.base import Examples
from radsift.text.codes import ABSENT, FILLER, NO_ROLE, PLACEHOLDER
from radsift.text.corpus import Corpus
from radsift.text.lookup import MISSING, Lookup, look_up, make_lookup
from radsift.text.ngrams import Ngrams, count_sources, find_ngrams
from radsift.text.tokens import IDEOGRAPH, WORD

_FAMILIAR_REPORTS = 0.99
# Even when training reports have little in common, one with no known word is unfamiliar.
_LIMITS = (0.35, 0.9)


@dataclass(frozen=True, eq=False)
class Novelty:
    """`limits` starts with the most surprise for a report.

    `unhealthy` has the places of the keys that too few healthy reports affirm.
    """

    keys: Hashes
    surprise: Floats
    limits: Floats
    unhealthy: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int32))

    def doubts(self, corpus: Corpus, task: Task, chances: Floats) -> Ints:
        """A `Doubt` for each report."""
        ngrams = _subject_words(corpus)
        places, (surprise, is_unusual) = look_up(self._vocabulary, ngrams.keys), self._table
        whole, has_unusual = _measure(corpus, ngrams, surprise[places], is_unusual[places])
        is_healthy = _is_healthy(task, chances[:, task.columns[0]].argmax(axis=1))
        return _doubts(whole > self.limits[0], is_healthy & has_unusual)

    @cached_property
    def _vocabulary(self) -> Lookup:
        return make_lookup(self.keys)

    @cached_property
    def _table(self) -> tuple[Floats, Flags]:
        """Each key's surprise and whether it is unusual, then those of an unknown word."""
        is_unusual = np.isin(np.arange(len(self.keys)), self.unhealthy)
        return np.append(self.surprise, 1).astype(np.float32), np.append(is_unusual, True)


def fit_novelty(examples: Examples) -> tuple[Novelty, Ints]:
    """Also gives each training report's `Doubt`, had it been left out."""
    corpus, total = examples.corpus, len(np.unique(examples.sources))
    ngrams = _subject_words(corpus)
    counts = count_sources(ngrams, corpus, examples.sources) * _is_word(corpus, ngrams)

    def surprise(counts: Ints) -> Floats:
        values, kept = np.ones(len(counts), dtype=np.float32), examples.common(counts)
        values[kept] = 1 - np.log(counts[kept]) / np.log(total + 1)
        return values

    def is_rare(counts: Ints) -> Flags:
        return np.isin(np.arange(len(counts)), examples.common(counts), invert=True)

    is_healthy = _is_healthy(examples.task, examples.codes[:, 0])
    in_healthy = count_sources(ngrams, corpus, np.where(is_healthy, examples.sources, MISSING))
    whole, has_unusual = _measure(corpus, ngrams, surprise(counts - 1), is_rare(in_healthy - 1))
    limit, kept = np.clip(np.quantile(whole, _FAMILIAR_REPORTS), *_LIMITS), examples.common(counts)
    unhealthy = np.flatnonzero(is_rare(in_healthy[kept]) & is_healthy.any()).astype(np.int32)
    novelty = Novelty(ngrams.keys[kept], surprise(counts)[kept], np.array([limit]), unhealthy)
    return novelty, _doubts(whole > limit, is_healthy & has_unusual)


def _doubts(is_unfamiliar: Flags, has_new_word: Flags) -> Ints:
    return first_doubts(is_unfamiliar.shape, {Doubt.UNFAMILIAR: is_unfamiliar, Doubt.NEW_WORD: has_new_word})


def _is_healthy(task: Task, codes: Ints) -> Flags:
    """Several targets name their findings, so an unknown one is no concern of theirs."""
    healthy = healthy_class(task.targets[0]) if len(task.targets) == 1 else None
    return np.asarray(codes == healthy)


def _subject_words(corpus: Corpus) -> Ngrams:
    tokens, assertions = corpus.tokens, corpus.assertions
    shapes, statuses, kinds = _subjects(
        tokens.shape, corpus.marks.role, corpus.marks.hints, assertions.status
    )
    narrowed = corpus.replaced(
        tokens=tokens._replace(shape=shapes), assertions=assertions._replace(status=statuses)
    )
    return find_ngrams(narrowed, pairs=bool(kinds & IDEOGRAPH), by_status=True)


def _is_word(corpus: Corpus, ngrams: Ngrams) -> Flags:
    return _are_words(corpus.tokens.shape, ngrams.first, ngrams.last)


def _measure(corpus: Corpus, ngrams: Ngrams, surprise: Floats, is_unusual: Flags) -> tuple[Floats, Flags]:
    """Each report's mean surprise, and whether it has an unusual word that it does not deny."""
    is_claim = is_unusual & (corpus.assertions.status[ngrams.last] != ABSENT)
    return _means(
        ngrams.ids, ngrams.bounds[corpus.sentences.bounds], _is_word(corpus, ngrams), surprise, is_claim
    )


@compiled
def _subjects(shapes: Ints, roles: Ints, hints: Ints, statuses: Ints) -> tuple[Ints, Ints, int]:
    """Leaves out words such as "no", "is" and "normal", which reports on any body part share.

    Only denials keep their status: a word that training only ever denied is new when it is affirmed.
    """
    kept, denials, kinds = np.empty_like(shapes), np.empty_like(statuses), 0
    for at in range(len(shapes)):
        kept[at] = shapes[at] * ((roles[at] == NO_ROLE) & (hints[at] & (FILLER | PLACEHOLDER) == 0))
        denials[at], kinds = ABSENT * (statuses[at] == ABSENT), kinds | kept[at]
    return kept, denials, kinds


@compiled
def _are_words(shapes: Ints, first: Ints, last: Ints) -> Flags:
    """Without spaces, a pair of characters is the nearest thing to a word."""
    is_word = np.empty(len(first), np.bool_)
    for at in range(len(first)):
        is_word[at] = shapes[first[at]] & shapes[last[at]] & (WORD if first[at] == last[at] else IDEOGRAPH)
    return is_word


@compiled
def _means(
    ids: Ints, bounds: Ints, is_word: Flags, surprise: Floats, is_claim: Flags
) -> tuple[Floats, Flags]:
    means, has_claim = np.empty(len(bounds) - 1, np.float32), np.empty(len(bounds) - 1, np.bool_)
    for report in range(len(means)):
        total, words, claims = 0.0, 0, 0
        for entry in range(np.uint64(bounds[report]), np.uint64(bounds[report + 1])):
            ngram = np.uint64(ids[entry])
            total, words = total + surprise[ngram] * is_word[ngram], words + is_word[ngram]
            claims += is_word[ngram] & is_claim[ngram]
        means[report], has_claim[report] = total / words if words else 1, claims > 0
    return means, has_claim
