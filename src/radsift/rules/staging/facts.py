"""From findings to the facts that staging needs: which lesion is the primary, and what counts as spread."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.clauses import find_clauses
from radsift.rules.staging.findings import MANY, ONE, UNCOUNTED, Claim, Description, Finding
from radsift.rules.staging.places import ANY_LOBE, Place
from radsift.rules.staging.reading import describe
from radsift.rules.staging.terms import find_phrases
from radsift.text.corpus import Corpus

SAME_LOBE, OTHER_LOBE, OTHER_LUNG = "the same lobe", "another lobe of the same lung", "the other lung"
SAME_SIDE = "the same lung (lobe not given)"
OPPOSITE = {"right": "left", "left": "right"}
# A nodule that nothing calls suspicious is taken for a tumour from this size, in mm.
_SMALLEST_UNEXPLAINED = 8
_MASS = 30


@dataclass(slots=True)
class Primary:
    """`is_diagnosed` is false for a lesion that the report never calls a tumour."""

    side: str
    lobes: set[str]
    whole: float | None
    solid: float | None
    texture: str
    is_diagnosed: bool
    sentences: list[int]


class Deposit(NamedTuple):
    """Metastases at one place. The certainty of nodes and deposits below POSSIBLE is a doubt, not a fact."""

    place: Place
    number: int
    certainty: int
    sentence: int


@dataclass(slots=True)
class Facts:
    description: Description
    primary: Primary | None = None
    has_second_cancer: bool = False
    invasions: list[Claim] = field(default_factory=list)
    collapses: list[Claim] = field(default_factory=list)
    nodules: list[Claim] = field(default_factory=list)
    serosal: list[Claim] = field(default_factory=list)
    nodes: list[Deposit] = field(default_factory=list)
    distant: list[Deposit] = field(default_factory=list)


def read_facts(corpus: Corpus) -> Iterator[Facts]:
    """Each report's facts, from the sentences of a corpus that the stager's analyser has read."""
    for phrases in find_phrases(corpus):
        description = describe(find_clauses(phrases))
        facts, by_region = Facts(description), defaultdict(list)
        for finding in description.findings:
            by_region[finding.region].append(finding)
        own = _find_primary(facts, by_region["lung"], by_region["node"])
        _find_nodules(facts, [each for each in by_region["lung"] if each not in own])
        _find_extension(facts, by_region["organ"])
        _find_nodes(facts, by_region["node"] + [each for each in by_region["lung"] if _is_nodal(each)])
        _find_deposits(facts, by_region["organ"], by_region["pleura"] + by_region["pericardium"])
        yield facts


def _is_nodal(finding: Finding) -> bool:
    """A metastasis at the hilum or in the mediastinum is in the nodes."""
    return bool(finding.stations and finding.spread) and all(each.name == ANY_LOBE for each in finding.places)


def _standing(finding: Finding) -> tuple[int, float]:
    """How likely a lesion is to be the primary, and how advanced it is. 0 is no candidate."""
    size = max(finding.sizes, default=finding.solid or 0)
    is_cancer = finding.cancer > v.UNLIKELY and finding.outweighs_benign(finding.cancer)
    if not is_cancer and (finding.benign > v.POSSIBLE or finding.spread):
        return 0, 0
    if is_cancer or finding.noun == "mass" or (finding.is_spiculated and size):
        is_named = is_cancer and finding.cancer >= v.POSSIBLE and not finding.is_second_cancer
        standing = 3 if is_named or finding.noun == "mass" else 2
    else:
        standing = int(
            bool(size) and (finding.noun == "nodule" or bool(finding.texture) or finding.abnormal > 0)
        )
        standing += standing and size >= _MASS and not finding.texture
    if finding.solid is not None:
        return standing, finding.solid + size / 1000
    if finding.texture == "ground_glass":
        return standing, size / 1000
    return standing, size or (_MASS if finding.noun == "mass" else 0)


def _find_primary(facts: Facts, lungs: list[Finding], nodes: list[Finding]) -> list[Finding]:
    """Sets the primary, and gives the findings that describe it."""
    ranked = sorted(((_standing(each), each) for each in lungs), key=lambda pair: pair[0], reverse=True)
    candidates = [each for (standing, _), each in ranked if standing]
    if not candidates:
        return []
    chief = candidates[0]
    side, lobes = _location(chief)
    own = [chief]
    for each in [*candidates[1:], *(each for each in lungs if each not in candidates)]:
        other_side, other_lobes = _location(each)
        is_same_place = (not side or not other_side or side == other_side) and (
            not lobes or not other_lobes or bool(lobes & other_lobes)
        )
        is_measured = any(found.sizes or found.solid for found in own)
        is_apart = each.spread or each.benign > v.POSSIBLE or each.is_another or each.is_second_cancer
        is_same = each in candidates and (each.cancer or each.noun == "mass" or not is_measured)
        is_same = is_same or (each.sizes and (not is_measured or max(each.sizes) in chief.sizes))
        if is_same_place and is_same and (not is_apart or each.cancer >= each.spread > 0):
            own.append(each)
            side, lobes = side or other_side, lobes or other_lobes
        elif each.cancer >= v.POSSIBLE and each.outweighs_benign(each.cancer) and not each.spread:
            facts.has_second_cancer = True
    measured = [each for each in own if each.sizes or each.solid] or own
    sized = max(measured, key=lambda each: (each.solid is not None, max(each.sizes, default=0)))
    whole = max(sized.sizes, default=None) or max((size for each in own for size in each.sizes), default=None)
    is_diagnosed = any(each.cancer or each.noun == "mass" or each.is_spiculated for each in own)
    if not is_diagnosed and (whole or 0) < _SMALLEST_UNEXPLAINED and not facts.description.stated:
        return []
    hints = [*facts.description.invasions, *facts.description.collapses]
    hinted = [claim.side for claim in hints] + [
        at.side for each in nodes if each.cancer for at in each.stations
    ]
    side = side or next((each for each in hinted if each in OPPOSITE), "")
    sentences = list(dict.fromkeys([*sized.sentences, *chief.sentences]))
    facts.primary = Primary(side, lobes, whole, sized.solid, sized.texture, is_diagnosed, sentences)
    return own


def _location(finding: Finding) -> tuple[str, set[str]]:
    side = next((place.side for place in [*finding.places, *finding.stations] if place.side in OPPOSITE), "")
    return side, {place.name for place in finding.places if place.name in ("upper", "middle", "lower")}


def _find_extension(facts: Facts, organs: list[Finding]) -> None:
    description, primary = facts.description, facts.primary
    facts.invasions = description.invasions + [
        Claim(each.destroys, v.CERTAIN, each.sentences[0])
        for each in organs
        if each.destroys and not each.spread and not each.benign
    ]
    if primary:
        facts.invasions += [
            claim._replace(name="adjacent lobe")
            for claim in description.invaded_lobes
            if claim.name == "other" or (primary.lobes and claim.name not in primary.lobes)
        ]
        facts.collapses = [
            claim for claim in description.collapses if claim.side != OPPOSITE.get(primary.side)
        ]


def _find_nodules(facts: Facts, lungs: list[Finding]) -> None:
    primary = facts.primary
    spread = [each for each in lungs if each.spread and not _is_nodal(each) and not each.is_second_cancer]
    is_any_placed = any(place.side or place.name != ANY_LOBE for each in spread for place in each.places)
    for finding in spread if primary else []:
        certainty = (
            finding.spread if finding.outweighs_benign(finding.spread) else min(finding.spread, v.REMOTE)
        )
        relations = {where for place in finding.places for where in _relate(place, finding, primary)}
        if not relations and not is_any_placed:
            is_widespread = finding.count == MANY and finding.places and not finding.is_near
            relations = {OTHER_LUNG, OTHER_LOBE} if is_widespread and not finding.noun else {SAME_LOBE}
        elif not relations and finding.is_near:
            relations = {SAME_LOBE}
        facts.nodules += [Claim(where, certainty, finding.sentences[0]) for where in sorted(relations)]


def _relate(place: Place, finding: Finding, primary: Primary | None) -> list[str]:
    """Where nodules at a place lie, seen from the primary."""
    assert primary
    if place.side == "both":
        is_own_lobe = place.name in primary.lobes
        return [OTHER_LUNG, SAME_LOBE if is_own_lobe else OTHER_LOBE]
    if place.side == "opposite" or (primary.side and place.side == OPPOSITE[primary.side]):
        return [OTHER_LUNG]
    if place.name == "same" or place.name in primary.lobes:
        return [SAME_LOBE]
    if place.name == "other" or (place.name != ANY_LOBE and primary.lobes):
        return [OTHER_LOBE]
    return [SAME_SIDE] if place.side or place.name != ANY_LOBE else []


def _find_nodes(facts: Facts, nodes: list[Finding]) -> None:
    regional, threshold = v.data("tables")["stations"], v.data("tables")["size"]["node"]
    for at, finding in enumerate(nodes):
        spread = max(finding.spread, finding.cancer)
        abnormal = finding.abnormal or (v.CERTAIN if max(finding.sizes, default=0) >= threshold else v.DENIED)
        if finding.benign and not (spread and finding.outweighs_benign(spread)):
            certainty = min(spread, v.REMOTE)
        else:
            certainty = max(spread, abnormal if abnormal > v.POSSIBLE else min(abnormal, v.REMOTE))
        for station in finding.stations or [Place("", "")] if certainty else []:
            if not spread and any(_explains(later, station) for later in nodes[at + 1 :]):
                continue
            if station.name in regional or not station.name:
                number = finding.stations_counted
                facts.nodes.append(Deposit(station, number, certainty, finding.sentences[0]))
            else:
                # Large nodes outside the chest have many causes.
                number = MANY if finding.count == MANY or station.side == "both" else ONE
                place = Place(station.side, f"lymph nodes: {station.name}")
                certainty = certainty if spread else min(certainty, v.REMOTE)
                facts.distant.append(Deposit(place, number, certainty, finding.sentences[0]))


def _explains(finding: Finding, station: Place) -> bool:
    """Whether a later sentence, such as the impression, calls the nodes at a station benign."""
    if finding.benign <= v.POSSIBLE or finding.spread:
        return False
    is_mediastinal = v.data("tables")["stations"].get(station.name, {"n": [""]})["n"][0] == "N2"
    return any(
        (each.name == station.name or (each.name == "mediastinal" and is_mediastinal))
        and each.side in ("", station.side)
        for each in finding.stations
    )


def _find_deposits(facts: Facts, organs: list[Finding], serosal: list[Finding]) -> None:
    for finding in [*organs, *serosal]:
        certainty = finding.spread
        if not certainty and not finding.benign and not finding.destroys:
            is_nodular = finding.region != "organ" and finding.noun in ("nodule", "mass")
            certainty = v.POSSIBLE if is_nodular or (finding.abnormal and finding.noun) else v.DENIED
        elif not finding.outweighs_benign(certainty):
            certainty = min(certainty, v.REMOTE)
        if not certainty:
            continue
        if finding.region != "organ":
            kind = "effusion" if finding.noun == "effusion" else "deposits"
            name = f"malignant {'pleural' if finding.region == 'pleura' else 'pericardial'} {kind}"
            facts.serosal.append(Claim(name, certainty, finding.sentences[0]))
            continue
        for place in finding.places:
            is_one = bool(finding.sizes or place.side or ":" in place.name or place.name == "adrenal")
            number = finding.count or (ONE if is_one else UNCOUNTED)
            if (
                place.side == "both"
                or len(set(finding.sizes)) > 1
                or (finding.is_another and facts.distant and facts.distant[-1].place == place)
            ):
                number = MANY
            facts.distant.append(Deposit(place, number, certainty, finding.sentences[0]))
