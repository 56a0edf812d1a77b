"""Giving "cancer", "metastasis" and other explanations to the lesions that they explain."""

from collections.abc import Sequence

from radsift.extraction import records as r
from radsift.rules.staging import tables as t
from radsift.rules.staging.lesions import MASS_SIZE, NOUNS, Description, Lesion
from radsift.rules.staging.statements import Statement

# A diagnosis of cancer can follow its lesion by this many sentences.
_REACH = 3
# A mediastinal mass is no likelier to be the primary than a lung nodule of this size, in mm.
_MEDIASTINAL_WEIGHT = 10
_CANCERS = ("lung_cancer", "cancer", "primary")


def add_diagnoses(
    report: Description, lesion: Lesion | None, lead: Statement, said: Sequence[Statement]
) -> None:
    # "Primary lung cancer" is one diagnosis, in its most telling words.
    cancers = [each for each in said if each.name in _CANCERS]
    cancer = min(cancers, key=lambda each: _CANCERS.index(each.name)) if cancers else None
    for each in said:
        if each.kind & r.SPREAD:
            if each.name == "malignant" and cancer and lesion and lesion.region == "lung":
                continue
            _call_spread(report, lesion, each)
        elif each is cancer:
            _call_cancer(report, lesion, each)
        elif lesion and each.name == "second_primary":
            lesion.marks |= {each.name}
            lesion.cancer = max(lesion.cancer, min(each.certainty, t.POSSIBLE))
        elif lesion and each.kind & (r.DIAGNOSIS | r.CANCER) == r.DIAGNOSIS and each.certainty > t.UNLIKELY:
            _call_benign(report, lesion, each)


def _call_benign(report: Description, lesion: Lesion, said: Statement) -> None:
    is_later = lesion.sentences[0] < said.sentence
    if said.name == "benign_look" and is_later and lesion.abnormal == t.CERTAIN:
        return
    # "A mass with adjacent scarring" names a second thing. "A nodule, probably scarring" explains the first.
    is_own = (not is_later and lesion.run == said.run) or said.is_told
    is_settled = lesion.has_verdict or said.context & (r.NEAR | r.PLACE)
    is_second = said.name == "other_cause" and said.certainty == t.CERTAIN and not is_own
    if is_second and (is_settled or (lesion.region == "lung" and not report.is_lesser(lesion))):
        return
    certainty = t.POSSIBLE if said.name in ("benign_look", "indeterminate") else said.certainty
    certainty = min(certainty, t.PROBABLE) if said.is_told else certainty
    for each in report.listed_with(lesion, said):
        if each is lesion or (each.region == lesion.region and each.noun != "mass"):
            each.call_benign(certainty)


def _call_spread(report: Description, lesion: Lesion | None, said: Statement) -> None:
    name, certainty = said.name, said.certainty
    if name == "seeding" and not (lesion and lesion.region in ("organ", "pleura", "pericardium")):
        if lesion and lesion.noun and not lesion.spread and report.may_be_spread(lesion):
            lesion.region = "pleura"
        else:
            lesion = report.subject = report.add(said, "pleura")
    if (
        lesion
        and lesion.region == "lung"
        and "chest_wall" in lesion.marks
        and not (lesion.is_thoracic or lesion.cancer)
    ):
        lesion.region, lesion.places = "organ", [t.Place("", "chest wall")]
    is_firm = certainty >= t.POSSIBLE and name != "malignant"
    if is_firm and (not lesion or lesion.region == "other"):
        report.notes["unplaced M"] = said.sentence
    if not lesion:
        return
    if "second_primary" in lesion.marks and certainty > lesion.cancer and name != "malignant":
        lesion.cancer, lesion.marks = t.DENIED, lesion.marks - {"second_primary"}
    if lesion.region == "lung" and lesion.cancer and not lesion.stations and name != "malignant":
        lesion = report.unexplained_nodule(said) or lesion
    if name == "lymphangitic_spread":
        lesion.marks |= {name}
        if lesion.context & r.NEAR or not (lesion.places and report.may_be_spread(lesion)):
            return
    if (
        name == "malignant"
        and lesion.region == "lung"
        and ((lesion.noun in ("", "mass") and not lesion.size) or not report.is_lesser(lesion))
    ):
        _call_cancer(report, lesion, said)
        return
    for each in report.listed_with(lesion, said):
        if certainty == t.UNLIKELY:
            each.benign = max(each.benign, t.PROBABLE)
        elif _can_take(report, each, said, is_subject=each is lesion):
            each.spread = max(each.spread, certainty)
    if is_firm and not lesion.spread and not any(each.spread for each in report.latest(lesion.region)):
        report.notes["unplaced M"] = said.sentence
    is_one_gland = any(place.name == "adrenal" and place.side for place in lesion.places)
    if not (lesion.count or is_one_gland) and name == "metastasis":
        lesion.count = r.MANY if said.kind & r.PLURAL else r.ONE


