"""The terms of a batch of reports, with how firmly each is asserted, cut into phrases. All on arrays."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radsift.core.arrays import Flags, Floats, Ints
from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.stated import find_stated
from radsift.text import codes as c
from radsift.text.corpus import Corpus
from radsift.text.sizes import find_sizes
from radsift.text.tokens import IDEOGRAPH, word_hashes

# By status: present, absent, uncertain, historical, hypothetical.
_CERTAINTY = np.array([v.CERTAIN, v.DENIED, v.PROBABLE, v.DENIED, v.REMOTE])
_LIST_ROLES = (c.COMMA, c.AND, c.OR, c.VERSUS)
_PAUSE_ROLES = (c.STOP, c.WITH, c.FORWARD + c.ABSENT, c.EITHER + c.ABSENT)
_LONGEST_LABEL = 12
# How many explanations a "than" can set aside, and across how many tokens.
_RIVALS, _RIVAL_GAP = 3, 10
# In tokens. The work on a phrase grows with the square of its length.
_LONGEST_PHRASE = 200
[_NUMBER_SIGN] = word_hashes("#")
# "No cavity in the mass" leaves the mass standing, but "no metastasis in the nodes" clears the nodes.
_LANDMARKS = v.LESION | v.CANCER | v.SIZE | v.TEXTURE
_SIGNS = v.CANCER | v.METASTASIS | v.STATED
_UNREAD = v.HEDGE | v.OPEN | v.PAUSE | v.IGNORE | v.LINKS | v.THAN


class Term(NamedTuple):
    """The tokens `first : end`. A size has its `longest` and `shortest` side in mm."""

    kind: int
    value: str
    first: int
    end: int
    certainty: int
    phrase: int
    longest: float
    shortest: float


class Phrase(NamedTuple):
    """The terms between two separators. `kinds` are those asserted and `denied` the others.

    `run` changes at each pause stronger than a comma or "and". `field` changes at each label or section.
    `links` are the kinds of word that tie its sentence to an earlier one.
    """

    terms: list[Term]
    kinds: int
    denied: int
    sentence: int
    run: int
    field: int
    is_label: bool
    is_head_final: bool
    has_subject: bool
    links: int


class _Spots(NamedTuple):
    first: Ints
    end: Ints
    sentence: Ints
    kind: Ints
    value: NDArray[np.object_]
    hedge: Ints
    longest: Floats
    shortest: Floats

    def take(self, rows: Ints | Flags) -> "_Spots":
        return _Spots._make(column[rows] for column in self)


def find_phrases(corpus: Corpus, needs_tumour: bool) -> Iterator[list[Phrase]]:
    """Each report's phrases, in order. With `needs_tumour`, a report with no sign of one has none."""
    spots = _find_spots(corpus)
    roles = np.where(_covered(spots, len(corpus.marks.role), inner=True), c.NO_ROLE, corpus.marks.role)
    roles[spots.first[spots.kind & (v.HEDGE | v.IGNORE) != 0]] = c.NO_ROLE
    is_pause = np.isin(roles, _PAUSE_ROLES)
    is_pause[corpus.sentences.first] = is_pause[spots.first[spots.kind & v.PAUSE != 0]] = True
    label_ends, fields = _labels(corpus, roles)
    is_pause[label_ends] = True
    is_start, places = is_pause | np.isin(roles, _LIST_ROLES), np.arange(len(roles))
    token_phrase = np.cumsum((places - np.maximum.accumulate(places * is_start)) % _LONGEST_PHRASE == 0)
    phrase = token_phrase[spots.first]
    certainty = _certainty(corpus, spots, phrase)

    links = np.zeros(len(corpus.sentences.first), dtype=np.int64)
    np.bitwise_or.at(links, spots.sentence, spots.kind & v.LINKS)
    is_read = spots.kind & _UNREAD == 0
    if needs_tumour:
        is_read &= _may_have_tumour(corpus, spots, certainty)
    spots, phrase, certainty = spots.take(is_read), phrase[is_read], certainty[is_read]
    columns = (spots.kind, spots.value, spots.first, spots.end, certainty, phrase, *spots[-2:])
    # Made as they are needed: a whole batch of them would keep the garbage collector busy.
    terms = map(Term._make, zip(*(column.tolist() for column in columns), strict=True))
    starts = np.flatnonzero(np.diff(phrase, prepend=-1))
    sentence, first = spots.sentence[starts], spots.first[starts]
    ideographs = np.cumsum(corpus.tokens.shape & IDEOGRAPH != 0)
    is_japanese = ideographs[corpus.sentences.end - 1] > ideographs[corpus.sentences.first - 1]
    verbs = np.append(np.flatnonzero(roles == c.VERB), len(roles) - 1)
    next_verb = verbs[np.searchsorted(verbs, first)]
    about = (
        np.bitwise_or.reduceat(spots.kind * (certainty != v.DENIED), starts),
        np.bitwise_or.reduceat(spots.kind * (certainty == v.DENIED), starts),
        sentence,
        np.cumsum(is_pause)[first],
        fields[sentence],
        first < label_ends[sentence],
        is_japanese[sentence],
        (roles[next_verb] == c.VERB) & (token_phrase[next_verb] == phrase[starts]),
        links[sentence],
    )
    pieces = (list(islice(terms, count)) for count in np.diff(starts, append=len(phrase)).tolist())
    phrases = map(Phrase._make, zip(pieces, *(column.tolist() for column in about), strict=True))
    for count in np.diff(np.searchsorted(sentence, corpus.sentences.bounds)).tolist():
        yield list(islice(phrases, count))


