"""The places, concepts and findings of concepts.toml, as arrays that compiled loops can read."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from radsift.core.arrays import Flags, Ints
from radsift.extraction import records as r
from radsift.extraction.records import Table, layout
from radsift.text.language import read_toml

_Entries = Mapping[str, Mapping[str, Any]]
# A concept has the kind of each of these that it is.
_KINDS = (
    "thing",
    "diagnosis",
    "quality",
    "texture",
    "relation",
    "remark",
    "lesion",
    "growth",
    "node",
    "normal",
    "beside",
    "cancer",
    "spread",
)


class Place:
    organ: int
    region: int  # None for a tissue that runs through the whole body.
    side: int  # The side that it always lies on.
    is_sided: bool
    is_midline: bool  # It takes no side from the place listed before it.
    is_studied: bool  # A study of it has a side.
    is_rough: bool  # It gives way to another part of its organ: "the apex of the lower lobe".
    implies_nodes: bool
    kind: int


class Concept:
    kind: int
    at: int
    is_focal: bool
    is_diffuse: bool
    is_sided: bool
    first_rule: int
    end_rule: int


class Rule:
    finding: int
    denies: bool


class Tables(NamedTuple):
    """`within[p, q]` says that place p is part of q, and `is_a[c, d]` that concept c is a kind of d.

    Rule i holds at the places `where[i]`, in the regions `assumed[i]` when no place is named, and for the
    subjects `of[i]`. Concept c has the rules `rule_order[first_rule : end_rule]`, the most specific first.
    A relation that `holds` says where a thing lies, if nothing else does.
    """

    places: Table
    within: Flags
    concepts: Table
    is_a: Flags
    rules: Table
    rule_order: Ints
    where: Flags
    assumed: Flags
    of: Flags
    holds: Flags
    is_subsolid: Flags
    node: int
    mass: int


class Catalogue:
    """Place 0 and concept 0 are the nameless ones. Each of the user's `terms` is one more finding."""

    def __init__(self, terms: int = 0) -> None:
        data = _data()
        own: dict[str, Any] = {f"term {number}": {} for number in range(terms)}
        places, concepts = {"": {}, **data["places"]}, {"": {}, **data["concepts"], **data["findings"], **own}
        self.places = {name: number for number, name in enumerate(places)}
        self.concepts = {name: number for number, name in enumerate(concepts)}
        self.findings = tuple(data["findings"])
        self.first_term = len(concepts) - terms
        self._within, self._is_a = _ancestry(places, "in"), _ancestry(concepts, "is")
        place_table, concept_table = self._place_table(places), self._concept_table(concepts)
        # A finding's own phrases are a rule with no conditions.
        rules = [
            (self.concepts[name], rule)
            for name, entry in (data["findings"] | own).items()
            for rule in ({"what": [name]}, *entry.get("rules", ()))
        ]
        rules.sort(key=lambda rule: -self._is_a[rule[0]].sum())
        what = np.array(
            [self.kinds_of(*rule["what"]) & ~self.kinds_of(*rule.get("but", ())) for _, rule in rules]
        )
        owners, rule_order = np.nonzero(what.T)
        bounds = np.searchsorted(owners, np.arange(len(concepts) + 1))
        concept_table["first_rule"], concept_table["end_rule"] = bounds[:-1], bounds[1:]
        where, assumed, of = map(np.array, zip(*(self._conditions(rule) for _, rule in rules), strict=True))
        self.tables = Tables(
            *(place_table, self._within, concept_table, self._is_a),
            np.array([(finding, rule.get("denies", False)) for finding, rule in rules], dtype=layout(Rule)),
            np.ascontiguousarray(rule_order),
            *(where, assumed, of),
            self.kinds_of(*_having(concepts, "holds", True)),
            self.kinds_of("ground_glass", "part_solid", "pure", "minimally_solid"),
            self.concepts["node"],
            self.concepts["mass"],
        )

    def kinds_of(self, *concepts: str) -> Flags:
        """Per concept: whether it is one of these, or a kind of one."""
        return np.asarray(self._is_a[:, [self.concepts[name] for name in concepts]].any(axis=1))

    def parts_of(self, *places: str) -> Flags:
        """Per place: whether it is one of these, or a part of one."""
        return np.asarray(self._within[:, [self.places[name] for name in places]].any(axis=1))

    def _conditions(self, rule: Mapping[str, Any]) -> tuple[Flags, Flags, Flags]:
        where = self.parts_of(*rule.get("where", self.places)) & ~self.parts_of(*rule.get("not_where", ()))
        assumed = self._within[where].any(axis=0) & rule.get("assumed", "where" not in rule)
        assumed[0] = assumed.any()
        of = self.kinds_of(*rule.get("of", self.concepts)) & ~self.kinds_of(*rule.get("not_of", ()))
        return where, assumed, of

    def _place_table(self, places: _Entries) -> Table:
        table = np.zeros(len(places), layout(Place))
        for name, entry in places.items():
            line = [name]
            while parents := places[line[-1]].get("in"):
                line.append(parents[0])
            row = table[self.places[name]]
            row["organ"], row["region"] = (
                self.places[line[-2:][0]],
                self.places[line[-1]] * (line[-1] != "body"),
            )
            row["side"] = r.SIDES.index(entry.get("side", ""))
            # A region's lack of sides is its own: the abdomen has none, but a kidney has.
            row["is_sided"] = all(places[each].get("sided", True) for each in line[:-1] or line)
            row["is_midline"], row["implies_nodes"] = (
                entry.get("midline", False),
                entry.get("nodes") == "implied",
            )
            row["kind"] = r.PLACE | r.STATION * ("nodes" in entry)
        table["is_rough"] = self.parts_of(*_having(places, "rough", True))
        table["is_studied"] = self.parts_of(*_having(places, "studied", True))
        return table

    def _concept_table(self, concepts: _Entries) -> Table:
        table = np.zeros(len(concepts), layout(Concept))
        table["kind"] = sum(self.kinds_of(name) * (1 << r.KINDS.index(name)) for name in _KINDS)
        table["is_focal"] = self.kinds_of(*_having(concepts, "focal", True))
        table["is_diffuse"] = self.kinds_of(*_having(concepts, "diffuse", True))
        table["is_sided"] = ~self.kinds_of(*_having(concepts, "sided", False))
        for name in sorted(concepts, key=lambda name: self._is_a[self.concepts[name]].sum()):
            if "at" in concepts[name]:
                table["at"][self.kinds_of(name)] = self.places[concepts[name]["at"]]
        return table


@cache
def catalogue(terms: int = 0) -> Catalogue:
    return Catalogue(terms)


@cache
def _data() -> dict[str, Any]:
    return read_toml(Path(__file__).with_name("concepts.toml"))


def _having(entries: _Entries, key: str, value: bool) -> Sequence[str]:
    return [name for name, entry in entries.items() if entry.get(key) is value]


def _ancestry(entries: _Entries, key: str) -> Flags:
    """[a, b] says whether b is a itself, or one of its parents, or one of theirs."""
    numbers = {name: number for number, name in enumerate(entries)}
    found = np.zeros((len(entries), len(entries)), dtype=bool)
    for name, number in numbers.items():
        line = [name]
        for each in line:
            line += [parent for parent in entries[each].get(key, ()) if parent not in line]
        found[number, [numbers[each] for each in line]] = True
    return found
