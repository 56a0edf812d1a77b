"""The distinct words and word pairs of a batch, numbered, so that later work is done once for each."""

from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Floats, Hashes, Ints, compiled, inlined
from radsift.text import codes
from radsift.text.corpus import Corpus
from radsift.text.lookup import MISSING, extend, may_hold, slot_of
from radsift.text.tokens import CONTENT, STEM_MASK

_FIRST_CAPACITY = 1 << 14
_NARROW = 3
ALL = np.zeros(1, np.int32)
"""The sieve that keeps every pair."""


class Ngrams(NamedTuple):
    """Sentence s holds the n-grams `ids[bounds[s] : bounds[s + 1]]`, each once.

    N-gram i is first met at the tokens `first[i]` and `last[i]`, which are the same for a single word.
    """

    ids: Ints
    bounds: Ints
    keys: Hashes
    first: Ints
    last: Ints


def find_ngrams(corpus: Corpus, *, pairs: bool, by_status: bool, sieve: Ints = ALL) -> Ngrams:
    """Words, and pairs of neighbouring stems. `by_status` tells words apart by their status and role too.

    With a lookup's values as `sieve`, most pairs that it lacks are left out.
    """
    tokens, status, role = corpus.tokens, corpus.assertions.status, corpus.marks.role
    reading = (tokens.word, tokens.shape, status, role, corpus.sentences.first, corpus.sentences.end)
    capacity = min(_FIRST_CAPACITY, 1 << (2 * len(tokens.word)).bit_length())
    while True:
        found = Ngrams(*_number(*reading, pairs, by_status, sieve, capacity))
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
        if table.shape[1] <= _NARROW:
            last, middle = np.uint64(table.shape[1] - 1), np.uint64(table.shape[1] // 2)
            x = y = z = np.float32(0)
            for rest in range(entry, stop if table.shape[1] else entry):
                a = _row(ids, rest)
                x, y, z = x + table[a, 0], y + table[a, middle], z + table[a, last]
            if table.shape[1]:
                sums[total, 0], sums[total, middle], sums[total, last] = x, y, z
            continue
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
def _is_new(seen_in: Ints, item: int | np.uint64, place: int) -> bool:
    is_new: bool = seen_in[np.uint64(item)] != place
    seen_in[np.uint64(item)] = place
    return is_new


@compiled
def _number(
    words: Hashes, shapes: Ints, statuses: Ints, roles: Ints, starts: Ints, ends: Ints,
    pairs: bool, by_status: bool, sieve: Ints, capacity: int,
) -> tuple[Ints, Ints, Hashes, Ints, Ints]:  # fmt: skip
    """Stops early, with `capacity` keys, when the batch has too many."""
    slot_keys, slot_ids = np.zeros(2 * capacity, np.uint64), np.full(2 * capacity, MISSING, np.int32)
    keys, firsts, lasts = (
        np.empty(capacity, np.uint64),
        np.empty(capacity, np.int32),
        np.empty(capacity, np.int32),
    )
    seen_in = np.full(capacity, MISSING, np.int32)
    tokens = longest = count = distinct = 0
    for sentence in range(len(starts)):
        tokens, longest = (
            tokens + ends[sentence] - starts[sentence],
            max(longest, ends[sentence] - starts[sentence]),
        )
    ids, bounds = np.empty(2 * tokens + 1, np.int32), np.zeros(len(starts) + 1, np.int64)
    listed, places = np.empty(2 * longest + 2, np.uint64), np.empty((2 * longest + 2, 2), np.int32)
    for sentence in range(len(starts)):
        # Listing and numbering are apart, because together they need branches that cannot be predicted.
        previous = size = np.uint64(0)
        for at in range(np.uint64(starts[sentence]), np.uint64(ends[sentence])):
            is_content = shapes[at] & CONTENT != 0
            listed[size] = words[at] + np.uint64((statuses[at] | roles[at] << 3) * by_status)
            places[size, 0] = places[size, 1] = at
            size += np.uint64(is_content)
            if pairs:
                pair = extend(words[previous] & STEM_MASK, words[at] & STEM_MASK)
                listed[size] = pair = pair + np.uint64(by_status & (statuses[at] == codes.ABSENT))
                places[size, 0], places[size, 1] = previous, at
                size += np.uint64(is_content & (previous > 0) & may_hold(sieve, pair))
                previous = max(previous, np.uint64(at) * np.uint64(is_content))
        for entry in range(size):
            slot = slot_of(slot_keys, slot_ids, listed[entry])
            if slot_ids[slot] == MISSING:
                slot_keys[slot], slot_ids[slot], keys[distinct] = listed[entry], distinct, listed[entry]
                firsts[distinct], lasts[distinct], distinct = places[entry, 0], places[entry, 1], distinct + 1
                if distinct == capacity:
                    return ids[:0], bounds, keys, firsts, lasts
            ids[np.uint64(count)] = slot_ids[slot]
            count += _is_new(seen_in, slot_ids[slot], sentence)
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
            kept[np.uint64(count)] = ngram = _row(ids, entry)
            count += _is_new(seen_in, ngram, run)
        kept_bounds[run + 1] = count
    return kept[:count], kept_bounds
