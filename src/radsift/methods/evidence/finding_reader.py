"""Which known findings each sentence mentions, by phrases and rules that a model carries with it.

A model never looks at the built-in vocabulary, so a release that changes it leaves the model's answers alone.
Saved models depend on the order of STATES and ATTRIBUTES.
"""

import json
import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from radsift.core.arrays import Arrays, Flags, Hashes, Ints, compiled, inlined
from radsift.extraction.patterns import (
    CAPITALS,
    DESCRIPTOR,
    NORMAL,
    RATIO,
    TERM,
    BareMentions,
    Pattern,
    Patterns,
)
from radsift.text import codes as c
from radsift.text.corpus import Corpus
from radsift.text.lookup import extend
from radsift.text.sizes import find_sizes
from radsift.text.spelling import PerLanguage, Spelling
from radsift.text.tokens import MULTIPLIER, tokenize

# Of a sentence's mentions of one finding, the first state here stands.
STATES = ("present", "probable", "differential", "possible", "unlikely", "past", "looked for", "denied")
PRESENT, PROBABLE, DIFFERENTIAL, POSSIBLE, UNLIKELY, PAST, LOOKED_FOR, DENIED = range(len(STATES))
WORDS = ("left", "right", "another", "new", "worse", "stable", "better", "mild", "moderate", "severe")
_ANOTHER = WORDS.index("another")
_BANDS_MM = np.array([4, 6, 8, 10, 15, 20, 30, 50])
ATTRIBUTES = (*WORDS, *(f"{way} {mm} mm" for way in ("from", "under") for mm in _BANDS_MM))
FEATURES = len(STATES) + len(ATTRIBUTES)
"""Finding f has the features `f * FEATURES` onwards: its states, then its attributes."""

# A rule's need of a site.
ANYWHERE, UNLESS_ELSEWHERE, AT_SITE = range(3)
# An entry's use: one of these, or for an attribute's word, its place in WORDS.
SUBJECT, PLACE = -1, -2

_OF_STATUS = np.array([PRESENT, DENIED, POSSIBLE, PAST, LOOKED_FOR])
_OF_GRADE = np.array([POSSIBLE, PROBABLE, DIFFERENTIAL, UNLIKELY, POSSIBLE])
_SITE_REACH = 8
_SIEVE_BITS = 14


class Rules(NamedTuple):
    """Rule r shows `finding[r]` by an entry of `what[r]`. `need[r]` is of a nearby one of `where[r]`."""

    finding: Ints
    need: Ints
    what: Flags
    where: Flags


