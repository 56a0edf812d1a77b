"""What a report describes, as far as it has been gathered, and the questions that rules ask of it.

Lesion 0 is blank, and stands for none.
"""

from typing import NamedTuple

from radsift.core.arrays import inlined
from radsift.extraction import records as r
from radsift.extraction.records import Mention, Table
from radsift.rules.staging import tables as t

NO_REGION, LUNG, NODE, ORGAN, PLEURA, PERICARDIUM, OTHER = range(7)
NO_NOUN, EFFUSION, VAGUE, NODULE, MASS = range(5)
MASS_SIZE = 30.0
"""In mm: a lesion this large is a mass, and a mass is at least this large."""
# How many lesions or facts back a clause can refer, which keeps the time for a report linear.
MEMORY = 24

# The kinds of fact, for T, then N, then M. The last is no fact yet.
(
    DROPPED, DESCRIBED, UNSEEN, SUPERFICIAL, INVASION, REACHED, DESTROYED, LOBE_INVASION, COLLAPSE,
    SAME_LOBE, SAME_LUNG, OTHER_LOBE, UNPLACED_T,
    CLEAR_NODES, REGIONAL_NODES,
    CLEAR_ELSEWHERE, SEROSAL, OTHER_LUNG, UNPLACED_M, DISTANT_NODES, DISTANT,
    TOUCHED,
) = range(22)  # fmt: skip


class Lesion:
    """A lesion or a group of them. `abnormal`, `cancer`, `spread` and `benign` are certainties."""

    region: int
    sentence: int  # The first that speaks of it, the next two, and the latest.
    second: int
    third: int
    latest: int
    run: int
    noun: int
    size: float
    solid: float
    texture: int
    count: int
    stations_counted: int
    context: int  # The kinds of word in its clauses.
    names: int  # The concepts that are said of it.
    traits: int  # Of all its places.
    side: int
    has_place: bool  # A lobe or an organ.
    is_sided: bool
    stations: int
    seen_from: int  # A bit for each kind of fact that its places would give, as a separate nodule.
    in_mediastinum: bool
    is_thoracic: bool
    is_primary: bool
    wall: int  # The chest wall or the diaphragm, if it lies in one.
    chest_bone: int
    destroys: bool  # The primary tumour may have grown into its `chest_bone`.
    abnormal: int
    cancer: int
    spread: int
    benign: int
    is_benign_first: bool
    standing: float


class Site:
    lesion: int
    place: int
    side: int
    is_station: bool


class Fact:
    """One whose certainty is below POSSIBLE is a doubt, and does not count."""

    kind: int
    place: int
    side: int
    certainty: int
    number: int  # Of lesions, or of the stations of regional nodes.
    sentence: int


class Report:
    """The ends of its rows in the tables, what it last spoke of, and at the end its primary tumour."""

    lesions: int
    sites: int
    first_fact: int
    facts: int
    subject: int
    first_touched: int
    blocked_at: int
    squeezed_at: int
    noted: int  # A bit for each kind of fact that it has.
    remarks: int
    is_staged: bool  # It states a category.
    has_primary: bool
    side: int
    lobes: int
    whole: float
    solid: float
    texture: int
    is_minimal: bool
    is_diagnosed: bool
    is_one_of_several: bool


class Case(NamedTuple):
    """`report` is the one being read. `lesions` and `sites` are its alone."""

    rows: Table
    said: Table
    places: Table
    lesions: Table
    sites: Table
    facts: Table
    report: Report


LESION, SITE, FACT, REPORT = (
    r.layout(each, wide=["names", "texture", "remarks"]) for each in (Lesion, Site, Fact, Report)
)


@inlined
def add_lesion(case: Case, row: Mention, region: int) -> int:
    case.report.lesions += 1
    at = case.report.lesions - 1
    case.lesions[at] = case.lesions[0]
    lesion = case.lesions[at]
    lesion.region, lesion.run, lesion.solid = region, row.run, -1.0
    lesion.sentence = lesion.second = lesion.third = lesion.latest = row.sentence
    return at


@inlined
def add_sentence(lesion: Lesion, sentence: int) -> None:
    lesion.third = sentence if lesion.third == lesion.second else lesion.third
    lesion.second = sentence if lesion.second == lesion.sentence else lesion.second
    lesion.latest = sentence


@inlined
def add_site(case: Case, at: int, place: int, side: int, is_station: bool) -> None:
    site, lesion, known = (
        case.sites[min(case.report.sites, len(case.sites) - 1)],
        case.lesions[at],
        case.places[place],
    )
    site.lesion, site.place, site.side, site.is_station = at, place, side, is_station
    case.report.sites = min(case.report.sites + 1, len(case.sites))
    lesion.side = lesion.side or side * (side in (r.LEFT, r.RIGHT))
    lesion.stations += is_station
    lesion.is_sided |= side != 0 and not is_station
    lesion.in_mediastinum |= is_station and known.station == t.MEDIASTINAL
    lesion.has_place |= not is_station
    lesion.traits |= traits_at(case, place, side) * (not is_station)
    if known.traits & t.CHEST_BONE:
        lesion.chest_bone = max(lesion.chest_bone, known.structure)


