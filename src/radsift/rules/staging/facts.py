"""From findings to the facts that staging needs: what counts as spread, and where it lies."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.clauses import find_clauses
from radsift.rules.staging.findings import MANY, ONE, UNCOUNTED, Claim, Description, Finding
from radsift.rules.staging.places import ANY_LOBE, OPPOSITE, Place
from radsift.rules.staging.primary import Primary, find_primary
from radsift.rules.staging.reading import describe
from radsift.rules.staging.terms import find_phrases
from radsift.text.corpus import Corpus

SAME_LOBE, OTHER_LOBE, OTHER_LUNG = "the same lobe", "another lobe of the same lung", "the other lung"
SAME_SIDE = "the same lung (lobe not given)"
# An avid or destructive lesion here is a possible metastasis even where the report does not say so.
_USUAL_SITES = ("adrenal", "bone", "brain", "liver")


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
            is_many = len(parts) > 1 or len(sides) > 1 or any(each.number == MANY for each in unnamed)
            counts[system] = MANY if is_many else max(each.number for each in found)
        return counts


def read_facts(corpus: Corpus, *, needs_tumour: bool = False) -> Iterator[Facts]:
    """Each report's facts, from the sentences of a corpus that the stager's analyser has read."""
    for phrases in find_phrases(corpus, needs_tumour):
        report, regions = describe(find_clauses(phrases)), defaultdict(list)
        for finding in report.findings:
            regions["node" if _is_nodal(finding) else finding.region].append(finding)
        lungs = [each for each in report.findings if each.region == "lung"]
        facts = Facts(report, find_primary(report, lungs))
        if facts.primary:
            _find_nodules(facts, facts.primary, regions["lung"])
            _find_extension(facts, facts.primary, regions["organ"])
        _find_nodes(facts, regions["node"])
        _find_serosal(facts, regions["pleura"] + regions["pericardium"])
        _find_distant(facts, regions["organ"])
        yield facts


def _is_nodal(finding: Finding) -> bool:
    """A metastasis at the hilum or in the mediastinum is in the nodes."""
    if not (finding.spread and finding.stations and finding.region == "lung"):
        return False
    return all(each.name == ANY_LOBE for each in finding.places)


def _certainty(finding: Finding, unexplained: int) -> int:
    """How firmly a finding is a metastasis. `unexplained` holds if the report gives no opinion."""
    if finding.spread:
        return finding.spread if finding.outweighs_benign(finding.spread) else min(finding.spread, v.REMOTE)
    return v.DENIED if finding.benign else unexplained


def _find_extension(facts: Facts, primary: Primary, organs: list[Finding]) -> None:
    report = facts.report
    bones = [each for each in organs if each.destroys and not (each.spread or each.benign)]
    of_metastases = {each.sentences[0] for each in organs if each.spread}
    seeded = {(each.chest_bone, each.sentences[0]) for each in organs if each.spread >= v.PROBABLE}
    facts.invasions = [
        *(claim for claim in report.invasions if (claim.name, claim.sentence) not in seeded),
        *(claim for claim in report.reached.values() if claim.sentence not in of_metastases),
        *(Claim(each.destroys, v.CERTAIN, each.sentences[0]) for each in bones),
        *(
            claim._replace(name="adjacent lobe")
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


def _find_nodules(facts: Facts, primary: Primary, lungs: list[Finding]) -> None:
    nodules = [each for each in lungs if each not in primary.findings and not each.is_second_cancer]
    is_any_placed = any(place != ("", ANY_LOBE) for each in nodules if each.spread for place in each.places)
    is_any_placed = is_any_placed or _apply_summary(nodules)
    for finding in nodules:
        # A report says "in the same lobe" only of a nodule that matters for T.
        is_in_same_lobe = any(place.name == "same" for place in finding.places)
        is_pointed = is_in_same_lobe and finding.noun == "nodule" and not (finding.cancer or finding.texture)
        if not (certainty := _certainty(finding, v.POSSIBLE if is_pointed else v.DENIED)):
            continue
        places = {where for place in finding.places for where in _seen_from(primary, place)}
        if not places and (finding.is_near or not is_any_placed):
            is_widespread = finding.count == MANY and finding.places and not (finding.is_near or finding.noun)
            places = (
                {OTHER_LUNG, OTHER_LOBE} if is_widespread else {SAME_LOBE if finding.is_near else SAME_SIDE}
            )
        if finding.is_lymphangitic and not (finding.is_another or is_in_same_lobe):
            # Within the tumour's lobe it counts only where the report sets it apart from the tumour.
            places -= {SAME_LOBE, SAME_SIDE}
        facts.nodules += [Claim(where, certainty, finding.sentences[0]) for where in sorted(places)]


def _apply_summary(nodules: list[Finding]) -> bool:
    """Lets "the lung nodules are metastases" explain those described before it. Says if there were any."""
    summary = next((each for each in nodules if each.spread >= v.PROBABLE and _is_unplaced(each)), None)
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


def _is_unplaced(finding: Finding) -> bool:
    is_local = finding.is_near or finding.is_lymphangitic
    return not is_local and all(place == ("", ANY_LOBE) for place in finding.places)


def _seen_from(primary: Primary, place: Place) -> list[str]:
    if primary.side == "left" and place == ("", "middle"):
        place = Place("left", "upper")
    if place.side == "both":
        return [OTHER_LUNG, SAME_LOBE if place.name in primary.lobes else OTHER_LOBE]
    if place.side == "opposite" or (primary.side and place.side == OPPOSITE[primary.side]):
        return [OTHER_LUNG]
    if place.name == "same" or place.name in primary.lobes:
        return [SAME_LOBE]
    if place.name == "other" or (place.name != ANY_LOBE and primary.lobes):
        return [OTHER_LOBE]
    return [SAME_SIDE] if place != ("", ANY_LOBE) else []


def _find_nodes(facts: Facts, nodes: list[Finding]) -> None:
    regional, threshold = v.data("tables")["stations"], v.data("tables")["size"]["node"]
    # Read from the end, so that an impression's "reactive" clears the enlarged nodes of the findings.
    cleared: set[Place] = set()
    for finding in reversed(nodes):
        abnormal = v.PROBABLE if finding.size >= threshold else min(finding.abnormal, v.PROBABLE)
        certainty = _certainty(finding, abnormal) if finding.benign else max(finding.spread, abnormal)
        if finding.benign > v.POSSIBLE and not finding.spread:
            cleared.update(finding.stations)
        for station in finding.stations or [Place("", "")] if certainty else []:
            names = [station.name]
            names += (
                ["mediastinal"] if station.name in regional and regional[station.name]["n"][0] == "N2" else []
            )
            if not finding.spread and any(
                (side, name) in cleared for side in ("", "both", station.side) for name in names
            ):
                continue
            if station.name in regional or not station.name:
                facts.nodes.append(
                    Deposit(station, finding.stations_counted, certainty, finding.sentences[0])
                )
            else:
                # Large nodes outside the chest have many causes.
                stated = _certainty(finding, min(certainty, v.REMOTE))
                number = MANY if finding.count == MANY or station.side == "both" else ONE
                place = Place(station.side, f"lymph nodes: {station.name}")
                facts.distant.append(Deposit(place, number, stated, finding.sentences[0]))
    facts.nodes.reverse()


def _find_serosal(facts: Facts, findings: list[Finding]) -> None:
    has_effusion = any(each.noun == "effusion" for each in findings)
    has_plaques = any(each.benign and each.noun != "effusion" for each in findings)
    for finding in findings:
        # One small nodule on the pleura is most often a lymph node or a plaque.
        is_telling = finding.noun == "mass" or finding.count == MANY or finding.abnormal or has_effusion
        is_nodular = is_telling and finding.noun in ("nodule", "mass") and not has_plaques
        if certainty := _certainty(finding, v.POSSIBLE if is_nodular else v.DENIED):
            layer = "pleural" if finding.region == "pleura" else "pericardial"
            name = f"malignant {layer} {'effusion' if finding.noun == 'effusion' else 'deposits'}"
            facts.serosal.append(Claim(name, certainty, finding.sentences[0]))


def _find_distant(facts: Facts, organs: list[Finding]) -> None:
    for finding in organs:
        is_aggressive = finding.abnormal and finding.noun and not finding.destroys
        is_aggressive = is_aggressive and all(place.system in _USUAL_SITES for place in finding.places)
        certainty = _certainty(finding, min(finding.abnormal, v.POSSIBLE) if is_aggressive else v.DENIED)
        for place in finding.places if certainty else []:
            is_one = finding.sizes or place.side or place.name != place.system or place.name == "adrenal"
            is_second = finding.is_another and facts.distant and facts.distant[-1].place == place
            is_many = place.side == "both" or len(set(finding.sizes)) > 1 or is_second
            number = MANY if is_many else finding.count or (ONE if is_one else UNCOUNTED)
            facts.distant.append(Deposit(place, number, certainty, finding.sentences[0]))
