"""From lesions to the facts that staging needs: what counts as spread, and where it lies."""

from radsift.core.arrays import inlined
from radsift.extraction import records as r
from radsift.rules.staging import lesions as ls
from radsift.rules.staging import tables as t
from radsift.rules.staging.lesions import Case, Lesion, Site

# How many sites or lesions on either side are compared, which keeps the time for a report linear.
_NEARBY = 200
_SAME_LOBE, _SAME_LUNG, _OTHER_LOBE, _OTHER_LUNG = (
    1 << each for each in (ls.SAME_LOBE, ls.SAME_LUNG, ls.OTHER_LOBE, ls.OTHER_LUNG)
)


@inlined
def _certainty(lesion: Lesion, unexplained: int) -> int:
    """How firmly a lesion is a metastasis. `unexplained` holds if the report gives no opinion."""
    if lesion.spread:
        return lesion.spread if ls.outweighs_benign(lesion, lesion.spread) else min(lesion.spread, t.REMOTE)
    return t.DENIED if lesion.benign else unexplained


@inlined
def _doubt(lesion: Lesion, is_open: int) -> int:
    """What a report describes and never explains does not count, but may have been misread."""
    return t.REMOTE if is_open and not lesion.is_primary else t.DENIED


@inlined
def judge_extension(case: Case) -> None:
    """Drop what a metastasis invades, and what lies in the tumour's own lobe or in the other lung."""
    report = case.report
    for fact in case.facts[report.first_fact : report.facts]:
        lobes = ls.traits_at(case, fact.place, fact.side) & t.LOBES
        is_opposite = report.side != 0 and fact.side == r.BOTH - report.side
        is_void = False
        if fact.kind == ls.LOBE_INVASION:
            is_void = is_opposite or not (
                lobes & t.OTHER_LOBE or (report.lobes and not lobes & (report.lobes | t.SAME_LOBE))
            )
        elif fact.kind == ls.COLLAPSE:
            is_void = is_opposite or (
                lobes != 0 and report.lobes != 0 and not lobes & (report.lobes | t.SAME_LOBE)
            )
        elif fact.kind in (ls.INVASION, ls.REACHED):
            for each in case.lesions[: min(report.lesions, _NEARBY)]:
                if each.region == ls.ORGAN and each.spread and each.sentence == fact.sentence:
                    is_seeded = each.spread >= t.PROBABLE and each.traits & (t.CHEST_BONE | t.WALL) != 0
                    is_void |= fact.kind == ls.REACHED or (
                        is_seeded and case.places[fact.place].traits & t.CHEST_BONE != 0
                    )
        fact.kind = ls.DROPPED if is_void else fact.kind
    for each in case.lesions[: report.lesions]:
        if each.region == ls.ORGAN and each.destroys and not (each.spread or each.benign):
            ls.add_fact(case, ls.DESTROYED, each.chest_bone, 0, t.CERTAIN, 0, each.sentence)


@inlined
def _is_nodule(lesion: Lesion) -> bool:
    return lesion.region == ls.LUNG and not (lesion.is_primary or lesion.names & t.SECOND_PRIMARY)


@inlined
def _is_placed(lesion: Lesion) -> bool:
    return lesion.is_sided or lesion.traits & t.LOBES != 0


