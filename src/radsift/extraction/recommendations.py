"""Each further test that a report's sentences recommend, or say is not wanted.

A sentence is cut into one part for each test, at the conjunction between two. A part with no advice,
condition or interval of its own may share its neighbour's: "If in pain, MRI and CT are advised".
"""

import numpy as np

from radsift.core.arrays import Ints, compiled, inlined
from radsift.extraction import intervals as w
from radsift.extraction.intervals import IMAGING, Interval, read_interval
from radsift.extraction.records import Table, layout
from radsift.text import codes as c
from radsift.text.corpus import Corpus
from radsift.text.sections import Sentences
from radsift.text.tokens import CONTENT, IDEOGRAPH, NEW_LINE, NEW_PARAGRAPH

# In words: between those of one name, from a cue to the test next to it, and from any advice to its test.
_ONE_NAME, _CLOSE, _REACH = 3, 7, 24
# A longer sentence is read in pieces, which keeps the time linear.
_MOST_TERMS = 200
# In sentences, under a heading.
_LONGEST_LIST = 8
_LEADING = w.ADVICE_BEFORE | w.REQUEST_BEFORE | w.OFFER_BEFORE
_CUES = _LEADING | w.ADVICE | w.OFFER | w.PURPOSE
_JOINTS = w.AND | w.OR | w.THEN | w.PAUSE
_PAST = w.PAST_BEFORE | w.EARLIER
_COMMA = w.IGNORE


class Recommendation:
    """A test on the tokens `first : end`, in the part `part_first : part_end` of its sentence."""

    first: int
    end: int
    report: int
    sentence: int
    test: int
    covers: int  # The place that its name implies.
    regions: int  # The parts of the body that it is to cover, as `studies` counts them.
    finding: int  # The concept that it is for.
    finding_first: int
    finding_end: int
    part_first: int
    part_end: int
    cue_first: int
    cue_end: int
    interval_first: int
    interval_end: int
    months_min: float  # 0 if there is no interval.
    months_max: float
    days_max: float
    is_conditional: bool
    is_denied: bool
    is_routine: bool
    is_unnamed: bool
    is_same: bool  # It is this study over again.
    is_unsure: bool  # It is one of several to choose from, or the report takes it back.
    # While its sentence is read: its terms, the kinds that join it to the test before, and whether it counts.
    term: int
    last: int
    kinds: int
    is_advised: bool
    is_offered: bool


_RECOMMENDATION, _INTERVAL = layout(Recommendation), layout(Interval)


def read_recommendations(corpus: Corpus, terms: Table, bounds: Ints) -> Table:
    """In order, from the terms of `follow_up_wording`."""
    shapes = corpus.tokens.shape
    # Two ideographs are about a word, and punctuation is none.
    places = np.cumsum(_WEIGHTS[shapes], dtype=np.int32)
    return _read(terms, bounds, corpus.sentences, shapes, corpus.marks.role, places)


_WEIGHTS = np.array(
    [0 if not shape & CONTENT else 1 if shape & IDEOGRAPH else 2 for shape in range(256)], np.int8
)


@inlined
def _apart(places: Ints, end: int, first: int) -> int:
    """How many words lie between a phrase's end and the first token of a later one."""
    return int(places[first - 1] - places[end - 1]) // 2


