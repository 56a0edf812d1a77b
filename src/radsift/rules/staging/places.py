"""Pairing the places of a clause with their sides."""

from dataclasses import replace
from typing import NamedTuple

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.terms import Term

ANY_LOBE = "lung"
OPPOSITE = {"right": "left", "left": "right"}
_LIST_GAP = 2


class Place(NamedTuple):
    """`side` is right, left, both, same, opposite or empty."""

    side: str
    name: str

    @property
    def system(self) -> str:
        """The "bone" of "bone: rib"."""
        return self.name.partition(":")[0]

    def __str__(self) -> str:
        return f"{_SIDE_WORDS.get(self.side, self.side)} {self.name}".strip()


_SIDE_WORDS = {"both": "bilateral", "same": "ipsilateral", "opposite": "contralateral"}


def find_places(terms: list[Term], kinds: int) -> list[Place]:
    """A side holds for the places listed after it, or else for those before: "the hilum on the right"."""
    places: list[Place] = []
    sides: list[str] = []
    carried, phrase, phrase_start, last = "", -1, 0, -1
    for term in terms:
        if term.phrase != phrase:
            if sides and len(places) > phrase_start:
                places[phrase_start:] = [Place(sides[-1], place.name) for place in places[phrase_start:]]
                sides = []
            phrase, phrase_start = term.phrase, len(places)
        if term.kind & v.SIDE:
            sides.append(term.value)
        elif term.kind & kinds:
            if term.first == last and places:
                sides = [places[-1].side]
            # In "left axillary and mediastinal nodes" the mediastinum has no side.
            for side in sides or ["" if term.value == "mediastinal" else carried]:
                places.append(Place(side, term.value))
            carried, sides, last = places[-1].side, [], term.first
    if sides:
        places[phrase_start:] = [Place(sides[-1], place.name) for place in places[phrase_start:]]
        return [Place(place.side or sides[-1], place.name) for place in places]
    return places


def find_lobes(terms: list[Term], with_segments: bool) -> list[Place]:
    """The "upper lobe of the left lung" is one place. The left lung has no middle lobe."""
    has_lobe = any(term.kind & v.LOBE and term.value != ANY_LOBE for term in terms)
    places = find_places(terms, v.LOBE | (v.SEGMENT if with_segments and not has_lobe else 0))
    side = next((place.side for place in places if place.side), "")
    lobes = [
        place if place.side or place.name in ("same", "other") else Place(side, place.name)
        for place in places
        if place.name != ANY_LOBE
    ]
    lobes = [Place("left", "upper") if lobe == ("left", "middle") else lobe for lobe in lobes]
    sides = {lobe.side for lobe in lobes}
    lungs = [place for place in places if place.name == ANY_LOBE and place.side and place.side not in sides]
    return list(dict.fromkeys(lobes + lungs or places))


def find_stations(terms: list[Term]) -> list[Place]:
    listed, end = [], -_LIST_GAP
    for term in terms:
        if term.kind & v.NUMBER and term.first - end <= _LIST_GAP:
            term = replace(term, kind=v.STATION)
        end = term.end if term.kind & v.STATION else end
        listed.append(term)
    return find_places(listed, v.STATION)
