"""What concepts.toml and findings.toml hold, as arrays that compiled loops can read."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from radsift.core.arrays import Flags, Floats, Ints
from radsift.extraction import records as r
from radsift.extraction.records import Table, layout
from radsift.text.language import read_toml

_Entries = Mapping[str, Mapping[str, Any]]
_Rules = Sequence[Mapping[str, Any]]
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
    "shift",
)


_RULE_LISTS = ("what", "but", "where", "exactly", "not_where", "of", "not_of", "unless", "assumed")
_RULE_KEYS = (*_RULE_LISTS, "named", "denies")
# A report that names no part of the body is taken to be of this one.
_USUAL_REGION = "chest"


class Place:
    organ: int
    region: int  # None for a tissue that runs through the whole body.
    side: int  # The side that it always lies on.
    is_sided: bool
    is_midline: bool  # It takes no side from the place listed before it.
    is_studied: bool  # A study of it has a side.
    is_rough: bool  # It gives way to another part of its organ: "the apex of the lower lobe".
    is_apart: bool  # A study of it is of no region.
    is_numbered: bool  # Its phrases name levels, which are different sites: "L4-5".
    is_paired: bool  # In the plural, it is on both sides.
    implies_nodes: bool
    kind: int


class Concept:
    kind: int
    at: int
    is_focal: bool
    is_diffuse: bool
    is_lasting: bool  # It stays in view, so "a remote fracture" is there on this study.
    is_sided: bool
    first_rule: int
    end_rule: int


class Rule:
    finding: int
    denies: bool
    needs_place: bool
    is_named: bool  # The place must be the mention's own.
    can_yield: bool


class Tables(NamedTuple):
    """`within[p, q]` says that place p is part of q, and `is_a[c, d]` that concept c is a kind of d.

    Rule i holds at the places `where[i]`, in the regions `assumed[i]` when no place is named, and for the
    subjects `of[i]`. It fails where a second place is `barred[i]`, and yields when the same thing is also
    called one of `unless[i]`. Concept c has the rules `rule_order[first_rule : end_rule]`, the most specific
    first. A relation that `holds` says where a thing lies, if nothing else does.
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
    barred: Flags
    unless: Flags
    holds: Flags
    is_subsolid: Flags
    may_be_chest: Flags
    body: int
    node: int
    mass: int


class Looks(NamedTuple):
    """Finding f takes the change of a description by concept c if `follows[f, c]`, and its size too if
    `seen_as[f, c]`. Concept 0 is a place that is only measured. `sizes[f]` has the least and the most in mm.
    """

    seen_as: Flags
    follows: Flags
    is_described: Flags
    is_enlarged: Flags
    sizes: Floats
    fluid: int