@compiled
def _read(terms: Table, bounds: Ints, sentences: Sentences, shapes: Ints, roles: Ints, places: Ints) -> Table:
    found, interval, count = np.zeros(len(terms) + 1, _RECOMMENDATION), np.zeros(1, _INTERVAL)[0], 0
    for report in range(len(bounds) - 1):
        at, heading, heading_at, begin = bounds[report], 0, 0, count
        while at < bounds[report + 1]:
            sentence, end, kinds, has_test = terms[at].sentence, at, 0, False
            while terms[end].sentence == sentence and end - at < _MOST_TERMS:
                kinds, has_test, end = kinds | terms[end].kind, has_test or terms[end].test > 0, end + 1
            if heading and _ends_list(sentences, shapes, heading_at, sentence):
                heading = 0
            for each in range(at, end if kinds & (w.HEADING | w.LEGEND) else 0):
                if _is_heading(terms[each], sentences, shapes, roles, places):
                    heading, heading_at = terms[each].kind & (w.HEADING | w.LEGEND), sentence
                    terms[each].kind &= w.ADVICE | w.AGAIN if heading == w.HEADING else 0
            section = sentences.section[sentence]
            is_body = section < c.INDICATION or (
                section in (c.TECHNIQUE, c.COMPARISON) and kinds & (w.ADVICE | w.ADVICE_BEFORE)
            )
            is_rule = heading & w.LEGEND and sentence > heading_at
            if is_body and not (kinds & w.GENERAL or is_rule):
                is_title = sentence == sentences.bounds[report] and (
                    sentence + 1 < sentences.bounds[report + 1]
                    or sentences.end[sentence] - sentences.first[sentence] > 2 * _REACH
                )
                rows = found[count:]
                tests = (
                    _find_tests(terms, at, end, rows, shapes, roles, places)
                    if has_test or kinds & w.AGAIN
                    else 0
                )
                if tests:
                    _cut(terms, rows[:tests], sentences.first[sentence], sentences.end[sentence], roles)
                    is_item = heading == w.HEADING or _is_closing_note(terms, at, end, sentences, roles)
                    is_listed = is_item and not _has_verb(rows[0], roles)
                    for row in rows[:tests]:
                        _read_part(
                            terms,
                            at,
                            end,
                            row,
                            interval,
                            is_listed,
                            is_title and row.first - sentences.first[sentence] <= _REACH,
                            shapes,
                            roles,
                            places,
                        )
                    _share(rows[:tests], places)
                    count += _keep(rows[:tests])
                elif count > begin and (heading or kinds & _CUES) and not kinds & w.OTHER:
                    _add_interval(terms, at, end, found[count - 1], interval, shapes, roles)
            at = end
    return found[:count]


@inlined
def _is_heading(term: w.FollowUpTerm, sentences: Sentences, shapes: Ints, roles: Ints, places: Ints) -> bool:
    if not term.kind & (w.HEADING | w.LEGEND):
        return False
    first = sentences.first[term.sentence]
    is_marked = roles[term.end] in (c.COLON, c.DASH, c.CLOSE) or shapes[term.end] & NEW_LINE != 0
    is_opening = term.first <= first or _apart(places, first, term.first) <= _ONE_NAME
    return bool(term.end <= first or (is_marked and (is_opening or roles[term.end] == c.COLON)))


@inlined
def _ends_list(sentences: Sentences, shapes: Ints, heading_at: int, sentence: int) -> bool:
    if sentence - heading_at > _LONGEST_LIST or sentences.section[sentence] != sentences.section[heading_at]:
        return True
    for token in range(sentences.end[heading_at], sentences.first[sentence] + 1):
        if shapes[token] & NEW_PARAGRAPH:
            return True
    return False


@inlined
def _is_closing_note(terms: Table, first: int, end: int, sentences: Sentences, roles: Ints) -> bool:
    """A later line of the impression, such as "Routine follow-up" or "Dedicated liver MRI"."""
    term, sentence = terms[first], terms[first].sentence
    start, stop = sentences.first[sentence], sentences.end[sentence]
    is_later = sentence > sentences.bounds[term.report] and sentences.section[sentence - 1] == c.IMPRESSION
    is_opened = term.first == start and term.kind & (w.AGAIN | w.FURTHER) != 0
    for other in terms[first:end]:
        is_opened &= not other.kind & (w.PAST_AFTER | w.OTHER)
    return is_later and is_opened and stop - start <= 2 * _CLOSE and c.VERB not in roles[start:stop]