@inlined
def find_nodules(case: Case, smallest: float) -> None:
    lesions, is_any_placed, summary = case.lesions[: case.report.lesions], False, 0
    for at in range(len(lesions)):
        each = lesions[at]
        if _is_nodule(each) and each.spread:
            is_any_placed |= _is_placed(each)
            is_local = each.context & r.NEAR or each.names & t.LYMPHANGITIC
            summary = summary or at * (each.spread >= t.PROBABLE and not is_local)
    # "The lung nodules are metastases" explains those described before it.
    for each in lesions[: 0 if is_any_placed else summary]:
        if (
            _is_nodule(each)
            and each.noun >= ls.NODULE
            and not ls.has_verdict(each)
            and (_is_placed(each) or each.context & r.NEAR)
        ):
            each.spread, is_any_placed = lesions[summary].spread, True
    for site in case.sites[: case.report.sites]:
        lesions[site.lesion].seen_from |= _seen_from(case, site) * (not site.is_station)
    for each in lesions:
        # A report says "in the same lobe" only of a nodule that matters for T.
        is_pointed = (
            each.traits & t.SAME_LOBE and each.noun == ls.NODULE and not (each.cancer or each.texture)
        )
        is_open = each.traits & t.SAME_LOBE or (each.noun >= ls.NODULE and each.size >= smallest)
        is_open = (
            (is_open or each.noun == ls.MASS or (each.noun == ls.NODULE and each.count == r.MANY))
            and _is_placed(each)
            and not (each.cancer or each.texture)
        )
        certainty, where = (
            _certainty(each, t.POSSIBLE if is_pointed else _doubt(each, is_open)) * _is_nodule(each),
            each.seen_from,
        )
        if not where and each.context & r.NEAR:
            where = _SAME_LOBE
        elif not (where or is_any_placed):
            where = (
                _OTHER_LUNG | _OTHER_LOBE
                if each.count == r.MANY and each.has_place and not each.noun
                else _SAME_LUNG
            )
        if each.names & t.LYMPHANGITIC and not (each.context & r.ANOTHER or each.traits & t.SAME_LOBE):
            # Within the tumour's lobe it counts only where the report sets it apart from the tumour.
            where &= ~(_SAME_LOBE | _SAME_LUNG)
        for kind in (ls.SAME_LOBE, ls.SAME_LUNG, ls.OTHER_LOBE, ls.OTHER_LUNG):
            if certainty and where >> kind & 1:
                ls.add_fact(case, kind, 0, 0, certainty, 0, each.sentence)


@inlined
def _seen_from(case: Case, site: Site) -> int:
    """Where a place lies, as against the primary."""
    report = case.report
    lobes = ls.traits_at(case, site.place, site.side or report.side) & t.LOBES
    if site.side == r.BOTH:
        return _OTHER_LUNG | (_SAME_LOBE if lobes & report.lobes else _OTHER_LOBE)
    if site.side == r.OPPOSITE or (report.side and site.side == r.BOTH - report.side):
        return _OTHER_LUNG
    if lobes & (report.lobes | t.SAME_LOBE):
        return _SAME_LOBE
    return (
        _OTHER_LOBE
        if lobes & t.OTHER_LOBE or (lobes and report.lobes)
        else _SAME_LUNG * bool(lobes or site.side)
    )


@inlined
def _nodal_certainty(lesion: Lesion, threshold: float) -> int:
    abnormal = t.PROBABLE if lesion.size >= threshold else min(lesion.abnormal, t.PROBABLE)
    certainty = _certainty(lesion, abnormal) if lesion.benign else max(lesion.spread, abnormal)
    return certainty * (lesion.region == ls.NODE)


