"""Which lesion each clause is about, and what kind of lesion that is for staging."""

from radsift.core.arrays import inlined
from radsift.extraction import records as r
from radsift.extraction.records import Clause
from radsift.rules.staging import lesions as ls
from radsift.rules.staging import tables as t
from radsift.rules.staging.details import add_details
from radsift.rules.staging.lesions import Case

_APART = r.NEAR | r.COUNT | r.ANOTHER
_TELLING = t.DESTROYS | t.LYTIC | t.AVID | t.ENLARGED | t.RING_ENHANCING


@inlined
def note_denials(case: Case, clause: Clause, end: int, subject: int) -> None:
    lead, names, kinds = case.rows[clause.first_row], 0, 0
    for at in range(clause.first_row, end):
        if not case.said[at].certainty:
            names, kinds = (
                names | case.said[at].name,
                kinds | case.rows[at].kind * (case.said[at].name != t.FUSED),
            )
    place, lesion = case.places[lead.place], case.lesions[subject]
    if names and (
        case.said[clause.first_row].name & t.NODES or (place.station and names & (t.ENLARGED | t.AVID))
    ):
        ls.note(case, ls.CLEAR_NODES, lead.sentence)
    elif kinds & r.SPREAD or (kinds & r.LESION and place.organ):
        ls.note(case, ls.CLEAR_ELSEWHERE, lead.sentence)
    # "Enlarged nodes without uptake", "an adrenal nodule, which is not a metastasis".
    is_bare = not (clause.own or lead.kind & r.THING or lead.context & (r.COUNT | r.DIAGNOSIS))
    if (
        subject
        and kinds & (r.SPREAD | r.QUALITY)
        and is_bare
        and lesion.region != ls.LUNG
        and lesion.latest == lead.sentence
    ):
        lesion.benign = lesion.benign or t.POSSIBLE * (not ls.has_verdict(lesion))


@inlined
def find_lesion(case: Case, clause: Clause, names: int, subject: int) -> int:
    """The lesion that a clause brings up, or the earlier one that it goes on about. -1 says to open one."""
    row, said = case.rows[clause.first_row], case.said[clause.first_row]
    last, lesion, place = ls.recent(case, row.sentence, 1), case.lesions[subject], case.places[said.place]
    if said.name & t.COLLAPSES:
        # "Nodules beyond the mass, probably obstructive pneumonitis."
        listed = ls.listed_with(case, subject, row) if subject and row.link == r.EXPLAINS_IT else 0
        for back in range(min(subject, ls.MEMORY)):
            each = case.lesions[subject - back]
            if listed >> back & 1 and each.region == ls.LUNG and ls.is_lesser(case, each):
                ls.call_benign(each, said.certainty)
        return -1 if row.context & r.CANCER else 0
    if said.name & t.NODES:
        return _find_nodes(case, clause, subject or last)
    is_loose = last and not (clause.own or subject) and row.kind & r.THING
    found = _continue_last(case, clause, last) if is_loose else 0
    if found:
        return found
    if lesion.region == ls.ORGAN and names & t.INVADES and not (lesion.spread or row.context & r.PLACE):
        lesion.destroys = lesion.chest_bone != 0
    if lesion.region == ls.LUNG and row.context & r.LARGEST and clause.own:
        _add_places(case, subject, clause.first_row)
    if not (clause.own and row.link != r.NAMES_AGAIN) and not names & t.SATELLITE:
        if subject or not (
            row.kind & r.THING or (said.place and not row.link) or (said.size > 0 and names & t.LUNG_CANCER)
        ):
            return subject
    elif lesion.region == ls.ORGAN and place.organ:
        if row.link == r.DESCRIBES or not (lesion.benign or lesion.spread):
            for at in range(clause.first_row, clause.end_row):
                _add_places(case, subject, at)
            return subject
    elif subject and row.link == r.DESCRIBES and not row.context & r.DIAGNOSIS:
        return subject
    is_of_lung = place.traits & (t.LUNG | t.LOBES) == t.LUNG or not clause.own
    is_named = row.kind & r.THING and not (last and row.kind & r.LESION and not row.context & _APART)
    if (
        is_named
        or not is_of_lung
        or clause.own & r.SIDE
        or place.station
        or row.context & (r.DIAGNOSIS | r.SIZE) != r.DIAGNOSIS
    ):
        return -1
    # "肺内転移を疑います" explains the last nodule, or else tells of a new one.
    lesion = case.lesions[last]
    is_open = lesion.benign <= t.POSSIBLE or lesion.latest == row.sentence
    if not row.context & r.SPREAD or (is_open and ls.may_be_spread(case, lesion)):
        return last
    # "Primary or metastatic lung cancer is possible" is about one lesion.
    is_rival = (
        lesion.cancer
        and lesion.latest == row.sentence
        and not row.context & r.NEAR
        and said.certainty <= t.POSSIBLE
    )
    return ls.unexplained_nodule(case, row.sentence) or (last if is_rival else -1)