@inlined
def _has_verb(row: Recommendation, roles: Ints) -> bool:
    """Under a heading, "Mammography does not find every cancer" is no item of the list."""
    return c.VERB in roles[row.end : min(row.part_end, row.end + _ONE_NAME)]


@compiled
def _between(terms: Table, last: int, at: int, roles: Ints) -> int:
    """The kinds of the terms between two, with _COMMA for any comma."""
    kinds = 0
    for term in terms[last + 1 : at]:
        kinds |= term.kind & ~_COMMA
    for token in range(terms[last].end, terms[at].first):
        kinds |= _COMMA * (roles[token] == c.COMMA)
    return kinds


@compiled
def _find_tests(
    terms: Table, first: int, end: int, rows: Table, shapes: Ints, roles: Ints, places: Ints
) -> int:
    """Words that name one test, as "follow-up chest CT scan" does, make one row. Returns the count."""
    count, at = 0, first
    while at < end:
        if not (terms[at].test or terms[at].kind & w.AGAIN):
            if count and _is_next_step(terms, at, end, rows[count - 1]):
                rows[count] = rows[count - 1]
                row, count = rows[count], count + 1
                row.term, row.last, row.first, row.end = at, at, terms[at].first, terms[at].end
            at += 1
            continue
        row, name, last, kinds = rows[count], at, at, terms[at].kind
        for other in range(at + 1, end):
            term = terms[other]
            if _apart(places, terms[last].end, term.first) > _ONE_NAME:
                break
            if term.test or term.kind & w.AGAIN:
                is_same = not (_is_named(term) and _is_named(terms[name])) or term.test == terms[name].test
                if not is_same or _between(terms, last, other, roles) & (_JOINTS | _COMMA | _PAST):
                    break
                name = other if _is_named(term) > _is_named(terms[name]) else name
                last, kinds = other, kinds | term.kind | w.FURTHER * (not term.kind & w.VAGUE)
        row.term, row.last, row.test, row.covers = at, last, terms[name].test or IMAGING, terms[name].covers
        row.first, row.end = terms[at].first, terms[last].end
        row.report, row.sentence, row.is_unnamed = (
            terms[at].report,
            terms[at].sentence,
            not _is_named(terms[name]),
        )
        row.is_same = row.is_unnamed and kinds & w.SAME != 0 and not _is_plain_imaging(terms[at : last + 1])
        row.is_unsure = terms[at].kind & w.VAGUE != 0 and at == last
        if not _is_past(terms, at, last, shapes, roles, places):
            count += 1
        at = last + 1
    # "Follow-up with CT" is one test. "No biopsy is needed, but follow-up is" has two.
    kept = 0
    for each in range(count):
        row, is_spare = rows[each], False
        for other in range(count if row.is_unnamed else 0):
            low, high = min(row.term, rows[other].term), max(row.term, rows[other].term)
            is_spare |= not (rows[other].is_unnamed or _between(terms, low, high, roles) & w.PAUSE)
        rows[kept] = row
        kept += not is_spare
    return kept


@inlined
def _is_next_step(terms: Table, at: int, end: int, last: Recommendation) -> bool:
    """The second interval of "CT at 6 months, then at 18 months" stands for the same test again."""
    if not (terms[at].number or terms[at].interval) or terms[at].first - last.end > _REACH:
        return False
    has_first, has_then = False, False
    for term in terms[max(last.term - _ONE_NAME, 0) : at]:
        if has_then and term.number:
            return False
        has_first |= term.sentence == last.sentence and term.unit + term.interval > 0
        has_then |= has_first and term.kind & w.THEN != 0 and term.first >= last.end
    has_unit = False
    for term in terms[at : min(end, at + _CLOSE)]:
        has_unit |= term.unit + term.interval > 0
        if term.test or term.kind & w.AGAIN:
            return False
    return has_then and has_unit