class FindingReader:
    """`entries` hold the phrases, and `uses` say what each is for.

    `is_wanted` is (findings, FEATURES). What no wanted feature needs is not read.
    """

    def __init__(self, entries: tuple[Pattern, ...], uses: Ints, rules: Rules, is_wanted: Flags) -> None:
        # The compiled loop checks no index.
        shapes = {rules.what.shape, rules.where.shape, (len(rules.need), len(uses))}
        if shapes != {(len(rules.finding), len(entries))} or not (
            np.isin(rules.finding, np.arange(len(is_wanted))).all() and is_wanted.shape[1] == FEATURES
        ):
            raise ValueError("The rules do not fit the phrases.")
        self.entries, self.uses, self.rules, self.is_wanted = entries, uses, rules, is_wanted
        self._sieves = PerLanguage(self._make_sieves)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        entries = tuple(
            Pattern(**entry | {"phrases": tuple(map(frozenset, entry["phrases"]))})
            for entry in json.loads(zlib.decompress(arrays["entries"].tobytes()))
        )
        rules = Rules(*(arrays[name] for name in Rules._fields))
        return cls(entries, arrays["uses"], rules, np.asarray(arrays["weights"].any(axis=2)))

    def arrays_for(self, is_wanted: Flags) -> Arrays:
        """The phrases and rules behind these features, for the findings that have any."""
        is_kept = np.asarray(is_wanted.any(axis=1))
        finding, need, what, where = Rules._make(each[is_kept[self.rules.finding]] for each in self.rules)
        words = np.flatnonzero(is_wanted[:, len(STATES) :].any(axis=0))
        # The first words tell what an addendum is about.
        words = np.union1d(words, range(_ANOTHER + 1))
        is_used = what.any(axis=0) | where.any(axis=0) | np.isin(self.uses, words)
        is_used |= (self.uses == PLACE) & (need == UNLESS_ELSEWHERE).any()
        entries = [
            {"name": str(at), "phrases": list(map(sorted, each.phrases)), "within": each.within}
            | {"above": each.above}
            for at, each in enumerate(self.entries[at] for at in np.flatnonzero(is_used))
        ]
        rules = Rules(np.cumsum(is_kept)[finding] - 1, need, what[:, is_used], where[:, is_used])
        return {name: np.ascontiguousarray(array) for name, array in rules._asdict().items()} | {
            "entries": np.frombuffer(zlib.compress(json.dumps(entries).encode(), 1), dtype=np.uint8),
            "uses": self.uses[is_used],
        }

    def read(self, corpus: Corpus) -> tuple[Ints, Ints]:
        """The wanted features that the corpus has, each with its sentence, in the order of sentences."""
        # Most sentences affirm no finding. A glance tells, for a tenth of the cost of matching them.
        status, sieves = corpus.assertions.status, self._sieves(corpus.apart)
        is_read = _may_mention(corpus.keys, status, *corpus.sentences[:3], sieves, self._reads_denials)
        if not len(sentences := is_read.nonzero()[0]):
            return sentences, sentences
        corpus = corpus.with_sentences(is_read)
        mentions = self.patterns.find(corpus)
        states, attributes, is_sized, denials = _describe(
            mentions, corpus.marks.manner, corpus.sentences.section, self.uses, self._wants_size
        )
        if len(sized := is_sized.nonzero()[0]):
            sizes, largest = find_sizes(corpus.with_sentences(is_sized)), np.full((len(sized), 1), np.nan)
            np.fmax.at(largest[:, 0], sizes.sentence, sizes.longest)
            attributes[sized, len(WORDS) :] = np.hstack([largest >= _BANDS_MM, largest < _BANDS_MM])
        for denial in denials.tolist():
            states[_overruled(mentions, attributes, denial)] = DENIED
        found = (mentions.finding, mentions.sentence, mentions.first, states, attributes)
        features, places = _features(*found, self.uses, *self._rule_tables, self.is_wanted)
        return features, sentences[places]

    @cached_property
    def patterns(self) -> Patterns:
        return Patterns(self.entries)

    @cached_property
    def _rule_tables(self) -> tuple[Ints, Ints, Flags, Ints, Ints]:
        """With the rules of each entry, end to end, and their bounds."""
        finding, need, what, where = self.rules
        entries, rules = np.nonzero(what.T)
        bounds = np.searchsorted(entries, np.arange(len(self.entries) + 1))
        return finding, need, where, np.ascontiguousarray(rules), bounds

    @cached_property
    def _wants_size(self) -> Flags:
        """For each entry."""
        is_sized = np.asarray(self.is_wanted[:, len(STATES) + len(WORDS) :].any(axis=1))
        return np.asarray(self.rules.what[is_sized[self.rules.finding]].any(axis=0))

    @cached_property
    def _reads_denials(self) -> bool:
        return bool(self.is_wanted[:, DENIED].any())

    def _make_sieves(self, spellings: Sequence[Spelling]) -> Hashes:
        """Bloom filters of how a wanted mention may end: in a word that is not denied, and in one that is."""
        sieves = np.zeros((2, 1 << _SIEVE_BITS), dtype=np.uint64)
        denied = self.rules.what[self.is_wanted[self.rules.finding, DENIED]].any(axis=0)
        for rows, is_subject, more in ((1, self.rules.what.any(axis=0), ()), (2, denied, (NORMAL,))):
            kinds = (TERM, DESCRIPTOR, RATIO, CAPITALS, *more)
            groups = (self.entries[at].phrases[kind] for at in np.flatnonzero(is_subject) for kind in kinds)
            phrases = list(frozenset().union(*groups))
            plain, every = tokenize(phrases), np.ones(len(phrases), dtype=bool)
            respelt = (each.respell(plain, plain.word, phrases, every) for each in spellings if phrases)
            for tokens, keys in ((plain, plain.word), *respelt):
                _add_endings(sieves[:rows], keys, tokens.bounds)
        return sieves


def _overruled(mentions: BareMentions, attributes: Flags, denial: int) -> Ints:
    """The earlier mentions that an addendum's denial is about: not of another side, nor for "no other"."""
    start = mentions.bounds[np.searchsorted(mentions.bounds, denial, side="right") - 1]
    sentences, own = mentions.sentence[start:denial], mentions.sentence[denial]
    is_about = (mentions.finding[start:denial] == mentions.finding[denial]) & (sentences < own)
    if (sides := attributes[own, :_ANOTHER]).any():
        is_about &= ~(attributes[sentences, :_ANOTHER] & ~sides).any(axis=1)
    return np.asarray(start + np.flatnonzero(is_about & ~attributes[own, _ANOTHER]))


@inlined
def _slot_and_bits(key: np.uint64) -> tuple[np.uint64, np.uint64]:
    mixed, one, low = key * MULTIPLIER, np.uint64(1), np.uint64(63)
    bits = one << (mixed >> np.uint64(32) & low) | one << (mixed >> np.uint64(38) & low)
    return mixed >> np.uint64(64 - _SIEVE_BITS), bits | one << (mixed >> np.uint64(44) & low)


