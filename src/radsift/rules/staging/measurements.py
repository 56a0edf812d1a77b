"""What each size in a clause is the size of."""

from typing import NamedTuple

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.terms import Term

# Tokens between a word and the size that it introduces: "from about 15 mm".
_GAP = 1
# "Previously" reaches this many tokens past a comma.
_ASIDE = 4
_ADJECTIVES = 7
# "Over 7 cm" is on the far side of a limit of 70 mm, and still prints as 70.
_HAIR = 1e-6


class Measurements(NamedTuple):
    """Today's sizes in mm. A node goes by its `short` axis."""

    whole: list[float]
    solid: list[float]
    short: list[float]


def measure(terms: list[Term], is_subsolid: bool) -> Measurements:
    found = Measurements([], [], [])
    marks = [term for term in terms if term.kind & (v.SIZE | v.MEASURE | v.LESION)]
    part, is_earlier, phrase = "", False, -1
    for at, term in enumerate(marks):
        if term.phrase != phrase and not (at and term.first - marks[at - 1].end <= _ASIDE):
            is_earlier = False
        phrase = term.phrase
        if not term.kind & v.SIZE:
            is_earlier = term.value == "earlier" or (is_earlier and term.value != "now")
            if term.value in ("solid", "whole", "short") or (term.value == "solid_word" and is_subsolid):
                is_spent = term.value != "short" and at and _touches(marks[at - 1], term)
                part = "" if is_spent or not term.certainty else term.value
            continue
        before = {each.value for each in marks[max(at - 2, 0) : at] if term.first - each.end <= _GAP}
        after = {each.value for each in marks[at + 1 : at + 3] if _touches(term, each)}
        if _leads_to_solid(marks, at):
            after.add("solid")
        # In "from 15 mm to 22 mm" and "15mm から 22mm" the first is past, but not in "3 cm from the hilum".
        if not (is_earlier or "not_next" in before or "not_last" in after or not term.certainty):
            size = term.longest + _HAIR * ("over" in before or "just_over" in after)
            if part.startswith("solid") or "solid" in after or ("solid_word" in after and is_subsolid):
                found.solid.append(size)
            else:
                found.whole.append(size)
                found.short.append(term.shortest)
        part, is_earlier = "", False
    return found


def _leads_to_solid(marks: list[Term], at: int) -> bool:
    """Whether adjectives alone part this size from the solid part: "4 mm central solid component"."""
    size, rest = marks[at], [each for each in marks[at + 1 :] if each.phrase == marks[at].phrase]
    rest = [each for each in rest if each.value != "solid" or each.first - size.end <= _ADJECTIVES]
    return bool(rest) and rest[0].value == "solid" and not any(each.kind & v.SIZE for each in rest)


def _touches(size: Term, word: Term) -> bool:
    return bool(size.kind & v.SIZE) and word.first == size.end
