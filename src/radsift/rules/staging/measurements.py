"""What each size in a clause is the size of."""

from typing import NamedTuple

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.terms import Term

# Distances in tokens. A word introduces a size across a _GAP: "from about 15 mm". "Previously" reaches
# across an _ASIDE after a comma, and a size across _ADJECTIVES to its noun: "4 mm central solid part".
_GAP, _ASIDE, _ADJECTIVES = 1, 4, 7
# "Over 7 cm" is on the far side of a limit of 70 mm, and still prints as 70.
_HAIR = 1e-6
_WHOLE = ("whole", "including")
_MARKS = v.SIZE | v.MEASURE | v.LESION | v.OTHER | v.BENIGN


class Measurements(NamedTuple):
    """Today's sizes in mm. A node goes by its `short` axis."""

    whole: list[float]
    solid: list[float]
    short: list[float]


def measure(terms: list[Term], is_subsolid: bool) -> Measurements:
    found = Measurements([], [], [])
    marks = [term for term in terms if term.kind & _MARKS]
    sizes = [term for term in marks if term.kind & v.SIZE]
    if sizes and any(term.value == "solid_and_whole" for term in marks):
        # "Solid/total = 14/28 mm", in either order.
        lengths = [term.longest for term in sizes[:2]] if sizes[1:] else [sizes[0].longest, sizes[0].shortest]
        return Measurements([max(lengths)], [min(lengths)], [])
    solid_words = ("solid", "solid_word") if is_subsolid else ("solid",)
    has_relation = any(term.kind & v.RELATION for term in terms)
    axes: list[float] = []
    is_solid = is_earlier = False
    for at, term in enumerate(marks):
        last = marks[at - 1] if at else term
        is_earlier &= term.phrase == last.phrase or term.first - last.end <= _ASIDE
        if not term.kind & v.SIZE:
            is_spent = last.kind & v.SIZE and last.end == term.first
            is_earlier = (term.value == "earlier" and not is_spent) or (is_earlier and term.value != "now")
            if term.value in (*solid_words, *_WHOLE):
                is_solid = term.value not in _WHOLE and bool(term.certainty) and not is_spent
            continue
        rest = [each for each in marks[at + 1 : at + 5] if each.phrase == term.phrase]
        before = {each.value for each in marks[max(at - 2, 0) : at] if term.first - each.end <= _GAP}
        after = {each.value for each in rest if each.first == term.end}
        is_aside = is_earlier or "not_next" in before or "not_last" in after
        is_aside |= len(sizes) > 1 and _is_of_another(term, rest)
        # A lesion may lie "over a length of 6 cm", or touch something over that length.
        is_aside |= "span" in before | after and has_relation
        if term.certainty and not is_aside:
            shift = ("over" in before or "just_over" in after) - ("under" in before or "just_under" in after)
            is_solid &= after.isdisjoint(_WHOLE)
            if is_solid or not after.isdisjoint(solid_words) or _leads_to_solid(term, rest):
                found.solid.append(term.longest + shift * _HAIR)
            else:
                found.whole.append(term.longest + shift * _HAIR)
                is_axis = last.value == "short" and term.first - last.end <= _ASIDE
                (axes if is_axis else found.short).append(term.shortest + shift * _HAIR)
        # In "solid core up from 6 mm to 9 mm" both sizes are the solid part's.
        is_solid, is_earlier = is_solid and is_aside and not found.solid, False
    return found._replace(short=axes) if axes else found


def _leads_to_solid(size: Term, rest: list[Term]) -> bool:
    is_next = bool(rest) and rest[0].value == "solid" and rest[0].first - size.end <= _ADJECTIVES
    return is_next and not any(each.kind & v.SIZE for each in rest)


def _is_of_another(size: Term, rest: list[Term]) -> bool:
    """Whether it is the cyst's in "a 15 mm nodule in the wall of a 45 mm cyst"."""
    is_next = rest and rest[0].kind & (v.OTHER | v.BENIGN) and rest[0].first - size.end <= _GAP + 1
    return bool(is_next)