def _may_have_tumour(corpus: Corpus, spots: _Spots, certainty: Ints) -> Flags:
    """Per spot: whether its report asserts a word for a tumour, or a length that a nodule could count by."""
    is_sign = (spots.kind & _SIGNS != 0) | (spots.value == "mass") | (spots.value == "spiculated")
    is_sign |= spots.longest >= v.data("tables")["size"]["unexplained"]
    reports = corpus.sentence_reports()[spots.sentence]
    return np.isin(reports, reports[is_sign & (certainty != v.DENIED) | (spots.kind & v.SPECIAL != 0)])


def _find_spots(corpus: Corpus) -> _Spots:
    """Words, sizes and stated categories in order, without those that lie inside a longer one."""
    words = v.vocabulary()
    found, sizes = words.matcher.find(corpus), find_sizes(corpus)
    kinds, none = words.kinds[found.group], np.zeros(len(found.group))
    # A sentence starts after its bullet, so "#7" at the start of one is a bare number.
    kinds[(kinds == v.NUMBER) & (corpus.tokens.word[found.first - 1] == _NUMBER_SIGN)] = v.STATION
    values, hedges = words.values[found.group], words.certainty[found.group]
    matched = _Spots(found.first, found.end, found.sentence, kinds, values, hedges, none, none)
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


def _drop_rejected(spots: _Spots) -> None:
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


def _stated_spots(corpus: Corpus, spots: _Spots) -> _Spots:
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
    is_taken = _covered(spots.take(spots.kind & v.ORGAN != 0), len(tokens.word))
    is_taken[spots.first[spots.kind & v.IGNORE != 0]] = True
    is_bare = np.array([len(code) == len("T4") for code in codes], dtype=bool)
    is_bare &= (np.diff(at, prepend=-1) != 0) & (np.diff(at, append=-1) != 0)
    is_kept = (at >= np.append(sentences.first, len(tokens.word))[sentence]) & ~(is_taken[at] & is_bare)
    return _plain_spots(v.STATED, at, at + 1, sentence, codes).take(is_kept)


def _plain_spots(kind: int, first: Ints, end: Ints, sentence: Ints, values: list[str]) -> _Spots:
    kinds, hedges, none = np.full(len(first), kind), np.full(len(first), v.CERTAIN), np.zeros(len(first))
    return _Spots(first, end, sentence, kinds, np.array(values, dtype=object), hedges, none, none)


def _in_order(*parts: _Spots) -> _Spots:
    spots = _Spots(*map(np.concatenate, zip(*parts, strict=True)))
    return spots.take(np.lexsort((spots.kind & ~v.PLURAL, spots.first)))


def _covered(spots: _Spots, tokens: int, *, inner: bool = False) -> Flags:
    """Per token: whether a spot covers it. With `inner`, a spot's first token does not count."""
    edges = np.bincount(spots.first + inner, minlength=tokens + 1) - np.bincount(
        spots.end, minlength=tokens + 1
    )
    return np.asarray(np.cumsum(edges)[:tokens] > 0)


def _labels(corpus: Corpus, roles: Ints) -> tuple[Ints, Ints]:
    """Per sentence: the colon of its label, as in "Liver: ...", or 0; and the number of its field."""
    first, end, section, _ = corpus.sentences
    colons = np.append(np.flatnonzero(roles == c.COLON), len(roles))
    colon = colons[np.searchsorted(colons, first)]
    has_label = colon < np.minimum(end, first + _LONGEST_LABEL)
    return colon * has_label, np.cumsum(has_label | (np.diff(section, prepend=section[:1]) != 0))


def _certainty(corpus: Corpus, spots: _Spots, phrase: Ints) -> Ints:
    """The least that a term's status, its cue and the hedges of its phrase allow."""
    status, cues = corpus.assertions
    deciding = np.where(status[spots.first] != c.PRESENT, spots.first, spots.end - 1)
    own, cue = status[deciding], cues[deciding]
    is_cleared = (corpus.marks.role[cue] & c.STATUS_MASK == c.ABSENT) & (corpus.marks.role[cue] >= c.FORWARD)
    is_cleared |= corpus.marks.role[cue] == c.DENYING
    own = np.where((own == c.PRESENT) & is_cleared & (spots.kind & _LANDMARKS == 0), c.ABSENT, own)
    # A term that holds its own cue, such as "non-solid" or "not significant", means what it says.
    own = np.where((cue >= spots.first) & (cue < spots.end) | (spots.value == "look"), c.PRESENT, own)

    is_hedge = spots.kind & v.HEDGE != 0
    by_token = np.full(len(status), v.CERTAIN)
    for level in (v.PROBABLE, v.POSSIBLE, v.REMOTE, v.UNLIKELY):
        by_token[_covered(spots.take(spots.hedge == level), len(status))] = level
    by_phrase = np.full(phrase.max(initial=0) + 1, v.CERTAIN)
    np.minimum.at(by_phrase, phrase[is_hedge], spots.hedge[is_hedge])
    certainty = np.minimum(_CERTAINTY[own], np.minimum(by_token[cue], by_phrase[phrase]))

    is_open, has_site = np.zeros((2, len(corpus.sentences.first) + 1), dtype=bool)
    is_open[spots.sentence[spots.kind & v.OPEN != 0]] = True
    has_site[spots.sentence[spots.kind & v.SITES != 0]] = True
    has_site[corpus.sentences.bounds] = True
    is_open[:-1] |= (is_open & ~has_site)[1:]
    return np.where((certainty == v.POSSIBLE) & is_open[spots.sentence], v.REMOTE, certainty)
