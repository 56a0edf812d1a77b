"""What a report describes, before any of it is judged."""

from dataclasses import dataclass, field
from typing import Literal

from radsift.extraction import records as r
from radsift.rules.staging.statements import Claim, Statement
from radsift.rules.staging.tables import ANY_LOBE, CERTAIN, DENIED, PROBABLE, Place

Region = Literal["lung", "node", "organ", "pleura", "pericardium", "other"]
NOUNS = {"": 0, "effusion": 1, "vague": 2, "nodule": 3, "mass": 4}
MASS_SIZE = 30
"""In mm: a lesion this large is a mass, and a mass is at least this large."""

_CHEST_BONES = {"bone: rib": "rib", "bone: spine": "spine", "bone: thoracic spine": "spine"}
# How many lesions back a clause can refer, which keeps the time for a report linear.
_MEMORY = 24


@dataclass(slots=True, eq=False)
class Lesion:
    """A lesion or a group of them, with all that its sentences say of it.

    `abnormal`, `cancer`, `spread` and `benign` are certainties. `spread` is that of metastasis. `context` has
    the kinds of word in its clauses. `destroys` names a bone that the primary tumour may have grown into.
    """

    region: Region
    sentences: list[int]
    run: int
    places: list[Place]
    stations: list[Place]
    noun: str = ""
    size: float = 0
    solid: float | None = None
    texture: str = ""
    count: int = r.UNCOUNTED
    context: int = 0
    marks: frozenset[str] = frozenset()
    is_thoracic: bool = False
    destroys: str = ""
    abnormal: int = DENIED
    cancer: int = DENIED
    spread: int = DENIED
    benign: int = DENIED
    is_benign_first: bool = False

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
        if self.benign == CERTAIN and self.is_benign_first:
            # In "a mass amid fibrosis, probably cancer" the fibrosis was no explanation.
            return certainty >= PROBABLE
        return certainty > self.benign or (certainty == self.benign and not self.is_benign_first)


@dataclass(slots=True)
class Description:
    """A report as far as it has been gathered. `subject` is the lesion that it last spoke of.

    `reached` has the structures that the tumour "extends to", unless their invasion is denied.
    `notes` has the sentences that deny disease of the nodes ("no N") or elsewhere ("no M"), those whose
    invasion ("unplaced T") or metastasis ("unplaced M") fits no known place, and those with a remark on the
    primary.
    """

    stated: list[Claim]
    lesions: list[Lesion] = field(default_factory=list)
    subject: Lesion | None = None
    invasions: list[Claim] = field(default_factory=list)
    reached: dict[str, Claim] = field(default_factory=dict)
    invaded_lobes: list[Claim] = field(default_factory=list)
    collapses: list[Claim] = field(default_factory=list)
    notes: dict[str, int] = field(default_factory=dict)

    def add(self, said: Statement, region: Region, places: list[Place] | None = None) -> Lesion:
        self.lesions.append(Lesion(region, [said.sentence], said.run, places or [], []))
        return self.lesions[-1]

    def recent(self, said: Statement, sentences: int = 1) -> Lesion | None:
        """The subject, if it was spoken of at most this many sentences ago."""
        subject = self.subject
        return subject if subject and said.sentence - subject.sentences[-1] <= sentences else None

    def latest(self, region: Region) -> list[Lesion]:
        """The last lesions of a region, latest first."""
        return [each for each in self.lesions[: -_MEMORY - 1 : -1] if each.region == region]

    def last_growth(self) -> Lesion | None:
        """The lung lesion that is most likely the primary, so far."""
        growths = (each for each in self.latest("lung") if each.noun in ("mass", "nodule") or each.cancer)
        return next((each for each in growths if not self.is_lesser(each)), None)

    def is_lesser(self, lesion: Lesion) -> bool:
        """Whether a lung lesion is too slight to be the primary, or follows a likelier one."""
        if lesion.cancer:
            return False
        if lesion.noun != "mass" and not lesion.size:
            return True
        for each in self.lesions[-_MEMORY:]:
            is_cancer = each.cancer and (each.noun or each.places or each.stations or each.size)
            if is_cancer or (each.region == "lung" and each.size > lesion.size):
                return True
        return False

    def may_be_spread(self, lesion: Lesion | None) -> bool:
        """Whether this is a lung lesion that a report could go on to call a metastasis."""
        if not lesion or lesion.region != "lung" or (lesion.cancer and "second_primary" not in lesion.marks):
            return False
        return lesion.noun != "mass" or lesion.count == r.MANY or self.is_lesser(lesion)

    def unexplained_nodule(self, said: Statement) -> Lesion | None:
        """The nodule of "a mass and a nodule: cancer and a metastasis"."""
        for each in self.latest("lung"):
            is_fresh = not each.has_verdict and said.sentence - each.sentences[-1] <= 1
            if (
                is_fresh
                and (each.noun in ("nodule", "mass") or each.context & r.ALIKE)
                and self.may_be_spread(each)
            ):
                return each
        return None

    def listed_with(self, lesion: Lesion, said: Statement) -> list[Lesion]:
        """The lesion, and the unexplained ones just before it: "A and B, both suspicious for metastasis"."""
        listed, before = [lesion], self.lesions[-_MEMORY:]
        has_own_place = bool(said.context & r.PLACE) and lesion.sentences[0] == said.sentence
        for each in reversed(before[: before.index(lesion)] if lesion in before else []):
            is_same_region = each.region == lesion.region
            reach = bool(lesion.context & r.ALIKE) or (
                is_same_region and not has_own_place and each.region == "node"
            )
            is_twin = (
                each.sentences == lesion.sentences[: len(each.sentences)]
                and each.run == lesion.run
                and each.noun == lesion.noun
            )
            if (each.has_verdict and not (is_twin and lesion.has_verdict)) or each.sentences[
                -1
            ] < lesion.sentences[0] - reach:
                break
            is_bare = each.run == lesion.run and not each.noun
            if is_same_region or is_bare or not (has_own_place or each.noun == "effusion"):
                listed.append(each)
        return listed