@inlined
def _is_plain_imaging(terms: Table) -> bool:
    """ "Repeat imaging" leaves the test open, where "repeat the scan" does not."""
    is_plain = False
    for term in terms:
        is_plain |= term.kind & (w.UNNAMED | w.VAGUE | w.SAME) == w.UNNAMED
    return is_plain


@inlined
def _is_named(term: w.FollowUpTerm) -> bool:
    return bool(term.test and not term.kind & w.UNNAMED)


@inlined
def _is_past(terms: Table, at: int, last: int, shapes: Ints, roles: Ints, places: Ints) -> bool:
    first, end = terms[at].first, terms[last].end
    if terms[at].kind & _CUES:
        return False
    for other in range(at - 1, max(at - _ONE_NAME - 1, 0), -1):
        term = terms[other]
        if term.sentence != terms[at].sentence or term.kind & (_CUES | w.AND | w.PAUSE | w.OTHER | w.THEN):
            break
        if _apart(places, term.end, first) > 2 or _is_parted(term.end, first, shapes, roles) or term.unit:
            break
        if term.kind & _PAST:
            return True
    after = terms[last + 1]
    is_next = after.sentence == terms[at].sentence and _apart(places, end, after.first) <= 1
    return bool(is_next and after.kind & w.PAST_AFTER and not _is_parted(end, after.first, shapes, roles))


@inlined
def _is_parted(end: int, first: int, shapes: Ints, roles: Ints) -> bool:
    for token in range(end, first):
        if roles[token] in (c.COMMA, c.COLON, c.STOP, c.DASH, c.CLOSE) and not shapes[token] & CONTENT:
            return True
    return False


@compiled
def _cut(terms: Table, rows: Table, first: int, end: int, roles: Ints) -> None:
    """Each test's part starts at the strongest joint after the test before it, and of equals at the last."""
    rows[0].part_first, rows[0].kinds = min(first, rows[0].first), 0
    for at in range(1, len(rows)):
        row, last = rows[at], rows[at - 1]
        # A word such as "recommend" goes with the test after it.
        opening = row.term
        for other in range(row.term - 1, last.last, -1):
            is_denial = terms[other].kind & w.DENIAL_BEFORE and row.first - terms[other].end <= 1
            opening = (
                other if (terms[other].kind & _LEADING or is_denial) and opening == row.term else opening
            )
        row.part_first, row.kinds, strongest = terms[opening].first, 0, 0
        for token in range(last.end, terms[opening].first):
            if roles[token] == c.COMMA and not strongest:
                row.part_first, row.kinds, strongest = token, _COMMA, 1
        for term in terms[last.last + 1 : opening]:
            strength = 4 if term.kind & (w.PAUSE | w.THEN) else 2 * (term.kind & (w.AND | w.OR) != 0)
            comma = _COMMA * (roles[term.first - 1] == c.COMMA)
            strength += strength == 2 and comma > 0
            if strength and strength >= strongest:
                row.part_first, row.kinds, strongest = term.first, term.kind & _JOINTS | comma, strength
        last.part_end = row.part_first
    rows[len(rows) - 1].part_end = max(end, rows[len(rows) - 1].end)
    for at in range(len(rows) - 2, 0, -1):
        if rows[at].kinds == _COMMA and rows[at + 1].kinds & w.OR:
            rows[at].kinds = w.OR


