"""Which of a report's lung lesions is the primary tumour."""

from radsift.core.arrays import inlined
from radsift.extraction import records as r
from radsift.rules.staging import lesions as ls
from radsift.rules.staging import tables as t
from radsift.rules.staging.lesions import Case, Lesion

# A standing is one of these, plus the size in mm that ranks lesions of the same kind.
_UNEXPLAINED, _SUSPECT, _DIAGNOSED = 1e9, 2e9, 3e9
# How many lesions can be descriptions of the primary, which keeps the time for a report linear.
_MOST_DESCRIPTIONS = 100


@inlined
def find_primary(case: Case, smallest: float) -> None:
    """Mark all its descriptions, and sum them up. An unexplained nodule counts from `smallest` mm."""
    report, lesions = case.report, case.lesions[: case.report.lesions]
    is_staged, is_thoracic = report.is_staged, False
    for each in lesions:
        is_staged |= each.region == ls.NODE and each.spread >= t.PROBABLE
        is_thoracic |= each.region == ls.LUNG and each.is_thoracic
    for each in lesions:
        each.standing = _standing(each, is_staged) if each.region == ls.LUNG else -1.0
    first = _take_best(case)
    chief = sized = lesions[first]
    standing, chief.standing = chief.standing, -1.0
    if not is_thoracic or standing < _UNEXPLAINED:
        return
    chief.is_primary, report.side, report.lobes = True, chief.side, chief.traits & t.NAMED_LOBES
    for _ in range(_MOST_DESCRIPTIONS):
        each = lesions[_take_best(case)]
        if each.standing < 0:
            break
        lobes = each.traits & t.NAMED_LOBES
        is_elsewhere = (report.side and each.side and report.side != each.side) or (
            report.lobes and lobes and not report.lobes & lobes
        )
        is_apart = (
            each.spread
            or each.benign > t.POSSIBLE
            or each.context & r.ANOTHER
            or each.names & t.SECOND_PRIMARY
        )
        if not (is_elsewhere or is_apart) and _is_same(each, chief, sized, smallest):
            each.is_primary, report.side, report.lobes = True, report.side or each.side, report.lobes or lobes
            sized = each if (each.solid >= 0, each.size) > (sized.solid >= 0, sized.size) else sized
        elif each.cancer >= t.POSSIBLE and ls.outweighs_benign(each, each.cancer) and not each.spread:
            report.is_one_of_several = True
        each.standing = -1.0
    _sum_up(case, chief, sized, standing, smallest)


@inlined
def _take_best(case: Case) -> int:
    best = 0
    for at in range(1, case.report.lesions):
        best = at if case.lesions[at].standing > case.lesions[best].standing else best
    return best


@inlined
def _is_same(lesion: Lesion, chief: Lesion, sized: Lesion, smallest: float) -> bool:
    if sized.size > 0 or sized.solid > 0:
        return lesion.standing >= _DIAGNOSED or (lesion.size > 0 and lesion.size == sized.size)
    # A mass that is not measured is not the small nodule that is.
    is_smaller = chief.noun == ls.MASS and lesion.noun == ls.NODULE and not (chief.texture and lesion.texture)
    is_slight = (
        lesion.size < smallest or lesion.benign or not (lesion.is_thoracic or lesion.noun >= ls.NODULE)
    )
    return lesion.standing >= _SUSPECT or not (is_slight or is_smaller)


@inlined
def _sum_up(case: Case, chief: Lesion, sized: Lesion, standing: float, smallest: float) -> None:
    report, largest = case.report, 0.0
    is_thoracic = is_named = is_cancer = is_placed = False
    for each in case.lesions[: report.lesions]:
        if each.is_primary:
            largest, is_thoracic, is_named = (
                max(largest, each.size),
                is_thoracic or each.is_thoracic,
                is_named or each.cancer > 0,
            )
            is_cancer |= each.cancer > max(each.benign, t.REMOTE) and each.benign <= t.POSSIBLE
            is_placed |= each.cancer > 0 and each.traits & t.NAMED_LOBES != 0
            report.is_minimal |= each.names & t.MINIMALLY_SOLID != 0
    whole = sized.size or largest
    is_incidental = standing < _SUSPECT and (
        whole < smallest or chief.benign or (chief.count == r.MANY and not chief.texture)
    )
    if (is_incidental and not (report.is_staged or chief.cancer)) or not (
        is_thoracic or (whole > 0 and is_named)
    ):
        return
    report.has_primary, report.whole, report.solid, report.texture = True, whole, sized.solid, sized.texture
    # A nodule may be taken for the cancer only because the report measures nothing else.
    is_measured = sized.cancer > 0 or sized.noun == ls.MASS or is_placed
    report.is_diagnosed = report.is_staged or (is_cancer and is_measured and sized.is_thoracic)
    last = -1
    for sentence in (sized.sentence, sized.second, sized.third, chief.sentence, chief.second, chief.third):
        if sentence != last and not (sentence == sized.sentence and last >= 0):
            ls.add_fact(case, ls.DESCRIBED, 0, 0, t.CERTAIN, 0, sentence)
        last = sentence
    # Failing its own, it has the side of a blocked bronchus, of a collapse, or of nodes that are called the
    # cancer.
    for fact in case.facts[report.first_fact : report.facts]:
        if fact.kind in (ls.INVASION, ls.REACHED, ls.COLLAPSE) and fact.side in (r.LEFT, r.RIGHT):
            report.side = report.side or fact.side
    for each in case.lesions[: report.lesions]:
        report.side = report.side or each.side * (each.cancer > 0 and each.stations > 0)


@inlined
def _standing(lesion: Lesion, is_staged: bool) -> float:
    """How likely a lesion is to be the primary, and then how advanced it is.

    In a report that tells of a category or of metastatic nodes, and so `is_staged`, any opacity will do.
    """
    size, solid = lesion.size or max(lesion.solid, 0.0), max(lesion.solid, 0.0)
    is_cancer = lesion.cancer > t.UNLIKELY and ls.outweighs_benign(lesion, lesion.cancer)
    is_mass = lesion.noun == ls.MASS or (
        lesion.noun == ls.NODULE and size >= ls.MASS_SIZE and not lesion.texture
    )
    if not is_cancer and (lesion.benign > t.POSSIBLE or lesion.spread):
        # "Probably inflammation, but cancer must be excluded."
        return _UNEXPLAINED if lesion.cancer and not lesion.spread else 0.0
    is_diagnosed = is_cancer and lesion.cancer >= t.POSSIBLE and not lesion.names & t.SECOND_PRIMARY
    if is_diagnosed or (is_mass and lesion.is_thoracic and not ls.is_mediastinal(lesion)):
        standing = _DIAGNOSED
    elif (
        is_cancer
        or is_mass
        or (lesion.names & t.SPICULATED and size > 0)
        or (solid > 0 and lesion.is_thoracic)
    ):
        standing = _SUSPECT
    else:
        is_growth = size > 0 and (lesion.noun == ls.NODULE or lesion.texture or lesion.abnormal)
        standing = (
            _UNEXPLAINED
            if (is_growth or (is_staged and (size > 0 or lesion.noun))) and lesion.is_thoracic
            else 0.0
        )
    # The whole size only breaks ties between solid parts.
    is_subsolid = lesion.solid >= 0 or lesion.texture == t.GROUND_GLASS
    return standing + min(
        solid + size / 1000 if is_subsolid else size or ls.MASS_SIZE * is_mass, _UNEXPLAINED / 2
    )
