"""Each place where a report gives a category, such as "BI-RADS 4A", and how far it is this study's own."""

from functools import cache

import numpy as np

from radsift.core.arrays import Flags, Ints, compiled, inlined
from radsift.extraction.records import Table, layout
from radsift.extraction.wording import Term, Wording
from radsift.text import codes as c
from radsift.text.corpus import Corpus
from radsift.text.tokens import CONTENT, NEW_LINE, NEW_PARAGRAPH, NUMBER, SPACED, WORD

SYSTEMS = ("", "bi_rads", "lung_rads", "pi_rads", "ti_rads", "li_rads", "o_rads", "cad_rads")
LEVELS = ("", "0", "1", "2", "3", "4", "4A", "4B", "4C", "4X", "5", "6", "M", "TIV")
_BI_RADS, _LUNG_RADS = SYSTEMS.index("bi_rads"), SYSTEMS.index("lung_rads")
_FOUR, _FIVE = LEVELS.index("4"), LEVELS.index("5")

# A statement counts only where its system has none of a higher standing. NOT_OWN never does.
NOT_OWN, IN_WORDS, DOUBTFUL, PLAIN, OVERALL = range(5)

_KINDS = (
    *("category", "bridge", "left", "right", "overall", "range", "now", "earlier", "doubt", "earlier_after"),
    *("denial", "unit", "other_scale", "legend", "general", "particular", "short", "ordinary", "ignore"),
)
(
    _CATEGORY, _BRIDGE, _LEFT, _RIGHT, _OVERALL, _RANGE, _NOW, _EARLIER, _DOUBT, _EARLIER_AFTER,
    _DENIAL, _UNIT, _OTHER_SCALE, _LEGEND, _GENERAL, _PARTICULAR, _SHORT, _ORDINARY, _IGNORE,
) = (1 << bit for bit in range(len(_KINDS)))  # fmt: skip
_SIDES = _LEFT | _RIGHT
_PASSED = _CATEGORY | _BRIDGE | _SIDES | _OVERALL | _NOW | _EARLIER | _DOUBT

# In tokens: from a name to its level, from a word to the category that it is about, and within a legend.
_BRIDGED, _NEAR, _LISTED = 14, 7, 60
_SHORTEST_LEGEND = 3


class _Term(Term):
    system: int
    topic: int
    level: int
    letter: int
    meaning: int


class Statement:
    """The tokens `first : end`, from the system's name to its level."""

    first: int
    end: int
    report: int
    sentence: int
    system: int
    level: int
    standing: int
    side: int
    is_unsure: bool  # It is one of two levels, or its system is not named.
    is_particular: bool
    follows_legend: bool


_STATEMENT = layout(Statement)


def read_categories(corpus: Corpus) -> tuple[Table, Flags]:
    """The statements in order, and for each report and each of SYSTEMS whether it is named in the body."""
    terms, bounds = category_wording().find(corpus)
    marks = corpus.marks
    return _read(terms, bounds, corpus.tokens.shape, marks.role, marks.hints, corpus.sentences.section)


@cache
def category_wording() -> Wording:
    keys = {"system": SYSTEMS, "topic": SYSTEMS} | dict.fromkeys(("level", "letter", "meaning"), LEVELS)
    return Wording("categories", _Term, _KINDS, keys)


@compiled
def _read(
    terms: Table, bounds: Ints, shapes: Ints, roles: Ints, hints: Ints, sections: Ints
) -> tuple[Table, Flags]:
    found, count = np.zeros(len(terms), _STATEMENT), 0
    is_named = np.zeros((len(bounds) - 1, len(SYSTEMS)), np.bool_)
    for report in range(len(bounds) - 1):
        first, end, begin = bounds[report], bounds[report + 1], count
        system, is_guessed = _settle_systems(terms, first, end)
        at = first if system else end
        while at < end:
            term = terms[at]
            system = term.system or system
            if term.system and not term.kind & _SHORT and sections[term.sentence] < c.INDICATION:
                is_named[report, system] = True
            if term.level or (term.meaning and system == _BI_RADS):
                row = found[count]
                row.report, row.system, row.is_unsure = report, system, is_guessed
                before = found[count - 1].end if count > begin else 0
                last = _state(terms, at, first, row, before, shapes, roles, hints)
                if last and sections[row.sentence] >= c.INDICATION:
                    # A heading's section may run on into a body that has no heading of its own.
                    may_be_body = sections[row.sentence] in (c.TECHNIQUE, c.NOTICE) or row.standing == OVERALL
                    row.standing = min(row.standing, DOUBTFUL * may_be_body)
                count, at = count + (last > 0), max(at, last)
            at += 1
        _drop_legends(found[begin:count])
    return found[:count], is_named


@inlined
def _settle_systems(terms: Table, first: int, end: int) -> tuple[int, bool]:
    """The system of a category that no name precedes, and whether only the report's topic gives it."""
    topics = topic = system = 0
    for term in terms[first:end]:
        topics |= 1 << term.topic | 1 << term.system * (term.kind & _SHORT == 0)
        topic = topic or term.topic * (term.topic in (_BI_RADS, _LUNG_RADS))
    for at in range(first, end):
        term, after = terms[at], terms[at + 1]
        if term.kind & _SHORT and not (topics >> term.system & 1 and after.first - term.end <= 1):
            term.system = 0
        system = system or term.system
    return system or topic, not system


