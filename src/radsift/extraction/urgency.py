"""What a report says of urgent findings: that one is not new, that it is critical, and who was told."""

from functools import cache

import numpy as np

from radsift.core.arrays import Flags, Ints, compiled, inlined
from radsift.extraction.records import Mention, Table
from radsift.extraction.wording import Term, Wording
from radsift.text import codes as c
from radsift.text.corpus import Corpus
from radsift.text.sections import Sentences
from radsift.text.tokens import CONTENT

_KINDS = (
    *("old", "fresh", "alarm", "told", "passed", "person", "attempt", "not_before", "not_after", "unrelated"),
    "ignore",
)
_OLD, _FRESH, _ALARM, _TOLD, _PASSED, _PERSON, _ATTEMPT, _NOT_BEFORE, _NOT_AFTER, _UNRELATED, _ = (
    1 << bit for bit in range(len(_KINDS))
)
UNTOLD, ATTEMPTED, TOLD = range(3)
# In tokens: from a word of telling to one that says that it has not happened.
_REACH = 6
# In tokens: from a finding to a word for its age.
_PHRASE = 12


class Urgency:
    """The terms of a corpus as it was read."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self.terms = corpus, urgency_wording().find(corpus)[0]

    def ages(self, mentions: Table) -> tuple[Flags, Flags]:
        """For each mention of a finding: whether a word calls it old, and whether one calls it new."""
        corpus, terms = self._corpus, self.terms[self.terms["kind"] & (_OLD | _FRESH) != 0]
        kinds = _ages(mentions, terms, terms["first"].copy(), corpus.sentences, corpus.marks.role)
        return kinds & _OLD != 0, kinds & _FRESH != 0

    def notices(self) -> tuple[Ints, Flags]:
        """For each term: UNTOLD, ATTEMPTED or TOLD, and whether it calls this report's result critical."""
        corpus = self._corpus
        return _notices(self.terms, corpus.sentences, corpus.tokens.shape, corpus.marks.role)


@cache
def urgency_wording() -> Wording:
    return Wording("critical", Term, _KINDS, {})


@compiled
def _ages(mentions: Table, terms: Table, firsts: Ints, sentences: Sentences, roles: Ints) -> Ints:
    """The words of its own phrase, and any after it but before another finding: "infarct, likely old"."""
    kinds = np.zeros(len(mentions), np.int64)
    for at, row in enumerate(mentions):
        if not row.finding:
            continue
        first, end, stop = row.first, row.end, sentences.end[row.sentence]
        while first > max(sentences.first[row.sentence], row.first - _PHRASE):
            if roles[first - 1] in (c.STOP, c.WITH, c.CAUSE) or (
                roles[first - 1] in (c.COMMA, c.AND) and at and _is_within(mentions[at - 1], row, first)
            ):
                break
            first -= 1
        for other in mentions[at + 1 : at + _PHRASE]:
            if other.first >= row.end and other.sentence == row.sentence and other.finding != row.finding:
                stop = min(stop, other.first)
        has_next = stop < sentences.end[row.sentence]
        while end < min(stop, row.end + _PHRASE) and roles[end] not in (c.STOP, c.WITH, c.CAUSE):
            if has_next and roles[end] in (c.COMMA, c.AND, c.PREPOSITION):
                break
            end += 1
        for term in terms[np.searchsorted(firsts, first) : np.searchsorted(firsts, end)]:
            kinds[at] |= term.kind
    return kinds


@inlined
def _is_within(earlier: Mention, row: Mention, token: int) -> bool:
    """Whether the sentence has named something else before this token."""
    return earlier.sentence == row.sentence and earlier.end <= token


@compiled
def _notices(terms: Table, sentences: Sentences, shapes: Ints, roles: Ints) -> tuple[Ints, Flags]:
    levels, is_alarm, at = np.zeros(len(terms), np.int8), np.zeros(len(terms), np.bool_), 1
    while at < len(terms) - 1:
        sentence, end, kinds = terms[at].sentence, at, 0
        while terms[end].sentence == sentence:
            kinds, end = kinds | terms[end].kind, end + 1
        section = sentences.section[sentence]
        # The request may tell of a call about an earlier study.
        is_read = (
            section not in (c.INDICATION, c.HISTORY, c.NOTICE, c.EARLIER_REPORT) and not kinds & _UNRELATED
        )
        last_attempt = 0
        for each in range(at, end if is_read else 0):
            kind = terms[each].kind
            if kind & _ATTEMPT:
                levels[each], last_attempt = ATTEMPTED, each
            elif kind & (_TOLD | _PASSED | _ALARM) and not _is_undone(terms, each, shapes, roles):
                is_alarm[each] = kind & _ALARM != 0
                # "Paged, with no answer" tells nobody. "After two attempts, Dr Lee was informed" does.
                is_told = kind & _TOLD or (
                    kind & _PASSED and kinds & (_PERSON | _ALARM) and not kinds & _ATTEMPT
                )
                levels[each] = TOLD * (
                    is_told != 0 and not (last_attempt and terms[last_attempt].end + 1 >= terms[each].first)
                )
        if last_attempt:
            levels[at:last_attempt] = np.minimum(levels[at:last_attempt], ATTEMPTED)
        at = end
    return levels, is_alarm


@inlined
def _is_undone(terms: Table, at: int, shapes: Ints, roles: Ints) -> bool:
    term = terms[at]
    for other in terms[max(at - _REACH, 0) : at + _REACH]:
        is_before = other.kind & _NOT_BEFORE and other.end <= term.first
        if other.sentence != term.sentence or not (
            is_before or (other.kind & _NOT_AFTER and other.first >= term.end)
        ):
            continue
        first, end = (other.end, term.first) if is_before else (term.end, other.first)
        is_near = end - first <= _REACH // (1 + (is_before != 0))
        for token in range(first, end if is_near else 0):
            is_near &= shapes[token] & CONTENT != 0 or roles[token] not in (c.COMMA, c.STOP)
        if is_near:
            return True
    return False
