"""From findings to the facts that staging needs: what counts as spread, and where it lies."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from radsift.extraction import records as r
from radsift.extraction.reader import Reader
from radsift.rules.staging import tables as t
from radsift.rules.staging.gathering import gather
from radsift.rules.staging.lesions import Description, Lesion
from radsift.rules.staging.primary import Primary, find_primary
from radsift.rules.staging.statements import Claim, find_statements
from radsift.rules.staging.tables import ANY_LOBE, OPPOSITE, Place
from radsift.text.corpus import Corpus

SAME_LOBE, OTHER_LOBE, OTHER_LUNG = "the same lobe", "another lobe of the same lung", "the other lung"
SAME_SIDE = "the same lung (lobe not given)"
_REGIONAL = {name: entry for name, entry in t.TABLES["stations"].items() if "n" in entry}
_USUAL_SITES = t.TABLES["places"]["usual"]


class Deposit(NamedTuple):
    """Nodes or metastases at one place. `number` counts the lesions, or the stations of regional nodes."""

    place: Place
    number: int
    certainty: int
    sentence: int


@dataclass(slots=True)
class Facts:
    """A claim or deposit whose certainty is below POSSIBLE is a doubt, and does not count."""

    report: Description
    primary: Primary | None
    invasions: list[Claim] = field(default_factory=list)
    collapses: list[Claim] = field(default_factory=list)
    nodules: list[Claim] = field(default_factory=list)
    serosal: list[Claim] = field(default_factory=list)
    nodes: list[Deposit] = field(default_factory=list)
    distant: list[Deposit] = field(default_factory=list)

    def count_distant(self, least: int) -> dict[str, int]:
        """For each organ system: ONE, MANY or UNCOUNTED, over the deposits of at least this certainty."""
        deposits = defaultdict(list)
        for each in self.distant:
            if each.certainty >= least:
                deposits[each.place.system].append(each)
        # "Distant metastasis" sums up whatever else the report names.
        is_named = len(deposits) > 1 or self.serosal or any(each.name == OTHER_LUNG for each in self.nodules)
        unnamed = deposits.pop("distant site", []) if is_named else []
        counts = {}
        for system, found in deposits.items():
            parts = {each.place.name for each in found} - {system}
            if len({part for part in parts if part.endswith(" spine")}) > 1:
                parts.discard("bone: spine")
            sides = {each.place.side for each in found} & OPPOSITE.keys()
            is_many = len(parts) > 1 or len(sides) > 1 or any(each.number == r.MANY for each in unnamed)
            counts[system] = r.MANY if is_many else max(each.number for each in found)
        return counts


def read_facts(corpus: Corpus, *, needs_tumour: bool = False) -> Iterator[Facts]:
    """Each report's facts, from the sentences that the corpus holds."""
    for statements in find_statements(Reader().read(corpus), needs_tumour):
        report, regions = gather(*statements), defaultdict(list)
        for lesion in report.lesions:
            regions["node" if _is_nodal(lesion) else lesion.region].append(lesion)
        lungs = [each for each in report.lesions if each.region == "lung"]
        facts = Facts(report, find_primary(report, lungs))
        if facts.primary:
            _find_nodules(facts, facts.primary, regions["lung"])
            _find_extension(facts, facts.primary, regions["organ"])
        _find_nodes(facts, regions["node"])
        _find_serosal(facts, regions["pleura"] + regions["pericardium"])
        _find_distant(facts, regions["organ"])
        yield facts


def _is_nodal(lesion: Lesion) -> bool:
    """A metastasis at the hilum or in the mediastinum is in the nodes."""
    if not (lesion.spread and lesion.stations and lesion.region == "lung"):
        return False
    return all(each.name == ANY_LOBE for each in lesion.places)


def _certainty(lesion: Lesion, unexplained: int) -> int:
    """How firmly a finding is a metastasis. `unexplained` holds if the report gives no opinion."""
    if lesion.spread:
        return lesion.spread if lesion.outweighs_benign(lesion.spread) else min(lesion.spread, t.REMOTE)
    return t.DENIED if lesion.benign else unexplained


