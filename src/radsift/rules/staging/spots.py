"""Where a batch of reports has the stager's words, sizes and stated categories."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radsift.core.arrays import Flags, Floats, Ints
from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.stated import find_stated
from radsift.text.corpus import Corpus
from radsift.text.sizes import find_sizes
from radsift.text.tokens import word_hashes

# How many explanations a "than" can set aside, and across how many tokens.
_RIVALS, _RIVAL_GAP = 3, 10
[_NUMBER_SIGN] = word_hashes("#")


class Spots(NamedTuple):
    """Spot s is the tokens `first[s] : end[s]`. A hedge word has a certainty in `hedge`."""

    first: Ints
    end: Ints
    sentence: Ints
    kind: Ints
    value: NDArray[np.object_]
    hedge: Ints
    longest: Floats
    shortest: Floats

    def take(self, rows: Ints | Flags) -> "Spots":
        return Spots._make(column[rows] for column in self)


def find_spots(corpus: Corpus) -> Spots:
    """Words, sizes and stated categories in order, without those that lie inside a longer one."""
    words = v.vocabulary()
    found, sizes = words.matcher.find(corpus), find_sizes(corpus)
    kinds, none = words.kinds[found.group], np.zeros(len(found.group))
    # A sentence starts after its bullet, so "#7" at the start of one is a bare number.
    kinds[(kinds == v.NUMBER) & (corpus.tokens.word[found.first - 1] == _NUMBER_SIGN)] = v.STATION
    values, hedges = words.values[found.group], words.certainty[found.group]
    matched = Spots(found.first, found.end, found.sentence, kinds, values, hedges, none, none)
    measured = _plain_spots(v.SIZE, sizes.first, sizes.end, sizes.sentence, [""] * len(sizes.first))
    measured = measured._replace(longest=sizes.longest, shortest=sizes.shortest)
    spots = _in_order(matched, measured)
    starts = np.flatnonzero(np.diff(spots.first, prepend=-1))
    repeats = np.diff(starts, append=len(spots.first))
    longest = np.maximum.reduceat(spots.end, starts)
    reached = np.append(0, np.maximum.accumulate(longest))[:-1]
    is_outer = (spots.end == np.repeat(longest, repeats)) & (spots.end > np.repeat(reached, repeats))
    spots = spots.take(is_outer | (spots.kind == v.SIZE))
    # "Both lungs" has a side, and "both nodules" none.
    pairs = np.flatnonzero(spots.value == "pair")
    spots.value[pairs] = "both"
    spots.kind[pairs[np.append(spots.kind, 0)[pairs + 1] & v.SITES == 0]] = v.IGNORE
    _drop_rejected(spots)
    return _in_order(spots, _stated_spots(corpus, spots))


def covered(spots: Spots, tokens: int, *, inner: bool = False) -> Flags:
    """Per token: whether a spot covers it. With `inner`, a spot's first token does not count."""
    edges = np.bincount(spots.first + inner, minlength=tokens + 1) - np.bincount(
        spots.end, minlength=tokens + 1
    )
    return np.asarray(np.cumsum(edges)[:tokens] > 0)


def _drop_rejected(spots: Spots) -> None:
    """Of two explanations, the one that is set aside: "adenoma rather than metastasis", "炎症より肺癌"."""
    verdicts = np.flatnonzero(spots.kind & v.VERDICTS)
    for at in np.flatnonzero(spots.kind == v.THAN).tolist():
        middle = np.searchsorted(verdicts, at)
        near = verdicts[max(middle - _RIVALS, 0) : middle + _RIVALS]
        near = near[spots.sentence[near] == spots.sentence[at]]
        before, after = near[near < at], near[near > at]
        if len(before) and len(after) and spots.value[at] != "neither":
            rejected = before if spots.value[at] == "before" else after
            spots.kind[rejected[abs(spots.first[rejected] - spots.first[at]) <= _RIVAL_GAP]] = v.IGNORE


def _stated_spots(corpus: Corpus, spots: Spots) -> Spots:
    """A bare "T4" is no category where the vocabulary reads it as a vertebra or an MRI sequence."""
    tokens, sentences, places, codes = corpus.tokens, corpus.sentences, [], []
    for report, text in enumerate(corpus.texts):
        for offset, code in find_stated(text):
            first, end = tokens.bounds[report : report + 2]
            places.append(first + np.searchsorted(tokens.end[first:end], offset, side="right"))
            codes.append(code)
    at = np.array(places, dtype=np.int64)
    sentence = np.searchsorted(sentences.end, at, side="right")
    # "suspicious of T4" is ignored so that it is no vertebra, and is told from "T2-weighted" by its end.
    is_taken = covered(spots.take(spots.kind & v.ORGAN != 0), len(tokens.word))
    is_taken[spots.first[spots.kind & v.IGNORE != 0]] = True
    is_bare = np.array([len(code) == len("T4") for code in codes], dtype=bool)
    is_bare &= (np.diff(at, prepend=-1) != 0) & (np.diff(at, append=-1) != 0)
    is_kept = (at >= np.append(sentences.first, len(tokens.word))[sentence]) & ~(is_taken[at] & is_bare)
    return _plain_spots(v.STATED, at, at + 1, sentence, codes).take(is_kept)


def _plain_spots(kind: int, first: Ints, end: Ints, sentence: Ints, values: list[str]) -> Spots:
    kinds, hedges, none = np.full(len(first), kind), np.full(len(first), v.CERTAIN), np.zeros(len(first))
    return Spots(first, end, sentence, kinds, np.array(values, dtype=object), hedges, none, none)


def _in_order(*parts: Spots) -> Spots:
    spots = Spots(*map(np.concatenate, zip(*parts, strict=True)))
    return spots.take(np.lexsort((spots.kind & ~v.PLURAL, spots.first)))