@inlined
def _continue_last(case: Case, clause: Clause, last: int) -> int:
    """A noun with no place may explain the last lesion, or be a part of it."""
    row, lesion = case.rows[clause.first_row], case.lesions[last]
    is_beside = lesion.latest == row.sentence
    if not row.context & r.LESION:
        is_guess = case.said[clause.first_row].certainty < t.CERTAIN and not lesion.cancer
        return last if is_guess or (is_beside and row.context & r.DIAGNOSIS) or row.context & r.SPREAD else 0
    if lesion.region not in (ls.ORGAN, ls.PLEURA, ls.PERICARDIUM) or row.context & r.CANCER:
        return 0
    if not is_beside and lesion.spread >= t.PROBABLE:
        # "One liver metastasis. The other lesions are cysts."
        return ls.add_lesion(case, row, ls.OTHER if row.context & r.ANOTHER else ls.LUNG)
    if not is_beside and row.context & (r.RELATION | r.NEAR):
        return 0
    lesion.count = r.MANY if row.context & r.ANOTHER and not lesion.destroys else lesion.count
    return ls.add_lesion(case, row, lesion.region) if lesion.noun == ls.EFFUSION else last


@inlined
def _find_nodes(case: Case, clause: Clause, last: int) -> int:
    row, lesion, has_station = case.rows[clause.first_row], case.lesions[last], False
    for said in case.said[clause.first_row : clause.end_row]:
        has_station |= case.places[said.place].station != 0
    if lesion.region == ls.NODE and (
        not has_station or row.link or (not row.kind and row.context & (r.ALSO | r.ALIKE))
    ):
        for at in range(clause.first_row, clause.end_row if has_station and clause.own else 0):
            _add_places(case, last, at)
        return last
    if not (lesion.stations > 0 and row.context & (r.DIAGNOSIS | r.QUALITY)) or clause.own:
        return -1
    # "Soft tissue at the hilum, probably nodal metastasis."
    if (lesion.region == ls.ORGAN and not ls.has_verdict(lesion)) or ls.is_lesser(case, lesion):
        lesion.region = ls.NODE
        return last
    nodes = ls.add_lesion(case, row, ls.NODE)
    for site in case.sites[max(case.report.sites - ls.MEMORY, 0) : case.report.sites]:
        if site.lesion == last and site.is_station:
            ls.add_site(case, nodes, site.place, site.side, True)
    return nodes


