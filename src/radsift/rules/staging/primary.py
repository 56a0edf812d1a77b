"""Which of a report's lung lesions is the primary tumour."""

from dataclasses import dataclass

from radsift.extraction import records as r
from radsift.rules.staging import tables as t
from radsift.rules.staging.lesions import MASS_SIZE, Description, Lesion
from radsift.rules.staging.tables import OPPOSITE

_NO_CANDIDATE, _UNEXPLAINED, _SUSPECT, _DIAGNOSED = range(4)


@dataclass(slots=True)
class Primary:
    """`lesions` are all its descriptions. It is not `is_diagnosed` unless the report calls it a cancer."""

    lesions: set[Lesion]
    side: str
    lobes: set[str]
    whole: float | None
    solid: float | None
    texture: str
    is_minimal: bool
    sentences: list[int]
    is_diagnosed: bool
    is_one_of_several: bool


def find_primary(report: Description, lungs: list[Lesion]) -> Primary | None:
    is_staged = bool(report.stated) or any(each.spread >= t.PROBABLE for each in report.latest("node"))
    standings = {each: _standing(each, is_staged) for each in lungs}
    if not any(each.is_thoracic for each in lungs) or not max(standings.values())[0]:
        return None
    chief, *others = sorted(lungs, key=standings.__getitem__, reverse=True)
    own, sized, is_one_of_several = [chief], chief, False
    side, lobes = _location(chief)
    smallest = t.TABLES["size"]["unexplained"]
    for each in others:
        other_side, other_lobes = _location(each)
        is_elsewhere = (side and other_side and side != other_side) or (
            lobes and other_lobes and not lobes & other_lobes
        )
        is_apart = (
            each.spread
            or each.benign > t.POSSIBLE
            or each.context & r.ANOTHER
            or "second_primary" in each.marks
        )
        if sized.size or sized.solid:
            is_same = standings[each][0] == _DIAGNOSED or each.size == sized.size
        else:
            # A mass that is not measured is not the small nodule that is.
            is_slight = (
                each.size < smallest
                or each.benign
                or not (each.is_thoracic or each.noun in ("mass", "nodule"))
                or ((chief.noun, each.noun) == ("mass", "nodule") and not (chief.texture and each.texture))
            )
            is_same = standings[each][0] >= _SUSPECT or not is_slight
        if is_same and not (is_elsewhere or is_apart):
            own.append(each)
            side, lobes = side or other_side, lobes or other_lobes
            sized = max(sized, each, key=lambda found: (found.solid is not None, found.size))
        elif each.cancer >= t.POSSIBLE and each.outweighs_benign(each.cancer) and not each.spread:
            is_one_of_several = True
    whole = sized.size or max(each.size for each in own)
    is_incidental = standings[chief][0] == _UNEXPLAINED and (
        whole < smallest or chief.benign or (chief.count == r.MANY and not chief.texture)
    )
    is_in_lung = any(each.is_thoracic for each in own) or (whole and any(each.cancer for each in own))
    if (is_incidental and not (report.stated or chief.cancer)) or not is_in_lung:
        return None
    is_cancer = any(each.cancer > max(each.benign, t.REMOTE) and each.benign <= t.POSSIBLE for each in own)
    # A nodule may be taken for the cancer only because the report measures nothing else.
    is_measured = (
        sized.cancer or sized.noun == "mass" or any(_location(each)[1] for each in own if each.cancer)
    )
    is_diagnosed = bool(report.stated or (is_cancer and is_measured and sized.is_thoracic))
    sentences = list(dict.fromkeys([*sized.sentences, *chief.sentences]))
    return Primary(
        *({*own}, side or _implied_side(report), lobes, whole or None, sized.solid, sized.texture),
        *(any("minimally_solid" in each.marks for each in own), sentences, is_diagnosed, is_one_of_several),
    )


def _standing(lesion: Lesion, is_staged: bool) -> tuple[int, float]:
    """How likely a lesion is to be the primary, and then how advanced it is.

    In a report that tells of a category or of metastatic nodes, and so `is_staged`, any opacity will do.
    """
    size = lesion.size or lesion.solid or 0
    is_cancer = lesion.cancer > t.UNLIKELY and lesion.outweighs_benign(lesion.cancer)
    is_mass = lesion.noun == "mass" or (lesion.noun == "nodule" and size >= MASS_SIZE and not lesion.texture)
    if not is_cancer and (lesion.benign > t.POSSIBLE or lesion.spread):
        # "Probably inflammation, but cancer must be excluded."
        return _UNEXPLAINED if lesion.cancer and not lesion.spread else _NO_CANDIDATE, 0
    if (is_cancer and lesion.cancer >= t.POSSIBLE and "second_primary" not in lesion.marks) or (
        is_mass and lesion.is_thoracic and not lesion.is_mediastinal
    ):
        standing = _DIAGNOSED
    elif (
        is_cancer
        or is_mass
        or ("spiculated" in lesion.marks and size)
        or (lesion.solid and lesion.is_thoracic)
    ):
        standing = _SUSPECT
    else:
        is_growth = lesion.noun == "nodule" or lesion.texture or lesion.abnormal
        is_candidate = (size and is_growth) or (is_staged and (size or lesion.noun))
        standing = _UNEXPLAINED if is_candidate and lesion.is_thoracic else _NO_CANDIDATE
    if lesion.solid is not None or lesion.texture == "ground_glass":
        # The whole size only breaks ties between solid parts.
        return standing, (lesion.solid or 0) + size / 1000
    return standing, size or MASS_SIZE * is_mass


def _location(lesion: Lesion) -> tuple[str, set[str]]:
    side = next((place.side for place in [*lesion.places, *lesion.stations] if place.side in OPPOSITE), "")
    return side, {place.name for place in lesion.places if place.name in ("upper", "middle", "lower")}


def _implied_side(report: Description) -> str:
    """The side of a blocked bronchus, of a collapse, or of nodes that are said to be the cancer."""
    sides = [claim.side for claim in (*report.invasions, *report.reached.values(), *report.collapses)]
    sides += [place.side for each in report.lesions if each.cancer for place in each.stations]
    return next((side for side in sides if side in OPPOSITE), "")
