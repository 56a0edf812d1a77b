"""What a report describes, before any of it is judged."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.clauses import Clause
from radsift.rules.staging.places import ANY_LOBE, Place

Region = Literal["lung", "node", "organ", "pleura", "pericardium", "other"]
UNCOUNTED, ONE, MANY = range(3)
NOUNS = ("", "effusion", "vague", "nodule", "mass")
MASS_SIZE = 30
"""In mm: a lesion this large is a mass, and a mass is at least this large."""

_CHEST_BONES = {"bone: rib": "rib", "bone: spine": "vertebra", "bone: thoracic spine": "vertebra"}
# How many findings back a clause can refer, which keeps the time for a report linear.
_MEMORY = 24


@dataclass(slots=True, eq=False)
class Finding:
    """A lesion or a group of them, with all that its sentences say of it.

    `abnormal`, `cancer`, `spread` and `benign` are certainties. `spread` is that of metastasis.
    `destroys` names a bone that the primary tumour may have grown into. `is_alike` ties it to the finding
    before it, and `is_minimal` says that its solid part is called slight.
    """

    region: Region
    sentences: list[int]
    run: int
    noun: str = ""
    places: list[Place] = field(default_factory=list)
    stations: list[Place] = field(default_factory=list)
    sizes: list[float] = field(default_factory=list)
    solid: float | None = None
    texture: str = ""
    count: int = UNCOUNTED
    stations_counted: int = UNCOUNTED
    is_thoracic: bool = False
    is_spiculated: bool = False
    is_near: bool = False
    is_another: bool = False
    is_alike: bool = False
    is_minimal: bool = False
    is_lymphangitic: bool = False
    is_second_cancer: bool = False
    destroys: str = ""
    abnormal: int = v.DENIED
    cancer: int = v.DENIED
    spread: int = v.DENIED
    benign: int = v.DENIED
    is_benign_first: bool = False

    @property
    def size(self) -> float:
        return max(self.sizes) if self.sizes else 0

    @property
    def is_mediastinal(self) -> bool:
        """Whether it lies in the mediastinum and in no lobe, and so may be a mass of nodes."""
        is_in_lobe = any(place.name != ANY_LOBE for place in self.places)
        return not is_in_lobe and any(station.name == "mediastinal" for station in self.stations)

    @property
    def chest_bone(self) -> str:
        """The structure that a lung tumour would invade by growing into this place, if any."""
        return max((_CHEST_BONES.get(place.name, "") for place in self.places), default="")

    @property
    def has_verdict(self) -> bool:
        return bool(self.cancer or self.spread or self.benign)

    def call_benign(self, certainty: int) -> None:
        self.is_benign_first |= not (self.cancer or self.spread)
        self.benign = max(self.benign, certainty)

    def outweighs_benign(self, certainty: int) -> bool:
        """Between equals, the explanation that the report names first holds."""
        if self.benign == v.CERTAIN and self.is_benign_first:
            # In "a mass amid fibrosis, probably cancer" the fibrosis was no explanation.
            return certainty >= v.PROBABLE
        return certainty > self.benign or (certainty == self.benign and not self.is_benign_first)


class Claim(NamedTuple):
    """An invaded structure or lobe, a collapse, or a stated category."""

    name: str
    certainty: int
    sentence: int
    side: str = ""


@dataclass(slots=True)
class Description:
    """A report as far as it has been read. `subject` is the finding that it last spoke of.

    `reached` has the structures that the tumour "extends to", unless their invasion is denied.
    `cleared` has the sentences that deny disease of the nodes ("n") or elsewhere ("m").
    `special` has those that call the primary "unseen", "superficial" or "treated".
    `unplaced` has the words for invasion ("t") and metastasis ("m") that fit no known place.
    """

    findings: list[Finding] = field(default_factory=list)
    subject: Finding | None = None
    invasions: list[Claim] = field(default_factory=list)
    reached: dict[str, Claim] = field(default_factory=dict)
    invaded_lobes: list[Claim] = field(default_factory=list)
    collapses: list[Claim] = field(default_factory=list)
    stated: list[Claim] = field(default_factory=list)
    cleared: dict[str, int] = field(default_factory=dict)
    special: dict[str, int] = field(default_factory=dict)
    unplaced: dict[str, int] = field(default_factory=dict)

    def add(self, clause: Clause, region: Region, places: list[Place] | None = None) -> Finding:
        self.findings.append(Finding(region, [clause.sentence], clause.run, places=places or []))
        return self.findings[-1]

    def recent(self, clause: Clause, sentences: int = 1) -> Finding | None:
        """The subject, if it was spoken of at most this many sentences ago."""
        subject = self.subject
        return subject if subject and clause.sentence - subject.sentences[-1] <= sentences else None

    def latest(self, region: Region) -> list[Finding]:
        """The last findings of a region, latest first."""
        return [each for each in self.findings[: -_MEMORY - 1 : -1] if each.region == region]

    def last_growth(self) -> Finding | None:
        """What "the tumour" refers to."""
        growths = (each for each in self.latest("lung") if each.noun in ("mass", "nodule") or each.cancer)
        return next((each for each in growths if not self.is_lesser(each)), None)

    def is_lesser(self, finding: Finding) -> bool:
        """Whether a lung lesion is too slight to be the primary, or follows a likelier one."""
        if finding.cancer:
            return False
        if finding.noun != "mass" and not finding.sizes:
            return True
        size = finding.size
        for each in self.findings[-_MEMORY:]:
            is_described = each.noun or each.places or each.stations or each.sizes
            if (each.cancer and is_described) or (each.region == "lung" and each.size > size):
                return True
        return False

    def may_be_spread(self, finding: Finding | None) -> bool:
        """Whether this is a lung lesion that a report could go on to call a metastasis."""
        if not finding or finding.region != "lung" or (finding.cancer and not finding.is_second_cancer):
            return False
        return finding.noun != "mass" or finding.count == MANY or self.is_lesser(finding)

    def unexplained_nodule(self, clause: Clause) -> Finding | None:
        """The nodule of "a mass and a nodule: cancer and a metastasis"."""
        for each in self.latest("lung"):
            is_fresh = not each.has_verdict and clause.sentence - each.sentences[-1] <= 1
            if is_fresh and (each.noun in ("nodule", "mass") or each.is_alike) and self.may_be_spread(each):
                return each
        return None

    def listed_with(self, finding: Finding, clause: Clause) -> list[Finding]:
        """The finding, and the unexplained ones just before it: "A and B, both suspicious for metastasis"."""
        listed, before = [finding], self.findings[-_MEMORY:]
        has_own_place = bool(clause.kinds & v.SITES) and finding.sentences[0] == clause.sentence
        for each in reversed(before[: before.index(finding)] if finding in before else []):
            is_same_region = each.region == finding.region
            reach = finding.is_alike or (is_same_region and not has_own_place and each.region == "node")
            if each.has_verdict or each.sentences[-1] < finding.sentences[0] - reach:
                break
            is_bare = each.run == finding.run and not each.noun
            if is_same_region or is_bare or not (has_own_place or each.noun == "effusion"):
                listed.append(each)
        return listed
