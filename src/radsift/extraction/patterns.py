"""Mentions of the findings that a user defines, in a term pack or a search."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Flags, Floats, Ints, compiled, inlined
from radsift.core.runs import totals_before
from radsift.extraction.records import STATUS_IN
from radsift.text import codes as c
from radsift.text.assertions import NO_CUE, is_predicate
from radsift.text.corpus import Corpus
from radsift.text.matching import Matcher, Matches
from radsift.text.ratios import stated_ratio
from radsift.text.tokens import ALL_CAPS, WORD

PHRASE_KINDS = (
    "terms",
    "exclude",
    "unless",
    "sites",
    "descriptors",
    "normal",
    "unless_called",
    "ratios",
    "capitals",
)
TERM, EXCLUDE, UNLESS, SITE, DESCRIPTOR, NORMAL, CALLED, RATIO, CAPITALS = range(len(PHRASE_KINDS))
NO_MENTION = -1
_KINDS = len(PHRASE_KINDS)
_UNLESS_REACH = 30
_LONGEST_PHRASE = 12
_SUBJECT_LENGTH = 4


@dataclass(frozen=True)
class Pattern:
    """`phrases` has a set for each of PHRASE_KINDS.

    `within` is the greatest distance from a site to its descriptor, and `above` the highest normal ratio.
    """

    name: str
    phrases: tuple[frozenset[str], ...]
    within: int = 8
    above: float = 0.0

    def __post_init__(self) -> None:
        # The last kinds may be left out, as they are in key-term models saved without them.
        object.__setattr__(
            self, "phrases", (*self.phrases, *[frozenset()] * (len(PHRASE_KINDS) - len(self.phrases)))
        )


class BareMentions(NamedTuple):
    """Mentions before any attribute is read: `Matches`, with a finding in place of a group.

    A site and its descriptor make one mention. One `is_ambiguous` when only capitals make it an abbreviation,
    and its neighbour is in capitals too.
    """

    first: Ints
    end: Ints
    finding: Ints
    sentence: Ints
    status: Ints
    cue: Ints
    bounds: Ints
    is_ambiguous: Flags

    def in_context(self, corpus: Corpus) -> "BareMentions":
        """With the statuses that their sections allow."""
        return self._replace(status=STATUS_IN[corpus.sentences.section[self.sentence], self.status])


class Patterns:
    """The `others` are further groups of phrases, which are matched in the same pass and counted."""

    def __init__(self, patterns: Sequence[Pattern], others: Iterable[Iterable[str]] = ()) -> None:
        self._matcher = Matcher([*(phrases for each in patterns for phrases in each.phrases), *others])
        self._within = np.array([each.within for each in patterns])
        self._has = np.array([[bool(phrases) for phrases in each.phrases] for each in patterns])
        self._above = np.array([each.above for each in patterns])

    def find(self, corpus: Corpus) -> BareMentions:
        return self._among(self._matcher.find(corpus), corpus)

    def find_and_count(self, corpus: Corpus, others: int) -> tuple[BareMentions, Ints]:
        """Also shape (1 + others, reports): the matches of any phrase, then those of each of the `others`."""
        matches = self._matcher.find(corpus)
        groups = (matches.group == len(self._within) * _KINDS + other for other in range(others))
        counts = np.diff([matches.bounds, *(totals_before(each, matches.bounds) for each in groups)])
        return self._among(matches, corpus), counts

    def _among(self, matches: Matches, corpus: Corpus) -> BareMentions:
        marks, shapes = corpus.marks, corpus.tokens.shape
        *columns, ratios = _mentions(matches, marks.role, marks.hints, shapes, self._within, self._has)
        found = BareMentions._make(columns)
        return _compare_ratios(corpus, found, ratios, self._above) if len(ratios) else found


def _compare_ratios(corpus: Corpus, found: BareMentions, ratios: Ints, above: Floats) -> BareMentions:
    """A named ratio is a mention only with its value, which makes it present or absent."""
    is_kept = np.ones(len(found.first), dtype=bool)
    reports = found.bounds.searchsorted(ratios, side="right") - 1
    places = (ratios, reports, found.end[ratios], corpus.sentences.end[found.sentence[ratios]])
    for row, report, end, stop in zip(*(each.tolist() for each in places), strict=True):
        value, first, found.end[row] = stated_ratio(corpus, report, end, stop)
        is_kept[row] = value is not None
        if value is not None and found.status[row] == c.PRESENT and value <= above[found.finding[row]]:
            found.status[row], found.cue[row] = c.ABSENT, first
    bounds = totals_before(is_kept, found.bounds)
    return BareMentions._make(bounds if column is found.bounds else column[is_kept] for column in found)


@compiled
def _mentions(
    matches: Matches, roles: Ints, hints: Ints, shapes: Ints, within: Ints, has: Flags
) -> tuple[Ints, Ints, Ints, Ints, Ints, Ints, Ints, Flags, Ints]:
    """The columns of BareMentions, and the places of the ratios among them."""
    found, bounds = np.empty((7, len(matches.first)), np.int32), np.zeros(len(matches.bounds), np.int64)
    is_ambiguous, count, ratios = np.empty(len(matches.first), np.bool_), 0, 0
    for report in range(len(bounds) - 1):
        for at in range(matches.bounds[report], matches.bounds[report + 1]):
            finding, kind = divmod(matches.group[at], _KINDS)
            if finding >= len(within) or kind in (EXCLUDE, UNLESS, SITE, CALLED):
                continue
            if (kind == CAPITALS and not shapes[matches.first[at]] & ALL_CAPS) or (
                has[finding, EXCLUDE] and _is_excluded(matches, at)
            ):
                continue
            first, end, status, cue = matches.first[at], matches.end[at], matches.status[at], matches.cue[at]
            if kind in (DESCRIPTOR, NORMAL):
                site = _nearest(matches, roles, hints, shapes, at, SITE, within[finding])
                if site < 0 or (kind == NORMAL and status != c.PRESENT):
                    continue
                first, end = min(first, matches.first[site]), max(end, matches.end[site])
                if kind == NORMAL:
                    status, cue = c.ABSENT, matches.first[at]
            elif (
                has[finding, UNLESS]
                and _nearest(matches, roles, hints, shapes, at, UNLESS, _UNLESS_REACH) >= 0
            ) or (has[finding, CALLED] and _is_called(matches, roles, hints, at)):
                continue
            found[0, count], found[1, count], found[2, count] = first, end, finding
            found[3, count], found[4, count] = matches.sentence[at], status
            found[5, count], found[6, ratios] = NO_CUE if status == c.PRESENT else cue, count
            is_ambiguous[count] = kind == CAPITALS and (shapes[first - 1] | shapes[end]) & ALL_CAPS != 0
            count, ratios = count + 1, ratios + (kind == RATIO)
        bounds[report + 1] = count
    columns = found[0, :count], found[1, :count], found[2, :count], found[3, :count], found[4, :count]
    return (*columns, found[5, :count], bounds, is_ambiguous[:count], found[6, :ratios])


@inlined
def _is_excluded(matches: Matches, at: int) -> bool:
    """Whether an exclusion of the same finding covers this match."""
    first, exclusion = matches.first[at], matches.group[at] // _KINDS * _KINDS + EXCLUDE
    for step in (-1, 1):
        other = at + step
        while 0 <= other < len(matches.first) and first - _LONGEST_PHRASE <= matches.first[other] <= first:
            if matches.group[other] == exclusion and matches.end[other] >= matches.end[at]:
                return True
            other += step
    return False


@inlined
def _is_called(matches: Matches, roles: Ints, hints: Ints, at: int) -> bool:
    """Whether a word that cancels the term is its own adjective, as in "calcified 4 mm nodule"."""
    wanted = matches.group[at] // _KINDS * _KINDS + CALLED
    for step in (-1, 1):
        other = at + step
        while (
            0 <= other < len(matches.first)
            and abs(matches.first[other] - matches.first[at]) <= _LONGEST_PHRASE
        ):
            if matches.group[other] == wanted and matches.sentence[other] == matches.sentence[at]:
                is_own = matches.status[other] != c.ABSENT and not _is_excluded(matches, other)
                for token in range(matches.end[min(at, other)], matches.first[max(at, other)]):
                    is_own &= roles[token] in (c.NO_ROLE, c.DESCRIPTOR, c.MODIFIER, c.DASH) or (
                        step > 0 and roles[token] == c.VERB
                    )
                    is_own &= not hints[token] & c.NOUN
                if is_own and (step < 0 or hints[matches.end[other]] & c.FULL_STOP):
                    return True
            other += step
    return False


@inlined
def _nearest(matches: Matches, roles: Ints, hints: Ints, shapes: Ints, at: int, kind: int, reach: int) -> int:
    """The closest match of this kind and the same finding that is part of the same statement, or -1."""
    wanted, best, best_gap = matches.group[at] // _KINDS * _KINDS + kind, -1, reach + 1
    after = matches.end[at]
    has_own_noun = (
        kind == SITE and shapes[after] & WORD != 0 and not roles[after] and not hints[after] & c.FILLER
    )
    for step in (-1, 1):
        other = at + step
        while 0 <= other < len(matches.first) and matches.sentence[other] == matches.sentence[at]:
            left, right = min(at, other), max(at, other)
            gap = matches.first[right] - matches.end[left]
            # In "a pericardial effusion and a left effusion", the first effusion has used up "pericardial".
            is_claimed = kind == UNLESS and step < 0 and matches.group[other] == matches.group[at]
            if gap >= best_gap + _LONGEST_PHRASE or is_claimed:
                break
            is_candidate = matches.group[other] == wanted and gap < best_gap
            if (
                is_candidate
                and (kind == UNLESS or not _is_excluded(matches, other))
                and _are_joined(matches, roles, hints, left, right, step < 0 and has_own_noun)
            ):
                best, best_gap = other, gap
            other += step
    return best


@inlined
def _are_joined(
    matches: Matches, roles: Ints, hints: Ints, left: int, right: int, has_own_noun: bool
) -> bool:
    """Whether two matches belong to one statement. The right one `has_own_noun` in "heart, enlarged hila"."""
    before = matches.first[left] - 1
    has_verb = roles[before] == c.VERB or (roles[before] == c.DESCRIPTOR and roles[before - 1] == c.VERB)
    is_complete = is_listed = has_subject = False
    for at in range(matches.end[left], matches.first[right]):
        role = roles[at]
        if role == c.STOP or (role == c.AFFIRMING and is_listed):
            return False
        if role in (c.COMMA, c.AND, c.WITH):
            is_complete, is_listed, has_subject = has_verb, True, False
        elif is_predicate(role):
            # A second clause: "the heart is normal and the hila are enlarged".
            if is_complete and has_subject:
                return False
            has_verb = True
        has_subject |= role in (c.NO_ROLE, c.DEFINITE)
    if not is_listed:
        return True
    if has_own_noun and (is_complete or not has_subject):
        return False
    for at in range(matches.end[right], min(matches.end[right] + _SUBJECT_LENGTH, len(roles) - 1)):
        if is_predicate(roles[at]):
            return not (is_complete or c.AFFIRMING in (roles[at], roles[at + 1]))
        if roles[at] not in (c.NO_ROLE, c.INSIDE) or hints[at] & c.FULL_STOP:
            break
    return True
