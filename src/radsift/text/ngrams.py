"""The distinct words and word pairs of a batch, numbered, so that later work is done once for each."""

from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Floats, Hashes, Ints, compiled, inlined
from radsift.text import codes
from radsift.text.corpus import Corpus
from radsift.text.lookup import MISSING, extend, slot_of
from radsift.text.sections import Sentences
from radsift.text.tokens import CONTENT, STEM_MASK

_FIRST_CAPACITY = 1 << 14


class Ngrams(NamedTuple):
    """Sentence s holds the n-grams `ids[bounds[s] : bounds[s + 1]]`, each once.

    N-gram i is first met at the tokens `first[i]` and `last[i]`, which are the same for a single word.
    """

    ids: Ints
    bounds: Ints
    keys: Hashes
    first: Ints
    last: Ints


def find_ngrams(corpus: Corpus, *, pairs: bool, by_status: bool) -> Ngrams:
    """Words, and pairs of neighbouring stems. `by_status` tells words apart by their status and role too."""
    tokens = corpus.tokens
    states = corpus.assertions.status | corpus.marks.role.astype(np.uint16) << 3
    states *= by_status
    capacity = min(_FIRST_CAPACITY, 1 << (2 * len(tokens.word)).bit_length())
    while True:
        found = Ngrams(*_number(tokens.word, tokens.shape, states, corpus.sentences, pairs, capacity))
        if len(found.keys) < capacity:
            return found
        capacity *= 4


def by_report(ngrams: Ngrams, corpus: Corpus) -> tuple[Ints, Ints]:
    """Like `ids` and `bounds`, with each n-gram once for each report."""
    return _distinct(ngrams.ids, ngrams.bounds[corpus.sentences.bounds], len(ngrams.keys))


def count_sources(
    ngrams: Ngrams, corpus: Corpus, sources: Ints, parts: Ints | None = None, size: int = 0
) -> Ints:
    """In how many sources each n-gram occurs; or each of `size` parts, given the parts of each n-gram.

    `sources` has a number for each report, or MISSING to leave it out.
    """
    if parts is None:
        parts, size = np.arange(len(ngrams.keys)).reshape(-1, 1), len(ngrams.keys)
    order = np.argsort(sources, kind="stable")
    report_bounds = ngrams.bounds[corpus.sentences.bounds]
    parts, sources = parts.astype(np.int32, copy=False), sources.astype(np.int64)
    return _count(ngrams.ids, report_bounds, parts, order[sources[order] != MISSING], sources, size)


@compiled
def sum_rows(table: Floats, ids: Ints, bounds: Ints) -> Floats:
    """For each run of `ids`, the sum of those rows of `table`."""
    sums = np.zeros((len(bounds) - 1, table.shape[1]), np.float32)
    for run in range(len(sums)):
        entry, stop, total = bounds[run], bounds[run + 1], np.uint64(run)
        # Four rows at a time, because a row is too short to pay for a loop of its own.
        while entry + 4 <= stop:
            a, b, c, d = _row(ids, entry), _row(ids, entry + 1), _row(ids, entry + 2), _row(ids, entry + 3)
            for column in range(np.uint64(table.shape[1])):
                sums[total, column] += (table[a, column] + table[b, column]) + (
                    table[c, column] + table[d, column]
                )
            entry += 4
        for rest in range(entry, stop):
            a = _row(ids, rest)
            for column in range(np.uint64(table.shape[1])):
                sums[total, column] += table[a, column]
    return sums


@inlined
def _row(ids: Ints, entry: int) -> np.uint64:
    """Unsigned, so that indexing with it needs no test for a negative index."""
    return np.uint64(ids[np.uint64(entry)])


@inlined
def _is_new(seen_in: Ints, item: int, place: int) -> bool:
    is_new: bool = seen_in[item] != place
    seen_in[item] = place
    return is_new


@compiled
def _number(
    words: Hashes, shapes: Ints, states: Ints, sentences: Sentences, pairs: bool, capacity: int
) -> tuple[Ints, Ints, Hashes, Ints, Ints]:
    """Stops early, with `capacity` keys, when the batch has too many."""
    slot_keys, slot_ids = np.zeros(2 * capacity, np.uint64), np.full(2 * capacity, MISSING, np.int32)
    keys, firsts, lasts = (
        np.empty(capacity, np.uint64),
        np.empty(capacity, np.int32),
        np.empty(capacity, np.int32),
    )
    seen_in = np.full(capacity, MISSING, np.int32)
    ids = np.empty(2 * (sentences.end - sentences.first).sum() + 1, np.int32)
    bounds = np.zeros(len(sentences.first) + 1, np.int64)
    count = distinct = 0
    for sentence in range(len(sentences.first)):
        previous = 0
        for at in range(sentences.first[sentence], sentences.end[sentence]):
            if not shapes[at] & CONTENT:
                continue
            key, first = words[at] + np.uint64(states[at]), at
            for _ in range(2 if pairs and previous else 1):
                slot = slot_of(slot_keys, slot_ids, key)
                if slot_ids[slot] == MISSING:
                    slot_keys[slot], slot_ids[slot] = key, distinct
                    keys[distinct], firsts[distinct], lasts[distinct] = key, first, at
                    distinct += 1
                    if distinct == capacity:
                        return ids[:0], bounds, keys, firsts, lasts
                ids[count] = slot_ids[slot]
                count += _is_new(seen_in, slot_ids[slot], sentence)
                is_denied = np.uint64(states[at] & codes.STATUS_MASK == codes.ABSENT)
                key, first = extend(words[previous] & STEM_MASK, words[at] & STEM_MASK) + is_denied, previous
            previous = at
        bounds[sentence + 1] = count
    return ids[:count], bounds, keys[:distinct], firsts[:distinct], lasts[:distinct]


@compiled
def _count(ids: Ints, report_bounds: Ints, parts: Ints, order: Ints, sources: Ints, size: int) -> Ints:
    counts, seen_in = np.zeros(size, np.int32), np.full(size, MISSING, np.int64)
    for report in order:
        for entry in range(report_bounds[report], report_bounds[report + 1]):
            for place in range(parts.shape[1]):
                part = parts[ids[entry], place]
                if part != MISSING:
                    counts[part] += _is_new(seen_in, part, sources[report])
    return counts


@compiled
def _distinct(ids: Ints, bounds: Ints, size: int) -> tuple[Ints, Ints]:
    kept, kept_bounds = np.empty(len(ids) + 1, np.int32), np.zeros(len(bounds), np.int64)
    seen_in, count = np.full(size, MISSING, np.int32), 0
    for run in range(len(bounds) - 1):
        for entry in range(bounds[run], bounds[run + 1]):
            kept[count] = ids[entry]
            count += _is_new(seen_in, ids[entry], run)
        kept_bounds[run + 1] = count
    return kept[:count], kept_bounds