@compiled
def _read_part(
    terms: Table, first: int, end: int, row: Recommendation, interval: Interval, is_listed: bool,
    is_title: bool, shapes: Ints, roles: Ints, places: Ints,
) -> None:  # fmt: skip
    """What the words of a test's own part say of it."""
    row.cue_first = row.cue_end = row.interval_first = row.interval_end = 0
    row.months_min = row.months_max = row.days_max = 0
    row.is_advised = row.is_offered = row.is_denied = row.is_conditional = False
    low, high, kinds, is_ahead = row.term, row.last + 1, 0, False
    while low > first and terms[low - 1].first >= row.part_first and not terms[low - 1].kind & w.PAUSE:
        if _apart(places, terms[low - 1].end, row.first) > _REACH:
            break
        low -= 1
    while high < end and terms[high].first < row.part_end and not terms[high].kind & w.PAUSE:
        if _apart(places, row.end, terms[high].first) > _REACH:
            break
        high += 1
    at = low
    while at < high:
        term, last = terms[at], read_interval(terms, at, interval, shapes, roles)
        kinds |= term.kind
        if last and interval.months_max and (not row.months_max or (interval.is_ahead and not is_ahead)):
            _set_interval(row, interval)
            is_before = 0 <= row.first - interval.end <= _ONE_NAME and not _is_parted(
                interval.end, row.first, shapes, roles
            )
            is_ahead = interval.is_ahead or (is_before and not row.is_unnamed)
        elif at < row.term:
            _read_before(terms, at, row, roles, places)
        elif at > row.last:
            _read_after(terms, at, row, roles)
        elif term.kind & _CUES:
            _advise(row, term)
        at = max(at, last) + 1
    row.is_conditional, row.is_routine = kinds & w.CONDITION != 0, kinds & w.ROUTINE != 0
    if row.is_unsure and not (row.months_max or kinds & (w.FURTHER | w.AGAIN)):
        row.is_advised = row.is_denied = False
        row.test = 0
    is_bare = not (is_title or kinds & w.PAST_AFTER) and _is_order(row, is_ahead, roles, places)
    row.is_advised, row.is_unsure = row.is_advised or is_listed or is_bare, False


@inlined
def _is_order(row: Recommendation, is_ahead: bool, roles: Ints, places: Ints) -> bool:
    """ "Follow-up CT in 6 months" and "If pain persists, MRI" have no verb, and need no word of advice."""
    is_then = row.is_conditional and roles[row.first - 1] in (c.COMMA, c.COLON) and not row.is_unnamed
    is_near = (
        max(_apart(places, row.end, row.interval_first), _apart(places, row.interval_end, row.first))
        <= _CLOSE
        if is_ahead
        else False
    )
    end = min(row.part_end, max(row.end, row.interval_end) + _ONE_NAME)
    return (is_near or is_then) and c.VERB not in roles[row.end : end]


@inlined
def _advise(row: Recommendation, cue: w.FollowUpTerm) -> None:
    if not row.is_advised or cue.kind & (w.OFFER | w.OFFER_BEFORE):
        row.cue_first, row.cue_end = cue.first, cue.end
    row.is_advised, row.is_offered = True, row.is_offered or cue.kind & (w.OFFER | w.OFFER_BEFORE) != 0


@inlined
def _read_before(terms: Table, at: int, row: Recommendation, roles: Ints, places: Ints) -> None:
    term, between = terms[at], _between(terms, at, row.term, roles)
    apart = _apart(places, term.end, row.first)
    if term.kind & w.DENIAL_BEFORE and apart <= _ONE_NAME and not between & (_COMMA | _CUES | w.CONDITION):
        row.is_denied = True
    if term.kind & _CUES & ~(w.PURPOSE | w.REQUEST_BEFORE * (apart > _CLOSE)):
        _advise(row, term)


@inlined
def _read_after(terms: Table, at: int, row: Recommendation, roles: Ints) -> None:
    term, between = terms[at], _between(terms, row.last, at, roles)
    # "The CT is degraded, and clinical correlation is advised" advises only that.
    is_others = between & w.OTHER != 0 and (between & _COMMA != 0 or _has_verb(row, roles))
    if is_others or row.is_denied:
        return
    if (
        term.kind & w.DENIAL_AFTER
        and not between & (_CUES | w.CONDITION)
        and not (row.is_advised and between & _COMMA)
    ):
        row.is_denied = True
    elif term.kind & (w.ADVICE | w.OFFER) and not (row.is_advised and between & (_COMMA | w.AND)):
        for before in terms[max(row.last, at - _ONE_NAME) : at]:
            row.is_denied |= before.kind & w.NEGATION != 0 and term.first - before.end <= _ONE_NAME
        _advise(row, term)
    elif term.kind & w.PURPOSE and not row.is_advised and not _has_verb(row, roles):
        _advise(row, term)