@inlined
def find_nodes(case: Case, threshold: float) -> None:
    sites = case.sites[: case.report.sites]
    for each in case.lesions[: case.report.lesions]:
        certainty = _nodal_certainty(each, threshold)
        if certainty and not each.stations:
            ls.add_fact(case, ls.REGIONAL_NODES, 0, 0, certainty, each.stations_counted, each.sentence)
    for at in range(len(sites)):
        site, lesion = sites[at], case.lesions[sites[at].lesion]
        place, certainty = case.places[site.place], _nodal_certainty(lesion, threshold) * site.is_station
        if site.is_station and lesion.region != ls.NODE and not ls.has_verdict(lesion):
            is_large = lesion.noun == ls.MASS or (lesion.noun and lesion.size >= threshold)
            certainty = _doubt(lesion, lesion.abnormal or is_large)
        for other in sites[max(at - _NEARBY, 0) : at + _NEARBY if certainty else 0]:
            each, known = case.lesions[other.lesion], case.places[other.place]
            is_there = known.station == place.station or (known.station == t.MEDIASTINAL and place.level == 2)
            # An impression's "reactive" clears the enlarged nodes of the findings.
            is_cleared = (
                other.lesion >= site.lesion
                and each.benign > t.POSSIBLE
                and not (each.spread or lesion.spread)
            )
            is_cleared = (
                is_cleared and is_there and (other.side == site.side or other.side in (r.NO_SIDE, r.BOTH))
            )
            # Nodes "in the mediastinum and neck" are the low cervical ones, where the report names those.
            is_low = place.station == t.CERVICAL and known.traits & t.LOW_NECK != 0 and lesion.stations > 1
            certainty *= not (other.is_station and each.region == ls.NODE and (is_cleared or is_low))
        if certainty and (place.level or not place.station):
            ls.add_fact(
                case,
                ls.REGIONAL_NODES,
                place.station,
                site.side,
                certainty,
                lesion.stations_counted,
                lesion.sentence,
            )
        elif certainty and (lesion.spread or not lesion.benign):
            # Large nodes outside the chest have many causes.
            stated = _certainty(lesion, min(certainty, t.REMOTE))
            number = r.MANY if lesion.count == r.MANY or site.side == r.BOTH else r.ONE
            ls.add_fact(case, ls.DISTANT_NODES, place.station, site.side, stated, number, lesion.sentence)


@inlined
def find_serosal(case: Case) -> None:
    """The fact's place is the lesion's region, and its number says whether it is an effusion."""
    has_effusion = has_plaques = False
    for each in case.lesions[: case.report.lesions]:
        if each.region in (ls.PLEURA, ls.PERICARDIUM):
            has_effusion, has_plaques = (
                has_effusion or each.noun == ls.EFFUSION,
                has_plaques or (each.benign > 0 and each.noun != ls.EFFUSION),
            )
    for each in case.lesions[: case.report.lesions]:
        # One small nodule on the pleura is most often a lymph node or a plaque.
        is_telling = each.noun == ls.MASS or each.count == r.MANY or each.abnormal or has_effusion
        certainty = _certainty(
            each, t.POSSIBLE if is_telling and each.noun >= ls.NODULE and not has_plaques else t.DENIED
        )
        if certainty and each.region in (ls.PLEURA, ls.PERICARDIUM):
            ls.add_fact(case, ls.SEROSAL, each.region, 0, certainty, each.noun == ls.EFFUSION, each.sentence)


@inlined
def find_distant(case: Case, smallest: float) -> None:
    for site in case.sites[: case.report.sites]:
        lesion, place, last = (
            case.lesions[site.lesion],
            case.places[site.place],
            case.facts[max(case.report.facts - 1, 0)],
        )
        is_aggressive = lesion.noun and not lesion.destroys and place.traits & t.USUAL
        is_open = lesion.noun == ls.MASS or (
            lesion.noun and (lesion.size >= smallest or lesion.count == r.MANY)
        )
        doubt = _doubt(lesion, is_open and place.traits & t.USUAL and not lesion.destroys)
        certainty = _certainty(lesion, max(min(lesion.abnormal, t.POSSIBLE) * bool(is_aggressive), doubt))
        if certainty and lesion.region == ls.ORGAN and site.place and not site.is_station:
            is_one = (
                lesion.size > 0
                or site.side
                or (place.organ and site.place != place.organ)
                or place.traits & t.ADRENAL
            )
            is_second = (
                lesion.context & r.ANOTHER
                and case.report.noted >> ls.DISTANT & 1
                and last.place == site.place
                and last.side == site.side
            )
            number = (
                r.MANY
                if site.side == r.BOTH or is_second
                else lesion.count or (r.ONE if is_one else r.UNCOUNTED)
            )
            ls.add_fact(case, ls.DISTANT, site.place, site.side, certainty, number, lesion.sentence)