@inlined
def traits_at(case: Case, place: int, side: int) -> int:
    """The left lung has no middle lobe."""
    traits = int(case.places[place].traits)
    return traits & ~t.MIDDLE | t.UPPER if side == r.LEFT and traits & t.MIDDLE else traits


@inlined
def add_fact(
    case: Case, kind: int, place: int, side: int, certainty: int, number: int, sentence: int
) -> None:
    fact = case.facts[case.report.facts]
    fact.kind, fact.place, fact.side, fact.certainty, fact.number, fact.sentence = (
        kind,
        place,
        side,
        certainty,
        number,
        sentence,
    )
    case.report.facts += 1
    case.report.noted |= 1 << kind


@inlined
def note(case: Case, kind: int, sentence: int) -> None:
    """A fact that is needed only once."""
    if not case.report.noted & 1 << kind:
        add_fact(case, kind, 0, 0, t.CERTAIN, 0, sentence)


@inlined
def remembered(case: Case) -> range:
    """The last lesions, latest first."""
    return range(case.report.lesions - 1, max(case.report.lesions - 1 - MEMORY, 0), -1)


@inlined
def recent(case: Case, sentence: int, reach: int) -> int:
    """The subject, if it was spoken of at most `reach` sentences ago."""
    return int(case.report.subject * (sentence - case.lesions[case.report.subject].latest <= reach))


@inlined
def has_verdict(lesion: Lesion) -> bool:
    return bool(lesion.cancer or lesion.spread or lesion.benign)


@inlined
def call_benign(lesion: Lesion, certainty: int) -> None:
    lesion.is_benign_first |= not (lesion.cancer or lesion.spread)
    lesion.benign = max(lesion.benign, certainty)


@inlined
def outweighs_benign(lesion: Lesion, certainty: int) -> bool:
    """Between equals, the explanation that the report names first holds."""
    if lesion.benign == t.CERTAIN and lesion.is_benign_first:
        # In "a mass amid fibrosis, probably cancer" the fibrosis was no explanation.
        return certainty >= t.PROBABLE
    return certainty > lesion.benign or (certainty == lesion.benign and not lesion.is_benign_first)


@inlined
def is_lesser(case: Case, lesion: Lesion) -> bool:
    """Whether a lung lesion is too slight to be the primary, or follows a likelier one."""
    if lesion.cancer or (lesion.noun != MASS and not lesion.size):
        return not lesion.cancer
    for at in remembered(case):
        each = case.lesions[at]
        is_cancer = each.cancer and (each.noun or each.has_place or each.stations > 0 or each.size > 0)
        if is_cancer or (each.region == LUNG and each.size > lesion.size):
            return True
    return False


@inlined
def last_growth(case: Case) -> int:
    """The lung lesion that is most likely the primary, so far."""
    for at in remembered(case):
        each = case.lesions[at]
        if each.region == LUNG and (each.noun >= NODULE or each.cancer) and not is_lesser(case, each):
            return at
    return 0


@inlined
def may_be_spread(case: Case, lesion: Lesion) -> bool:
    """Whether this is a lung lesion that a report could go on to call a metastasis."""
    if lesion.region != LUNG or (lesion.cancer and not lesion.names & t.SECOND_PRIMARY):
        return False
    return lesion.noun != MASS or lesion.count == r.MANY or is_lesser(case, lesion)


@inlined
def unexplained_nodule(case: Case, sentence: int) -> int:
    """The nodule of "a mass and a nodule: cancer and a metastasis"."""
    for at in remembered(case):
        each = case.lesions[at]
        is_fresh = not has_verdict(each) and sentence - each.latest <= 1
        if is_fresh and (each.noun >= NODULE or each.context & r.ALIKE) and may_be_spread(case, each):
            return at
    return 0


@inlined
def listed_with(case: Case, at: int, row: Mention) -> int:
    """The lesion and the unexplained ones just before it: "A and B, both suspicious for metastasis".

    Bit i stands for the lesion `at - i`.
    """
    lesion, listed = case.lesions[at], 1
    has_own_place = row.context & r.PLACE != 0 and lesion.sentence == row.sentence
    for other in range(at - 1, max(case.report.lesions - 1 - MEMORY, 0), -1):
        each = case.lesions[other]
        is_same = each.region == lesion.region
        reach = lesion.context & r.ALIKE != 0 or (is_same and not has_own_place and each.region == NODE)
        is_twin = each.sentence == lesion.sentence and each.run == lesion.run and each.noun == lesion.noun
        if (
            has_verdict(each) and not (is_twin and has_verdict(lesion))
        ) or each.latest < lesion.sentence - reach:
            break
        if (
            is_same
            or (each.run == lesion.run and not each.noun)
            or not (has_own_place or each.noun == EFFUSION)
        ):
            listed |= 1 << at - other
    return listed


@inlined
def is_mediastinal(lesion: Lesion) -> bool:
    """Whether it lies in the mediastinum and in no lobe, and so may be a mass of nodes."""
    return lesion.in_mediastinum and not lesion.traits & t.LOBES
