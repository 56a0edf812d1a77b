"""The words of follow-ups, and the intervals among them: "in 3-6 months", "annually", "半年後"."""

from functools import cache

from radsift.core.arrays import Ints, compiled, inlined
from radsift.extraction.concepts import catalogue
from radsift.extraction.records import Table
from radsift.extraction.wording import SCALE, Term, Wording
from radsift.text import codes as c
from radsift.text.tokens import CONTENT, SPACED

TESTS = ("", "ct", "mri", "ultrasound", "radiograph", "mammography", "pet", "biopsy", "endoscopy", "imaging")
BIOPSY, IMAGING = TESTS.index("biopsy"), TESTS.index("imaging")

_KINDS = (
    *(
        "advice",
        "advice_before",
        "request_before",
        "purpose",
        "offer",
        "offer_before",
        "condition",
        "heading",
    ),
    *("again", "same", "unnamed", "vague", "further", "routine", "other", "denial_before", "denial_after"),
    *("negation", "earlier", "past_before", "past_after", "general", "legend", "and", "or", "then", "pause"),
    *("range", "between", "ahead_before", "ahead_after", "lasting_before", "lasting_after", "ignore"),
)
(
    ADVICE, ADVICE_BEFORE, REQUEST_BEFORE, PURPOSE, OFFER, OFFER_BEFORE, CONDITION, HEADING,
    AGAIN, SAME, UNNAMED, VAGUE, FURTHER, ROUTINE, OTHER, DENIAL_BEFORE, DENIAL_AFTER,
    NEGATION, EARLIER, PAST_BEFORE, PAST_AFTER, GENERAL, LEGEND, AND, OR, THEN, PAUSE,
    RANGE, BETWEEN, AHEAD_BEFORE, AHEAD_AFTER, LASTING_BEFORE, LASTING_AFTER, IGNORE,
) = (1 << bit for bit in range(len(_KINDS)))  # fmt: skip

_UNITS = ("", "hour", "day", "week", "month", "year")
_HOUR, _DAY, _WEEK, _MONTH, _YEAR = range(1, len(_UNITS))
_LARGEST_NUMBER = 365
_LONGEST_LIST = 5


class FollowUpTerm(Term):
    test: int
    covers: int
    sign: int
    number: int
    unit: int
    interval: int


class Interval:
    """The tokens `first : end`. The days are 0 unless the report counts in weeks, days or hours."""

    first: int
    end: int
    months_min: float
    months_max: float
    days_max: float
    is_ahead: bool


@cache
def follow_up_wording() -> Wording:
    numbers = [("number", number * SCALE, [str(number)]) for number in range(1, _LARGEST_NUMBER + 1)]
    halves = [("number", whole * SCALE + SCALE // 2, [f"{whole}.5", f"{whole},5"]) for whole in range(3)]
    keys = {"test": TESTS, "sign": TESTS, "unit": _UNITS, "covers": tuple(catalogue().places)}
    return Wording("followups", FollowUpTerm, _KINDS, keys, [*numbers, *halves])


@compiled
def read_interval(terms: Table, at: int, found: Interval, shapes: Ints, roles: Ints) -> int:
    """Fill `found` with the interval that starts at this term, if one does. Returns its last term, or 0."""
    term, before = terms[at], terms[at - 1]
    if term.interval:
        last, found.days_max = at, 0
        found.months_min = found.months_max = term.interval / SCALE
    else:
        last = _read_numbers(terms, at, found, shapes, roles) if term.number else 0
    if not last:
        return 0
    after, end = terms[last + 1], terms[last].end
    kinds_before = before.kind * (before.end == term.first)
    kinds_after = after.kind * (after.first - end <= (not shapes[end] & CONTENT))
    names_test = after.first - end <= 1 and (after.test > 0 or after.kind & AGAIN != 0)
    found.first, found.end = term.first, end
    found.is_ahead = bool(term.interval or kinds_before & AHEAD_BEFORE or kinds_after & AHEAD_AFTER)
    is_lasting = kinds_before & LASTING_BEFORE and not (
        names_test or term.interval or kinds_after & AHEAD_AFTER
    )
    if kinds_after & LASTING_AFTER or is_lasting:
        found.months_max = 0
    return last


@inlined
def _read_numbers(terms: Table, at: int, found: Interval, shapes: Ints, roles: Ints) -> int:
    """A number or a range with its unit. Of a list, as in "at 1, 3 and 5 years", the first is taken."""
    low = high = terms[at].number
    low_unit, last = _unit_after(terms, at, roles)
    high_unit, is_list = low_unit, False
    for _ in range(_LONGEST_LIST):
        sign, end = terms[last + 1], terms[last].end
        is_joined = sign.first - end <= (roles[end] == c.COMMA) and sign.kind & (RANGE | AND | OR) != 0
        other = last + 1 + is_joined
        gap = terms[other].first - (sign.end if is_joined else end)
        # "Three-six months" loses its hyphen, but "a 6-month CT" has one number.
        if not (is_joined or gap) and shapes[end] & SPACED:
            break
        if not terms[other].number or gap > (roles[end] == c.COMMA and not is_joined):
            break
        is_range = not gap and not (is_joined and sign.kind & AND and not terms[at - 1].kind & BETWEEN)
        unit, reached = _unit_after(terms, other, roles)
        if high_unit and not (is_range and is_joined and unit):
            break
        is_list |= not is_range
        high, high_unit, last = high if is_list else terms[other].number, unit, reached
        if unit:
            break
    # "6/12" is an interval, but "6/12/2020" is a date.
    is_date = (
        not shapes[terms[last].first] & CONTENT
        and terms[last + 1].first == terms[last].end
        and (terms[last + 1].kind & OR != 0)
    )
    if not high_unit or is_date:
        return 0
    found.months_min = _length(low / SCALE, low_unit or high_unit)[0]
    found.months_max, found.days_max = _length(high / SCALE, high_unit)
    return last * (found.months_min <= found.months_max)


@inlined
def _unit_after(terms: Table, at: int, roles: Ints) -> tuple[int, int]:
    last = at + 1 + (roles[terms[at].end] == c.DASH and terms[at + 1].first == terms[at].end)
    is_next = terms[last].unit > 0 and terms[last].first == terms[last - 1].end
    return (terms[last].unit, last) if is_next else (0, at)


@inlined
def _length(number: float, unit: int) -> tuple[float, float]:
    """In months, of which a week is a quarter, and in days where those are exact."""
    if unit >= _MONTH:
        return number * (12.0 if unit == _YEAR else 1.0), 0.0
    days = number * 7.0 if unit == _WEEK else number if unit == _DAY else number / 24
    return days / (30 if days % 30 == 0 and unit == _DAY else 28), days