def _can_take(report: Description, lesion: Lesion, said: Statement, is_subject: bool) -> bool:
    """Whether a word for metastasis can be meant for this lesion."""
    if lesion.noun == "effusion":
        return said.name in ("malignant", "seeding") or (is_subject and not said.link)
    if lesion.region != "lung":
        return True
    if is_subject:
        return bool(lesion.stations) or not lesion.cancer
    return lesion.noun not in ("vague", "mass") and report.is_lesser(lesion)


def _call_cancer(report: Description, lesion: Lesion | None, said: Statement) -> None:
    is_spread = said.context & r.SPREAD
    # A mass that fills the pleural cavity may be the tumour itself.
    if (
        lesion
        and lesion.region == "pleura"
        and lesion.noun == "mass"
        and not (is_spread or lesion.spread or report.last_growth())
    ):
        lesion.region = "lung"
    if lesion and lesion.region not in ("lung", "other"):
        if said.name == "cancer" and lesion.sentences[0] == said.sentence and not is_spread:
            # "An adrenal mass, biopsy-proven carcinoma."
            lesion.spread = max(lesion.spread, said.certainty)
            return
        if lesion.region == "node":
            lesion.cancer = max(lesion.cancer, said.certainty)
    elif is_spread and lesion and lesion.noun and report.last_growth() not in (None, lesion):
        # In "肺癌の肺内転移" the cancer is not the nodule.
        return
    tumour, is_pleural = _diagnosed(report, lesion, said), lesion is not None and lesion.region == "pleura"
    if tumour is None and (said.name != "primary" or not lesion or is_pleural):
        tumour = report.add(said, "lung")
    if tumour and said.certainty == t.UNLIKELY:
        tumour.benign = max(tumour.benign, t.PROBABLE)
    elif tumour:
        tumour.cancer = max(tumour.cancer, said.certainty)
        if not lesion or lesion.region in ("lung", "other"):
            report.subject = tumour
            tumour.sentences += [said.sentence] * (tumour.sentences[-1] != said.sentence)
        tumour.is_thoracic |= said.name == "lung_cancer" or bool(said.site.lobe and said.own) or is_pleural


def _diagnosed(report: Description, lesion: Lesion | None, said: Statement) -> Lesion | None:
    """A diagnosis is of the lesion that it comes with, or else of the chief one that has none yet."""
    if lesion and lesion.region == "lung":
        is_own = lesion.sentences[0] == said.sentence and lesion.places and said.context & (r.LESION | r.SITE)
        if lesion.benign or (is_own and (lesion.size or lesion.noun != "vague")):
            return lesion
    lungs = [each for each in report.latest("lung") if not each.benign]
    unexplained = [
        each for each in lungs if not each.has_verdict and said.sentence - each.sentences[-1] <= _REACH
    ]
    return max(unexplained or [each for each in lungs if each.cancer], key=_prominence, default=None)


def _prominence(lesion: Lesion) -> tuple[float, int]:
    size = lesion.size or MASS_SIZE * (lesion.noun == "mass")
    return min(size, _MEDIASTINAL_WEIGHT) if lesion.is_mediastinal else size, NOUNS[lesion.noun]