@inlined
def open_lesions(case: Case, clause: Clause, end: int, names: int) -> int:
    """A lesion for each site with a size of its own, or else one for each region. Returns the last."""
    first, sized, row = case.report.lesions, 0, case.rows[clause.first_row]
    for said in case.said[clause.first_row : clause.end_row]:
        sized += said.size > 0
    for at in range(clause.first_row, clause.end_row):
        said, region, own = case.said[at], _region(case, at, names, at == clause.first_row), 0
        if not region:
            continue
        for other in range(first, case.report.lesions if sized < 2 else 0):
            own = other if case.lesions[other].region == region else own
        own = own or ls.add_lesion(case, row, region)
        lesion = case.lesions[own]
        lesion.size = max(lesion.size, said.short if region == ls.NODE else said.size)
        _add_places(case, own, at)
        for other in range(clause.first_row, clause.end_row if region == ls.ORGAN else 0):
            lesion.count = r.MANY if other != at and case.said[other].place == said.place else lesion.count
    last = case.report.lesions - 1
    if last < first:
        return 0
    for other in range(first, last):
        add_details(case, other, clause, end)
    lesion, before = case.lesions[last], case.lesions[ls.recent(case, row.sentence, 2)]
    if lesion.region == ls.ORGAN and names & (t.DESTROYS | t.LYTIC):
        is_local = row.context & r.NEAR or names & (t.TOUCHES | t.INVADES)
        follows_tumour = (before.region == ls.LUNG or before.destroys) and not names & t.LYTIC
        lesion.abnormal, lesion.destroys = t.CERTAIN, bool(lesion.chest_bone and (is_local or follows_tumour))
    return int(last)


@inlined
def _region(case: Case, at: int, names: int, is_first: bool) -> int:
    row, said = case.rows[at], case.said[at]
    place, other, context = case.places[said.place], case.places[said.other_place], row.context
    traits, is_tumour = place.traits | other.traits, context & (r.CANCER | r.SPREAD | r.GROWTH)
    is_said = context & (r.SPREAD | r.QUALITY)
    if place.organ and not place.station and is_said and context & r.NODE and not is_first:
        return ls.ORGAN
    is_station = place.station and not (place.traits & (t.LUNG | t.VESSEL) or context & (r.LESION | r.CANCER))
    if said.name & t.NODES or (is_station and is_said and not row.kind & r.THING):
        return ls.NODE
    serosa = ls.PLEURA if traits & t.PLEURA else ls.PERICARDIUM if traits & t.PERICARDIUM else ls.NO_REGION
    if said.name == t.EFFUSION or (said.name == t.FLUID and serosa):
        return serosa or (ls.OTHER if place.organ else ls.PLEURA)
    if (place.organ or other.organ) and (context & r.SPREAD or not traits & t.LOBES):
        return (
            ls.ORGAN
            if context & (r.THING | r.DIAGNOSIS | r.SIZE | r.COUNT) or names & _TELLING
            else ls.NO_REGION
        )
    if row.kind & r.THING and not (is_tumour or context & r.LESION):
        return ls.OTHER
    if serosa and (names & t.SEEDING or not (traits & t.LOBES or context & r.CANCER)):
        return serosa
    if place.traits & t.WALL and context & r.SPREAD:
        return ls.ORGAN
    if not context & (r.THING | r.DIAGNOSIS | r.TEXTURE | r.SIZE | r.QUALITY) or (
        names & t.NORMAL and not is_tumour
    ):
        return ls.NO_REGION
    is_structure = place.structure and not (
        traits & (t.LUNG | t.CENTRAL) or context & (r.LESION | r.DIAGNOSIS)
    )
    is_outside = place.traits & t.OUTSIDE and not (traits & t.LUNG or context & r.CANCER)
    return ls.OTHER if is_structure or is_outside else ls.LUNG


@inlined
def _add_places(case: Case, at: int, row: int) -> None:
    lesion, said, count = case.lesions[at], case.said[row], case.report.sites
    for number in (said.place, said.other_place):
        place = case.places[number]
        is_organ = lesion.region == ls.ORGAN and (place.organ or place.traits & t.WALL)
        if is_organ or (lesion.region == ls.LUNG and place.traits & t.LUNG):
            ls.add_site(case, at, number, said.side, False)
        if place.station:
            ls.add_site(case, at, number, said.side, True)
        lesion.wall = number if place.traits & t.WALL else lesion.wall
        lesion.is_thoracic |= lesion.region == ls.LUNG and place.traits & (t.LUNG | t.CENTRAL) != 0
    is_bare = (
        not lesion.has_place
        if lesion.region == ls.LUNG
        else lesion.region == ls.NODE and count == case.report.sites
    )
    if said.side and is_bare:
        ls.add_site(case, at, 0, said.side, lesion.region == ls.NODE)
