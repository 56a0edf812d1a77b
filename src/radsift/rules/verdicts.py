"""One status for each finding of a report, from all its mentions.

1. Indication, history and a preliminary report give nothing present or uncertain: a history is historical,
   and the others are hypothetical.
2. An addendum overrules the earlier mentions that it can be about: not those of the other side, and none
   when it only denies some kind ("no other", "no tension").
3. The body of the report outranks indication and history.
4. Present outranks uncertain, then absent, historical and hypothetical. A firmer hedge outranks a weaker.
"""

import numpy as np

from radsift.core.arrays import Flags, Ints, compiled, inlined
from radsift.rules.mentions import Mentions
from radsift.text import codes as c
from radsift.text.corpus import Corpus
from radsift.text.sections import Sentences

NO_MENTION = -1
_FIRMNESS = np.argsort([c.UNLIKELY, c.POSSIBLE, c.DIFFERENTIAL, c.PROBABLE])
_RANKS = np.argsort([c.HYPOTHETICAL, c.HISTORICAL, c.ABSENT, c.UNCERTAIN, c.PRESENT]) * len(_FIRMNESS)
_BODY_RANK = len(_RANKS) * len(_FIRMNESS)
_SIDES = c.LEFT | c.RIGHT
_QUALIFIER_REACH = 10


def in_context(corpus: Corpus, mentions: Mentions) -> Ints:
    """Each mention's status, given the section that it stands in."""
    section, status = corpus.sentences.section[mentions.sentence], mentions.status
    is_claim = (section >= c.INDICATION) & ((status == c.PRESENT) | (status == c.UNCERTAIN))
    is_past = ((section == c.HISTORY) | (section == c.EARLIER_REPORT)) & (status == c.PRESENT)
    return np.where(is_claim, np.where(is_past, c.HISTORICAL, c.HYPOTHETICAL), status).astype(np.int32)


def choose_mentions(corpus: Corpus, mentions: Mentions, counts_for: Flags, is_opposite: Flags) -> Ints:
    """Shape (reports, findings, 2): the deciding mention, and one that contradicts it, or NO_MENTION.

    `counts_for[f, g]` says whether a mention of finding f counts for finding g. A finding that `is_opposite`
    has no contradiction. In its place is a claim of its own terms, which outlives a corrected one.
    """
    marks, sentences = corpus.marks, corpus.sentences
    firmness = _FIRMNESS[corpus.certainties(mentions.cue)] * (mentions.status == c.UNCERTAIN)
    ranks = (
        _RANKS[mentions.status]
        + firmness
        + _BODY_RANK * (sentences.section[mentions.sentence] < c.INDICATION)
    )
    qualifiers = _qualifiers(mentions, sentences, marks.role, marks.hints)
    addenda = _addendum_numbers(corpus)[mentions.sentence]
    return _choose(mentions, ranks, qualifiers, addenda, counts_for, is_opposite)


def _addendum_numbers(corpus: Corpus) -> Ints:
    """For each sentence: 0 outside an addendum, and otherwise a number that grows from one to the next."""
    sentences = corpus.sentences
    headings = np.flatnonzero(corpus.marks.heading == c.ADDENDUM + 1)
    following = np.searchsorted(sentences.first, headings, side="right")
    starts = following[np.append(0, sentences.end)[following] <= headings]
    numbers = np.searchsorted(starts, np.arange(len(sentences.first)), side="right")
    return np.where(sentences.section == c.ADDENDUM, numbers, 0)


@compiled
def _qualifiers(mentions: Mentions, sentences: Sentences, roles: Ints, hints: Ints) -> Ints:
    """The side of each mention, and whether it is narrowed to some kind, from the words around it."""
    found = np.zeros(len(mentions.first), np.int64)
    for at in range(len(found)):
        first, sentence = mentions.first[at], mentions.sentence[at]
        for step, limit in ((-1, sentences.first[sentence] - 1), (1, sentences.end[sentence] + 0)):
            for token in range(first, limit, step):
                is_outside = token < first or token >= mentions.end[at]
                if abs(token - first) > _QUALIFIER_REACH or (
                    is_outside and roles[token] in (c.COMMA, c.AND, c.STOP)
                ):
                    break
                found[at] |= hints[token] & (_SIDES | (c.ANOTHER if step < 0 else 0))
    return found


@inlined
def _is_about(qualifiers: int, other: int, status: int) -> bool:
    """Whether a mention can be about the same thing as another."""
    if status == c.ABSENT and qualifiers & c.ANOTHER:
        return False
    return not (qualifiers & _SIDES and other & _SIDES) or qualifiers & other & _SIDES != 0


@compiled
def _choose(
    mentions: Mentions, ranks: Ints, qualifiers: Ints, addenda: Ints, counts_for: Flags, is_opposite: Flags
) -> Ints:
    findings, statuses, bounds = mentions.finding, mentions.status, mentions.bounds
    chosen = np.full((len(bounds) - 1, len(counts_for), 2), NO_MENTION, np.int64)
    # The last addendum to settle each finding, for a mention on no side, the left, the right, and both.
    settled = np.zeros((len(counts_for), 4), np.int64)
    for report in range(len(chosen)):
        settled[:] = 0
        for at in range(bounds[report], bounds[report + 1]):
            if addenda[at] and statuses[at] <= c.UNCERTAIN:
                for side in range(4):
                    if _is_about(qualifiers[at], side * c.LEFT, statuses[at]):
                        settled[findings[at], side] = addenda[at]
        for at in range(bounds[report], bounds[report + 1]):
            if addenda[at] >= settled[findings[at], (qualifiers[at] & _SIDES) // c.LEFT]:
                for target in range(len(counts_for)):
                    best = chosen[report, target, 0]
                    if counts_for[findings[at], target] and (best == NO_MENTION or ranks[at] > ranks[best]):
                        chosen[report, target, 0] = at
        for at in range(bounds[report], bounds[report + 1]):
            best = chosen[report, findings[at], 0]
            if is_opposite[findings[at]]:
                stands = addenda[at] >= settled[findings[at], (qualifiers[at] & _SIDES) // c.LEFT]
                if stands and statuses[at] in (c.PRESENT, c.UNCERTAIN) and findings[best] != findings[at]:
                    chosen[report, findings[at], 1] = at
                continue
            if (
                best == NO_MENTION
                or findings[best] != findings[at]
                or min(ranks[at], ranks[best]) < _BODY_RANK
            ):
                continue
            denial, claim = (at, best) if statuses[at] == c.ABSENT else (best, at)
            is_opposed = statuses[denial] == c.ABSENT and statuses[claim] in (c.PRESENT, c.UNCERTAIN)
            if is_opposed and _is_about(qualifiers[denial], qualifiers[claim], c.ABSENT):
                chosen[report, findings[at], 1] = at
    return chosen