@compiled
def _state(
    terms: Table, at: int, floor: int, row: Statement, before: int, shapes: Ints, roles: Ints, hints: Ints
) -> int:
    """Fill the row, if the level at this term is stated. Returns its last term, or else 0.

    `before` is where the report's last statement ended.
    """
    term = terms[at]
    level, last = _level(terms, at, shapes)
    is_numbering = shapes[term.first] & NEW_LINE != 0 and (
        hints[term.end] & c.FULL_STOP != 0 or roles[term.end] == c.CLOSE
    )
    is_numbering &= not (terms[at - 1].system and terms[at - 1].end == term.first)
    if _has_unit(terms, last) or (
        is_numbering and not (shapes[term.end + 1] & NEW_LINE or terms[at + 1].meaning)
    ):
        return 0
    anchor, kinds = _anchor(terms, at, floor, before, shapes, hints)
    is_named = anchor > 0 and (terms[anchor].system > 0 or terms[anchor].kind & _CATEGORY != 0)
    if not term.level and not (anchor and terms[anchor].system):
        return 0
    is_next = before > 0 and term.first - before <= _LISTED
    is_own = is_named or (
        is_next and term.level > 0 and _continues(terms, at, last, kinds, before, shapes, roles)
    )
    is_listed = is_next and (shapes[term.first] & NEW_LINE or roles[term.first - 1] in (c.COMMA, c.STOP))
    if kinds & _OTHER_SCALE or not (is_own or is_listed):
        return 0
    row.level, row.standing = level, NOT_OWN if not is_own else PLAIN if term.level else IN_WORDS
    start, sign, other = anchor if is_named else at, terms[last + 1], terms[last + 2]
    is_joined = sign.kind & _RANGE != 0 and other.level > 0 and other.first - terms[last].end == 1
    if terms[start - 1].kind & _EARLIER and is_joined and shapes[sign.first] & CONTENT:
        # "Upgraded from BI-RADS 3 to 4A"
        (row.level, last), kinds = _level(terms, last + 2, shapes), kinds | _NOW
    last = _take_range(terms, last, row, shapes)
    row.first, row.end, row.sentence = terms[start].first, terms[last].end, term.sentence
    _weigh(terms, start, last, floor, kinds, row, before, shapes, roles)
    row.is_particular &= is_named
    return last


@inlined
def _level(terms: Table, at: int, shapes: Ints) -> tuple[int, int]:
    """With its letter, as in "4A" and "4-b", and the last of its terms."""
    term = terms[at]
    if term.level != _FOUR:
        return term.level or term.meaning, at
    last = at + 1 + (terms[at + 1].kind & _RANGE != 0 and not shapes[term.end] & CONTENT)
    letter = terms[last]
    gap = letter.first - term.end
    if not letter.letter or gap > 1 or (gap and shapes[term.end] & CONTENT):
        return term.level, at
    is_word = letter.kind & _ORDINARY and shapes[letter.first] & SPACED and not terms[last + 1].meaning
    if shapes[letter.first] & NEW_LINE or (is_word and shapes[letter.end] & (WORD | NEW_LINE) == WORD):
        return term.level, at
    return letter.letter, last


@inlined
def _has_unit(terms: Table, last: int) -> bool:
    return bool(terms[last + 1].kind & _UNIT and terms[last + 1].first == terms[last].end)


@compiled
def _anchor(terms: Table, at: int, floor: int, before: int, shapes: Ints, hints: Ints) -> tuple[int, int]:
    """The name or the word for a category that a level follows, or 0, and the kinds of the words between."""
    anchor, kinds, other = 0, 0, at - 1
    token = terms[at].first - 1
    while terms[at].first - token <= _BRIDGED and token >= before and other >= floor:
        term = terms[other]
        if term.end > token:
            if term.system:
                return other, kinds
            kinds |= term.kind * (not anchor or term.kind & (_OTHER_SCALE | _OVERALL) != 0)
            if not (term.kind & _PASSED or (term.meaning and terms[at].level)) and shapes[token] & CONTENT:
                break
            anchor = other if term.kind & _CATEGORY and not anchor else anchor
            token, other = term.first - 1, other - 1
        elif shapes[token] & CONTENT or hints[token] & c.FULL_STOP:
            break
        else:
            token -= 1
    # "Density: scattered (category 2)"
    while anchor and other >= floor and terms[other].sentence == terms[anchor].sentence:
        if terms[anchor].first - terms[other].end > _NEAR or terms[other].system:
            break
        kinds, other = kinds | terms[other].kind & _OTHER_SCALE, other - 1
    return anchor, kinds