class Catalogue:
    """Place 0 and concept 0 are the nameless ones. Each of the user's `terms` is one more finding."""

    def __init__(self, terms: int = 0) -> None:
        data, findings = _data(), finding_entries()
        own: dict[str, Any] = {f"term {number}": {} for number in range(terms)}
        places, concepts = {"": {}, **data["places"]}, {"": {}, **data["concepts"], **findings, **own}
        self.places = {name: number for number, name in enumerate(places)}
        self.concepts = {name: number for number, name in enumerate(concepts)}
        self.findings = tuple(findings)
        self.critical = tuple(_having(findings, "critical", True))
        self.first_term = len(concepts) - terms
        self.first_finding = self.first_term - len(findings)
        self.spans = np.array([entry.get("span", 0.0) for entry in places.values()], dtype=float)
        self._within, self._is_a = _ancestry(places, "in"), _ancestry(concepts, "is")
        place_table, concept_table = self._place_table(places), self._concept_table(concepts)
        # A finding's own phrases are a rule with no conditions.
        depths = self._is_a.sum(axis=1).tolist()
        rules = [
            {"finding": self.concepts[name], **rule}
            for name, entry in {**findings, **own}.items()
            for rule in ({"what": [name]}, *entry.get("rules", ()))
        ]
        rules.sort(key=lambda rule: -depths[rule["finding"]])
        rule_table = np.array(
            [
                (each["finding"], "denies" in each, _needs_place(each), "named" in each, "unless" in each)
                for each in rules
            ],
            dtype=layout(Rule),
        )
        owners, rule_order = np.nonzero(self._subjects(rules, rule_table["finding"]).T)
        bounds = np.searchsorted(owners, np.arange(len(concepts) + 1))
        concept_table["first_rule"], concept_table["end_rule"] = bounds[:-1], bounds[1:]
        self.tables = Tables(
            *(place_table, self._within, concept_table, self._is_a),
            *(rule_table, np.ascontiguousarray(rule_order)),
            *self._conditions(rules, rule_table["needs_place"]),
            self.kinds_of(*_having(concepts, "holds", True)),
            self.kinds_of("ground_glass", "part_solid", "pure", "minimally_solid"),
            self.parts_of(_USUAL_REGION, "aorta", "coronary_artery", "vena_cava", "thoracic_spine"),
            self.places["body"],
            self.concepts["node"],
            self.concepts["mass"],
        )

    @cached_property
    def looks(self) -> Looks:
        """A finding has those of the findings that it is a kind of."""
        seen_as, follows = np.zeros((2, *self._is_a.shape), dtype=bool)
        sizes = np.tile([0, np.inf], (len(self.concepts), 1))
        for name, entry in finding_entries().items():
            for table, key in ((seen_as, "seen_as"), (follows, "follows")):
                if key in entry:
                    concepts = ("" if each == "organ" else each for each in entry[key].split())
                    table[self.kinds_of(name)] |= self.kinds_of(*concepts)
            if "sizes" in entry:
                sizes[self.kinds_of(name)] = entry["sizes"]
        # A thick wall lies beside a stone or a tumour.
        seen_as &= ~self.kinds_of("thickening")
        follows |= seen_as
        is_enlarged = self.kinds_of(*_having(finding_entries(), "enlarged", True))
        return Looks(seen_as, follows, follows.any(axis=1), is_enlarged, sizes, self.concepts["fluid"])

    def kinds_of(self, *concepts: str) -> Flags:
        """Per concept: whether it is one of these, or a kind of one."""
        return np.asarray(self._is_a[:, [self.concepts[name] for name in concepts]].any(axis=1))

    def parts_of(self, *places: str) -> Flags:
        """Per place: whether it is one of these, or a part of one."""
        return np.asarray(self._within[:, [self.places[name] for name in places]].any(axis=1))

    def subjects_of(self, finding: str, rule: Mapping[str, Any]) -> Flags:
        """Per concept: whether one of a finding's rules is about it."""
        return np.asarray(self._subjects([rule], np.array([self.concepts[finding]]))[0])

    def _subjects(self, rules: _Rules, findings: Ints) -> Flags:
        """[rule, concept]. A finding's own word makes only its finer kinds, unless a rule names it."""
        what = _listed(rules, "what", self.concepts, self._is_a)
        is_finding = np.arange(len(self.concepts)) >= self.first_finding
        named = _listed(rules, "what", self.concepts, self._is_a & is_finding)
        is_open = ~is_finding | named | self._is_a[findings]
        return np.asarray(what & is_open & ~_listed(rules, "but", self.concepts, self._is_a))

    def _conditions(self, rules: _Rules, needs_place: Flags) -> tuple[Flags, Flags, Flags, Flags, Flags]:
        parts, barred = (_listed(rules, key, self.places, self._within) for key in ("where", "not_where"))
        alone = np.eye(len(self.places), dtype=bool)
        exact, assumed = (_listed(rules, key, self.places, alone) for key in ("exactly", "assumed"))
        where = (parts | exact | ~needs_place[:, None]) & ~barred
        assumed |= ~needs_place[:, None]
        assumed[:, 0] = assumed[:, self.places[_USUAL_REGION]]
        of, not_of, unless = (
            _listed(rules, key, self.concepts, self._is_a) for key in ("of", "not_of", "unless")
        )
        return where, assumed, (of | ~of.any(axis=1, keepdims=True)) & ~not_of, barred, unless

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
        table["is_paired"] = [entry.get("paired", False) for entry in places.values()]
        table["is_rough"] = self.parts_of(*_having(places, "rough", True))
        table["is_apart"] = self.parts_of(*_having(places, "apart", True))
        table["is_numbered"] = self.parts_of(*_having(places, "numbered", True))
        table["is_studied"] = self.parts_of(*_having(places, "studied", True))
        return table

    def _concept_table(self, concepts: _Entries) -> Table:
        table = np.zeros(len(concepts), layout(Concept))
        table["kind"] = sum(self.kinds_of(name) * (1 << r.KINDS.index(name)) for name in _KINDS)
        table["kind"][self.first_finding : self.first_term] |= r.THING * (
            table["kind"][self.first_finding : self.first_term] == 0
        )
        table["is_focal"] = self.kinds_of(*_having(concepts, "focal", True))
        table["is_lasting"] = self.kinds_of(*_having(concepts, "lasting", True))
        table["is_diffuse"] = self.kinds_of(*_having(concepts, "diffuse", True))
        table["is_sided"] = ~self.kinds_of(*_having(concepts, "sided", False))
        homes = np.array([self.places[entry.get("at", "")] for entry in concepts.values()])
        # That of the deepest ancestor which has one.
        depths = (self._is_a.sum(axis=1) * (homes > 0)).astype(np.int8)
        table["at"] = homes[(self._is_a * depths).argmax(axis=1)]
        return table


@cache
def catalogue(terms: int = 0) -> Catalogue:
    return Catalogue(terms)


@cache
def _data() -> dict[str, Any]:
    return read_toml(Path(__file__).with_name("concepts.toml"))


@cache
def finding_entries() -> _Entries:
    """Each finding with its `region`, its parents under `is`, and its `rules`, whose groups are spelt out."""
    regions = read_toml(Path(__file__).with_name("findings.toml"))
    groups = regions.pop("groups")

    def names(text: str) -> list[str]:
        return [each for name in text.split() for each in (names(groups[name]) if name in groups else [name])]

    def rule(entry: Mapping[str, Any]) -> dict[str, Any]:
        return {key: key not in _RULE_LISTS or names(entry[key]) for key in _RULE_KEYS if entry.get(key)}

    return {
        name: entry
        | {"region": region, "is": entry.get("is", "").split()}
        | {"rules": [rule(each) for each in (entry, *entry.get("or", ())) if "what" in each]}
        for region, entries in regions.items()
        for name, entry in entries.items()
    }


def _needs_place(rule: Mapping[str, Any]) -> bool:
    return "where" in rule or "exactly" in rule


def _listed(rules: _Rules, key: str, numbers: Mapping[str, int], ancestry: Flags) -> Flags:
    """[rule, entry] says whether the rule names the entry, or an ancestor of it, under this key."""
    found, descendants = np.zeros((len(rules), len(numbers)), dtype=bool), np.ascontiguousarray(ancestry.T)
    for row, rule in zip(found, rules, strict=True):
        for name in rule.get(key, ()):
            row |= descendants[numbers[name]]
    return found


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