def _find_extension(facts: Facts, primary: Primary, organs: list[Lesion]) -> None:
    report = facts.report
    bones = [each for each in organs if each.destroys and not (each.spread or each.benign)]
    of_metastases = {each.sentences[0] for each in organs if each.spread}
    seeded = {
        each.sentences[0]
        for each in organs
        if each.spread >= t.PROBABLE and (each.chest_bone or "chest_wall" in each.marks)
    }
    facts.invasions = [
        *(
            claim
            for claim in report.invasions
            if claim.sentence not in seeded or claim.name not in ("rib", "spine")
        ),
        *(claim for claim in report.reached.values() if claim.sentence not in of_metastases),
        *(Claim(each.destroys, t.CERTAIN, each.sentences[0]) for each in bones),
        *(
            claim._replace(name="other_lobe")
            for claim in report.invaded_lobes
            if claim.name == "other" or (primary.lobes and claim.name not in (*primary.lobes, "same"))
            if claim.side != OPPOSITE.get(primary.side)
        ),
    ]
    facts.collapses = [
        claim
        for claim in report.collapses
        if claim.side != OPPOSITE.get(primary.side)
        and (claim.name in ("", *primary.lobes) or not primary.lobes)
    ]


def _find_nodules(facts: Facts, primary: Primary, lungs: list[Lesion]) -> None:
    nodules = [each for each in lungs if each not in primary.lesions and "second_primary" not in each.marks]
    is_any_placed = any(place != ("", ANY_LOBE) for each in nodules if each.spread for place in each.places)
    is_any_placed = is_any_placed or _apply_summary(nodules)
    for lesion in nodules:
        # A report says "in the same lobe" only of a nodule that matters for T.
        is_in_same_lobe = any(place.name == "same" for place in lesion.places)
        is_pointed = is_in_same_lobe and lesion.noun == "nodule" and not (lesion.cancer or lesion.texture)
        if not (certainty := _certainty(lesion, t.POSSIBLE if is_pointed else t.DENIED)):
            continue
        places = {where for place in lesion.places for where in _seen_from(primary, place)}
        if not places and (lesion.context & r.NEAR or not is_any_placed):
            is_widespread = (
                lesion.count == r.MANY and lesion.places and not (lesion.context & r.NEAR or lesion.noun)
            )
            places = (
                {OTHER_LUNG, OTHER_LOBE}
                if is_widespread
                else {SAME_LOBE if lesion.context & r.NEAR else SAME_SIDE}
            )
        if "lymphangitic_spread" in lesion.marks and not (lesion.context & r.ANOTHER or is_in_same_lobe):
            # Within the tumour's lobe it counts only where the report sets it apart from the tumour.
            places -= {SAME_LOBE, SAME_SIDE}
        facts.nodules += [Claim(where, certainty, lesion.sentences[0]) for where in sorted(places)]


def _apply_summary(nodules: list[Lesion]) -> bool:
    """Lets "the lung nodules are metastases" explain those described before it. Says if there were any."""
    summary = next((each for each in nodules if each.spread >= t.PROBABLE and _is_unplaced(each)), None)
    if not summary:
        return False
    earlier = [
        each
        for each in nodules[: nodules.index(summary)]
        if each.noun in ("nodule", "mass") and not (each.has_verdict or _is_unplaced(each))
    ]
    for each in earlier:
        each.spread = summary.spread
    return bool(earlier)


def _is_unplaced(lesion: Lesion) -> bool:
    is_local = lesion.context & r.NEAR or "lymphangitic_spread" in lesion.marks
    return not is_local and all(place == ("", ANY_LOBE) for place in lesion.places)


