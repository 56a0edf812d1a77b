"""What a report describes, before any of it is judged."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.places import Place

Region = Literal["lung", "node", "organ", "pleura", "pericardium", "other"]
UNCOUNTED, ONE, MANY = range(3)


@dataclass(slots=True, eq=False)
class Finding:
    """A lesion or a group of them, with all that its sentences say of it.

    `abnormal`, `cancer`, `spread` and `benign` are certainties. `spread` is that of metastasis.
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
    is_spiculated: bool = False
    is_near: bool = False
    is_another: bool = False
    is_second_cancer: bool = False
    destroys: str = ""
    abnormal: int = v.DENIED
    cancer: int = v.DENIED
    spread: int = v.DENIED
    benign: int = v.DENIED
    is_benign_first: bool = False

    @property
    def has_verdict(self) -> bool:
        return bool(self.cancer or self.spread or self.benign)

    def outweighs_benign(self, certainty: int) -> bool:
        """Between equals, the explanation that the report names first holds."""
        return certainty > self.benign or (certainty == self.benign and not self.is_benign_first)


class Claim(NamedTuple):
    """An invaded structure or lobe, a collapse, or a stated category."""

    name: str
    certainty: int
    sentence: int
    side: str = ""


@dataclass(slots=True)
class Description:
    """`cleared` has the sentences that deny disease of the nodes ("n") or elsewhere ("m")."""

    findings: list[Finding] = field(default_factory=list)
    invasions: list[Claim] = field(default_factory=list)
    invaded_lobes: list[Claim] = field(default_factory=list)
    collapses: list[Claim] = field(default_factory=list)
    stated: list[Claim] = field(default_factory=list)
    cleared: dict[str, int] = field(default_factory=dict)
    unseen_primary: int | None = None