@inlined
def _continues(terms: Table, at: int, last: int, kinds: int, before: int, shapes: Ints, roles: Ints) -> bool:
    """Whether a level with no name goes on from the last one: "right 2, left 4", "and 4 on the left"."""
    term, end = terms[at], terms[last].end
    is_alone = not shapes[end] & CONTENT or shapes[end] & NEW_LINE != 0 or terms[last + 1].meaning > 0
    if kinds & (_SIDES | _NOW | _OVERALL):
        return bool(is_alone and not shapes[end + 1] & NUMBER)
    if (
        shapes[term.first] & NUMBER
        and roles[term.first - 1] in (c.COMMA, c.AND)
        and term.first - before <= _NEAR
    ):
        for after in terms[last + 1 : last + 4]:
            if after.kind & _SIDES and after.first - end <= 2:
                return True
    return False


@compiled
def _take_range(terms: Table, last: int, row: Statement, shapes: Ints) -> int:
    """ "3-4" is the higher, and unsure. "4/5" is 4 out of 5. "1 to 5" is no statement."""
    sign = terms[last + 1]
    if not sign.kind & _RANGE or sign.first != terms[last].end:
        return last
    other = terms[last + 2]
    if not other.level or other.first != sign.end or shapes[sign.first] & NEW_LINE:
        return last
    level, end = _level(terms, last + 2, shapes)
    is_sign = not shapes[sign.first] & CONTENT
    if _has_unit(terms, end) or (is_sign and shapes[sign.first] & SPACED and shapes[other.end] & WORD):
        return last
    if is_sign and level >= _FIVE and terms[last].level < level:
        return end
    row.is_unsure, row.level = True, max(row.level, level)
    row.standing *= (
        other.level - terms[last].level <= 1 or terms[last].level >= _FOUR or not terms[last].level
    )
    return end


@compiled
def _weigh(
    terms: Table, start: int, last: int, floor: int, kinds: int, row: Statement, before: int,
    shapes: Ints, roles: Ints,
) -> None:  # fmt: skip
    """Set the standing from the other words of its sentence."""
    is_other, is_doubtful, is_near = kinds & (_EARLIER | _DENIAL) != 0 and not kinds & _NOW, False, True
    is_adjacent, is_settled, reached, seen = True, kinds & _NOW != 0, row.first, kinds
    row.follows_legend = False
    for at in range(start - 1, max(floor, start - _LISTED) - 1, -1):
        term = terms[at]
        row.follows_legend |= (
            term.kind & _LEGEND != 0 and term.end > before and row.first - term.end <= _BRIDGED
        )
        if term.sentence != terms[start].sentence or term.end <= before:
            if row.first - term.end > _BRIDGED:
                break
            continue
        for token in range(term.end, reached):
            is_near &= roles[token] not in (c.COMMA, c.STOP) or shapes[token] & CONTENT != 0
            is_adjacent = False
        is_near &= row.first - term.end <= _NEAR
        is_settled |= term.kind & _NOW != 0
        kinds |= term.kind & _NOW * is_near
        if not is_settled:
            is_other |= (term.kind & _EARLIER != 0 and is_near) or (term.kind & _DENIAL != 0 and is_adjacent)
            is_doubtful |= term.kind & (_EARLIER | _DOUBT | _OTHER_SCALE * is_near) != 0
        is_adjacent &= term.kind & _BRIDGE != 0
        seen |= term.kind & ~(_SIDES * (seen & _SIDES != 0)) & ~(_OVERALL * (not is_near))
        reached = term.first
    reached, is_near = row.end, True
    for term in terms[last + 1 : last + _LISTED]:
        if term.sentence != row.sentence or term.system or term.level or shapes[term.first] & NEW_PARAGRAPH:
            break
        for token in range(reached, term.first):
            is_near &= roles[token] not in (c.COMMA, c.STOP, c.VERB, c.AFFIRMING)
        is_near &= term.first - row.end <= 2 and not term.kind & _NOW
        is_other |= is_near and term.kind & _EARLIER_AFTER != 0 and not kinds & _NOW
        seen |= term.kind & (_PARTICULAR | _GENERAL | _SIDES * (seen & _SIDES == 0))
        reached = term.end
    row.side, row.is_particular = (seen & _SIDES) // _LEFT, seen & (_SIDES | _PARTICULAR) != 0
    if is_other:
        row.standing = NOT_OWN
    elif is_doubtful or (seen & _GENERAL and not row.is_particular):
        row.standing = min(row.standing, DOUBTFUL)
    elif seen & _OVERALL and row.standing == PLAIN and not row.side:
        row.standing = OVERALL


@inlined
def _drop_legends(rows: Table) -> None:
    """A legend lists one system's levels in order, and says nothing of this patient."""
    first = 0
    while first < len(rows):
        end = first + 1
        while end < len(rows) and not (rows[first].is_particular or rows[end].is_particular):
            row, last = rows[end], rows[end - 1]
            is_same = row.level == last.level and row.standing != last.standing
            if row.system != last.system or row.first - last.end > _LISTED or row.follows_legend:
                break
            if row.level <= last.level and not (is_same and end > first + 1):
                break
            end += 1
        if end - first >= _SHORTEST_LEGEND - rows[first].follows_legend:
            for row in rows[first + (rows[first].standing == OVERALL) : end]:
                row.standing = NOT_OWN
        first = end