def _seen_from(primary: Primary, place: Place) -> list[str]:
    if primary.side == "left" and place == ("", "middle"):
        place = Place("left", "upper")
    if place.side == "bilateral":
        return [OTHER_LUNG, SAME_LOBE if place.name in primary.lobes else OTHER_LOBE]
    if place.side == "opposite" or (primary.side and place.side == OPPOSITE[primary.side]):
        return [OTHER_LUNG]
    if place.name == "same" or place.name in primary.lobes:
        return [SAME_LOBE]
    if place.name == "other" or (place.name != ANY_LOBE and primary.lobes):
        return [OTHER_LOBE]
    return [SAME_SIDE] if place != ("", ANY_LOBE) else []


def _find_nodes(facts: Facts, nodes: list[Lesion]) -> None:
    regional, threshold = _REGIONAL, t.TABLES["size"]["node"]
    # Read from the end, so that an impression's "reactive" clears the enlarged nodes of the findings.
    cleared: set[Place] = set()
    is_low_cervical = any(station.name == "supraclavicular" for each in nodes for station in each.stations)
    for lesion in reversed(nodes):
        abnormal = t.PROBABLE if lesion.size >= threshold else min(lesion.abnormal, t.PROBABLE)
        certainty = _certainty(lesion, abnormal) if lesion.benign else max(lesion.spread, abnormal)
        if lesion.benign > t.POSSIBLE and not lesion.spread:
            cleared.update(lesion.stations)
        counted = r.MANY if "stations" in lesion.marks else r.ONE * ("station" in lesion.marks)
        for station in lesion.stations or [Place("", "")] if certainty else []:
            # Nodes "in the mediastinum and neck" are the low cervical ones, where the report names those.
            if station.name == "cervical" and is_low_cervical and len(lesion.stations) > 1:
                continue
            names = [station.name]
            names += (
                ["mediastinal"] if station.name in regional and regional[station.name]["n"][0] == "N2" else []
            )
            if not lesion.spread and any(
                (side, name) in cleared for side in ("", "bilateral", station.side) for name in names
            ):
                continue
            if station.name in regional or not station.name:
                facts.nodes.append(Deposit(station, counted, certainty, lesion.sentences[0]))
            else:
                # Large nodes outside the chest have many causes.
                stated = _certainty(lesion, min(certainty, t.REMOTE))
                number = r.MANY if lesion.count == r.MANY or station.side == "bilateral" else r.ONE
                place = Place(station.side, f"lymph nodes: {station.name}")
                facts.distant.append(Deposit(place, number, stated, lesion.sentences[0]))
    facts.nodes.reverse()


def _find_serosal(facts: Facts, lesions: list[Lesion]) -> None:
    has_effusion = any(each.noun == "effusion" for each in lesions)
    has_plaques = any(each.benign and each.noun != "effusion" for each in lesions)
    for lesion in lesions:
        # One small nodule on the pleura is most often a lymph node or a plaque.
        is_telling = lesion.noun == "mass" or lesion.count == r.MANY or lesion.abnormal or has_effusion
        is_nodular = is_telling and lesion.noun in ("nodule", "mass") and not has_plaques
        if certainty := _certainty(lesion, t.POSSIBLE if is_nodular else t.DENIED):
            layer = "pleural" if lesion.region == "pleura" else "pericardial"
            name = f"malignant {layer} {'effusion' if lesion.noun == 'effusion' else 'deposits'}"
            facts.serosal.append(Claim(name, certainty, lesion.sentences[0]))


def _find_distant(facts: Facts, organs: list[Lesion]) -> None:
    for lesion in organs:
        is_aggressive = lesion.abnormal and lesion.noun and not lesion.destroys
        is_aggressive = is_aggressive and all(place.system in _USUAL_SITES for place in lesion.places)
        certainty = _certainty(lesion, min(lesion.abnormal, t.POSSIBLE) if is_aggressive else t.DENIED)
        for place in lesion.places if certainty else []:
            is_one = lesion.size or place.side or place.name != place.system or place.name == "adrenal"
            is_second = lesion.context & r.ANOTHER and facts.distant and facts.distant[-1].place == place
            is_many = place.side == "bilateral" or is_second
            number = r.MANY if is_many else lesion.count or (r.ONE if is_one else r.UNCOUNTED)
            facts.distant.append(Deposit(place, number, certainty, lesion.sentences[0]))