@inlined
def _set_interval(row: Recommendation, interval: Interval) -> None:
    row.months_min, row.months_max, row.days_max = interval.months_min, interval.months_max, interval.days_max
    row.interval_first, row.interval_end = interval.first, interval.end


@inlined
def take_interval(row: Recommendation, other: Recommendation) -> None:
    row.months_min, row.months_max, row.days_max = other.months_min, other.months_max, other.days_max
    row.interval_first, row.interval_end = other.interval_first, other.interval_end


@compiled
def _share(rows: Table, places: Ints) -> None:
    for at in range(1, len(rows)):
        row, last = rows[at], rows[at - 1]
        # "No biopsy or ultrasound is advised"
        row.is_denied |= last.is_denied and row.kinds & w.OR != 0 and not 0 < row.cue_first < row.first
        if not row.kinds & w.PAUSE and last.cue_first < last.first:
            _take_over(row, last, _apart(places, last.end, row.first), last.interval_end <= last.end)
        elif not row.kinds & w.PAUSE and not (row.is_advised or row.is_denied):
            # "CT is advised, followed by biopsy"
            row.is_advised = last.is_advised and _apart(places, row.part_first, row.first) <= _CLOSE
            row.is_offered, row.cue_first, row.cue_end = last.is_offered, last.cue_first, last.cue_end
    for at in range(len(rows) - 2, -1, -1):
        row, following = rows[at], rows[at + 1]
        if following.kinds and not following.kinds & w.PAUSE and row.cue_first < row.first:
            apart = _apart(places, row.end, following.first)
            if following.cue_first >= following.first or following.cue_first == row.cue_first:
                _take_over(row, following, apart, following.interval_first >= following.end)


@inlined
def _take_over(row: Recommendation, other: Recommendation, apart: int, shares_interval: bool) -> None:
    joint = row.kinds if row.first > other.first else other.kinds
    is_pair = apart <= _CLOSE and not (joint & w.THEN or joint == w.AND | _COMMA)
    if not (row.cue_first or row.is_denied) and apart <= _REACH:
        row.is_denied = other.is_denied and is_pair
        row.is_advised |= other.is_advised and not other.is_denied
        row.is_offered, row.cue_first, row.cue_end = other.is_offered, other.cue_first, other.cue_end
    if (is_pair and not joint & _COMMA) or other.first < row.first:
        row.is_conditional |= other.is_conditional and (is_pair or other.cue_first == row.cue_first)
    if is_pair and shares_interval and not row.months_max and row.test != w.BIOPSY:
        take_interval(row, other)


@compiled
def _keep(rows: Table) -> int:
    """Move the rows that count to the front. Of tests to choose from, the first stands for all."""
    kept = 0
    for at in range(len(rows)):
        row = rows[at]
        row.is_conditional |= row.is_offered
        if not (row.test and (row.is_advised or row.is_denied)):
            continue
        if kept and row.kinds & w.OR and not (row.is_denied or rows[kept - 1].is_denied):
            rows[kept - 1].is_unsure = True
            continue
        rows[kept] = row
        kept += 1
    return kept


@compiled
def _add_interval(
    terms: Table, first: int, end: int, row: Recommendation, interval: Interval, shapes: Ints, roles: Ints
) -> None:
    """ "CT is advised. This should be done in 3 months." """
    for at in range(first, end if terms[first].sentence == row.sentence + 1 and not row.months_max else 0):
        if read_interval(terms, at, interval, shapes, roles):
            if interval.months_max and (interval.is_ahead or roles[interval.first - 1] == c.COLON):
                _set_interval(row, interval)
            return
