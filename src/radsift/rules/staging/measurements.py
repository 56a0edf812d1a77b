"""What each size in a clause is the size of."""

from typing import NamedTuple

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.terms import Term

# Tokens between a size and a word that belongs to it: "8 mm の充実成分", "from about 15 mm".
_GAP = 1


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
        if term.phrase != phrase:
            is_earlier, phrase = False, term.phrase
        if not term.kind & v.SIZE:
            is_earlier = term.value == "earlier" or (is_earlier and term.value != "now")
            if term.value in ("solid", "whole", "short") or (term.value == "solid_word" and is_subsolid):
                is_spent = term.value != "short" and at and _touches(marks[at - 1], term)
                part = "" if is_spent or not term.certainty else term.value
            continue
        before = {each.value for each in marks[max(at - 2, 0) : at] if term.first - each.end <= _GAP}
        after = {each.value for each in marks[at + 1 : at + 3] if _touches(term, each)}
        # In "from 15 mm to 22 mm" and "15mm から 22mm" the first is past, but not in "3 cm from the hilum".
        if not (is_earlier or "not_next" in before or "not_last" in after or not term.certainty):
            if part.startswith("solid") or "solid" in after or ("solid_word" in after and is_subsolid):
                found.solid.append(term.longest)
            else:
                found.whole.append(term.longest)
                found.short.append(term.shortest)
        part, is_earlier = "", False
    return found


def _touches(size: Term, word: Term) -> bool:
    return bool(size.kind & v.SIZE) and word.phrase == size.phrase and word.first - size.end <= _GAP