@compiled
def _add_endings(sieves: Hashes, words: Hashes, bounds: Ints) -> None:
    """A phrase's ending is its last two words, or its only one."""
    for phrase in range(len(bounds) - 1):
        last = bounds[phrase + 1] - 2
        slot, bits = _slot_and_bits(
            extend(words[last - 1], words[last]) if last > bounds[phrase] else words[last]
        )
        for row in range(len(sieves)):
            sieves[row, slot] |= bits


@compiled
def _may_mention(
    words: Hashes,
    statuses: Ints,
    firsts: Ints,
    ends: Ints,
    sections: Ints,
    sieves: Hashes,
    reads_denials: bool,
) -> Flags:
    found = sections == c.ADDENDUM
    for sentence in range(len(found)):
        previous = np.uint64(0)
        for at in range(np.uint64(firsts[sentence]), np.uint64(ends[sentence])):
            row, word = np.uint64(statuses[at] == c.ABSENT), words[at]
            if reads_denials or not row:
                (slot, bits), (pair_slot, pair_bits) = (
                    _slot_and_bits(word),
                    _slot_and_bits(extend(previous, word)),
                )
                if (sieves[row, slot] & bits == bits) | (sieves[row, pair_slot] & pair_bits == pair_bits):
                    found[sentence] = True
                    break
            previous = word
    return np.asarray(found)


@compiled
def _describe(
    mentions: BareMentions, manners: Ints, sections: Ints, uses: Ints, wants_size: Flags
) -> tuple[Ints, Flags, Flags, Ints]:
    """Each mention's state; each sentence's ATTRIBUTES but sizes, and whether those count; addenda's denials.

    A sentence's attributes go to each finding that it affirms.
    """
    states, denials, count = (
        np.empty(len(mentions.first), np.int64),
        np.empty(len(mentions.first), np.int64),
        0,
    )
    attributes = np.zeros((len(sections), len(ATTRIBUTES)), np.bool_)
    is_sized = np.zeros(len(sections), np.bool_)
    for at in range(len(states)):
        status, sentence, use = mentions.status[at], mentions.sentence[at], uses[mentions.finding[at]]
        states[at] = _OF_STATUS[status]
        if status == c.UNCERTAIN:
            states[at] = _OF_GRADE[manners[mentions.cue[at]] & c.CERTAINTY_MASK]
        if use >= 0 and (use <= _ANOTHER or status != c.ABSENT):
            attributes[sentence, use] = True
        is_sized[sentence] |= wants_size[mentions.finding[at]] & (states[at] < PAST)
        denials[count], count = at, count + ((sections[sentence] == c.ADDENDUM) & (status == c.ABSENT))
    return states, attributes, is_sized, denials[:count]


@compiled
def _features(
    entries: Ints, sentences: Ints, firsts: Ints, states: Ints, attributes: Flags, uses: Ints,
    owners: Ints, needs: Ints, where: Flags, rule_order: Ints, rule_bounds: Ints, is_wanted: Flags,
) -> tuple[Ints, Ints]:  # fmt: skip
    """Features, and the sentence of each."""
    found, places = [np.int64(each) for each in range(0)], [np.int64(each) for each in range(0)]
    best, shown, start = np.full(len(is_wanted), FEATURES), np.empty(len(is_wanted), np.int64), 0
    while start < len(entries):
        sentence, stop, count = sentences[start], start, 0
        while stop < len(entries) and sentences[stop] == sentence:
            stop += 1
        for at in range(start, stop):
            for place in range(rule_bounds[entries[at]], rule_bounds[entries[at] + 1]):
                rule = rule_order[place]
                is_there, has_place = needs[rule] == ANYWHERE, needs[rule] == AT_SITE
                for other in range(max(start, at - 4 * _SITE_REACH), start if is_there else stop):
                    if firsts[other] > firsts[at] + _SITE_REACH:
                        break
                    if firsts[other] >= firsts[at] - _SITE_REACH:
                        is_there |= where[rule, entries[other]]
                        has_place |= uses[entries[other]] == PLACE
                if is_there or not has_place:
                    if best[owners[rule]] == FEATURES:
                        shown[count], count = owners[rule], count + 1
                    best[owners[rule]] = min(best[owners[rule]], states[at])
        for place in range(count):
            finding = shown[place]
            if is_wanted[finding, best[finding]]:
                found.append(finding * FEATURES + best[finding])
                places.append(np.int64(sentence))
            for attribute in range(len(ATTRIBUTES) if best[finding] < PAST else 0):
                if is_wanted[finding, len(STATES) + attribute] and attributes[sentence, attribute]:
                    found.append(finding * FEATURES + len(STATES) + attribute)
                    places.append(np.int64(sentence))
            best[finding] = FEATURES
        start = stop
    return np.array(found, dtype=np.int64), np.array(places, dtype=np.int64)
