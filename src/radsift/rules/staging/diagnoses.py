"""Giving "cancer", "metastasis" and other explanations to the lesions that they explain."""

from radsift.core.arrays import inlined
from radsift.extraction import records as r
from radsift.extraction.records import Clause
from radsift.rules.staging import lesions as ls
from radsift.rules.staging import tables as t
from radsift.rules.staging.lesions import Case, Lesion

# A diagnosis of cancer can follow its lesion by this many sentences.
_REACH = 3
# A mediastinal mass is no likelier to be the primary than a lung nodule of this size, in mm.
_MEDIASTINAL_WEIGHT = 10.0


@inlined
def add_diagnoses(case: Case, at: int, clause: Clause, end: int, names: int) -> None:
    # "Primary lung cancer" is one diagnosis, in its most telling words.
    cancer = names & t.LUNG_CANCER or names & t.CANCER or names & t.PRIMARY
    lesion, done = case.lesions[at], 0
    for each in range(clause.first_row, end):
        kind, said = case.rows[each].kind, case.said[each]
        if not (said.certainty and kind & r.DIAGNOSIS) or said.name & done:
            continue
        done |= said.name
        if said.name == t.MALIGNANT and lesion.region == ls.LUNG:
            is_primary = (lesion.noun in (ls.NO_NOUN, ls.MASS) and not lesion.size) or not ls.is_lesser(
                case, lesion
            )
            if not cancer and is_primary:
                _call_cancer(case, at, each, clause)
            if cancer or is_primary:
                continue
        if kind & r.SPREAD:
            _call_spread(case, at, each)
        elif cancer and said.name == cancer:
            _call_cancer(case, at, each, clause)
        elif at and said.name == t.SECOND_PRIMARY:
            lesion.names, lesion.cancer = (
                lesion.names | said.name,
                max(lesion.cancer, min(said.certainty, t.POSSIBLE)),
            )
        elif at and not kind & r.CANCER and said.certainty > t.UNLIKELY:
            _call_benign(case, at, each)
            done ^= said.name


@inlined
def _call_benign(case: Case, at: int, number: int) -> None:
    lesion, row, said = case.lesions[at], case.rows[number], case.said[number]
    is_later = lesion.sentence < row.sentence
    if said.name == t.BENIGN_LOOK and is_later and lesion.abnormal == t.CERTAIN:
        return
    # "A mass with adjacent scarring" names a second thing. "A nodule, probably scarring" explains the first.
    is_second = (
        said.name == t.OTHER_CAUSE
        and said.certainty == t.CERTAIN
        and not row.is_told
        and (is_later or lesion.run != row.run)
    )
    is_settled = ls.has_verdict(lesion) or row.context & (r.NEAR | r.PLACE)
    if is_second and (is_settled or (lesion.region == ls.LUNG and not ls.is_lesser(case, lesion))):
        return
    certainty = t.POSSIBLE if said.name & (t.BENIGN_LOOK | t.INDETERMINATE) else said.certainty
    listed = ls.listed_with(case, at, row)
    for back in range(min(at, ls.MEMORY)):
        each = case.lesions[at - back]
        if not back or (listed >> back & 1 and each.region == lesion.region and each.noun != ls.MASS):
            ls.call_benign(each, min(certainty, t.PROBABLE if row.is_told else t.CERTAIN))


@inlined
def _call_spread(case: Case, at: int, number: int) -> None:
    row, name, certainty, lesion = (
        case.rows[number],
        case.said[number].name,
        case.said[number].certainty,
        case.lesions[at],
    )
    if name == t.SEEDING and lesion.region not in (ls.ORGAN, ls.PLEURA, ls.PERICARDIUM):
        if lesion.noun and not lesion.spread and ls.may_be_spread(case, lesion):
            lesion.region = ls.PLEURA
        else:
            at = case.report.subject = ls.add_lesion(case, row, ls.PLEURA)
    elif lesion.region == ls.LUNG and lesion.wall and not (lesion.is_thoracic or lesion.cancer):
        lesion.region = ls.ORGAN
        ls.add_site(case, at, lesion.wall, 0, False)
    lesion, is_firm = case.lesions[at], certainty >= t.POSSIBLE and name != t.MALIGNANT
    if is_firm and lesion.region in (ls.NO_REGION, ls.OTHER):
        ls.note(case, ls.UNPLACED_M, row.sentence)
    if not at:
        return
    if lesion.names & t.SECOND_PRIMARY and certainty > lesion.cancer and name != t.MALIGNANT:
        lesion.cancer, lesion.names = t.DENIED, lesion.names ^ t.SECOND_PRIMARY
    if lesion.region == ls.LUNG and lesion.cancer and not lesion.stations and name != t.MALIGNANT:
        at = ls.unexplained_nodule(case, row.sentence) or at
    lesion = case.lesions[at]
    lesion.names |= name & t.LYMPHANGITIC
    if name == t.LYMPHANGITIC and (
        lesion.context & r.NEAR or not (lesion.has_place and ls.may_be_spread(case, lesion))
    ):
        return
    listed, is_taken = ls.listed_with(case, at, row), False
    for back in range(min(at, ls.MEMORY)):
        each = case.lesions[at - back]
        if listed >> back & 1 and certainty == t.UNLIKELY:
            each.benign = max(each.benign, t.PROBABLE)
        elif listed >> back & 1 and _can_take(case, each, name, not back, row.link):
            each.spread = max(each.spread, certainty)
    for other in ls.remembered(case):
        is_taken |= case.lesions[other].region == lesion.region and case.lesions[other].spread != 0
    if is_firm and not (is_taken or lesion.spread):
        ls.note(case, ls.UNPLACED_M, row.sentence)
    if name == t.METASTASIS and not (lesion.count or (lesion.traits & t.ADRENAL and lesion.side)):
        lesion.count = r.MANY if row.kind & r.PLURAL else r.ONE


@inlined
def _can_take(case: Case, lesion: Lesion, name: int, is_subject: bool, link: int) -> bool:
    """Whether a word for metastasis can be meant for this lesion."""
    if lesion.noun == ls.EFFUSION:
        return name & (t.MALIGNANT | t.SEEDING) != 0 or (is_subject and not link)
    if lesion.region != ls.LUNG or is_subject:
        return lesion.region != ls.LUNG or lesion.stations > 0 or not lesion.cancer
    return lesion.noun not in (ls.VAGUE, ls.MASS) and ls.is_lesser(case, lesion)


@inlined
def _call_cancer(case: Case, at: int, number: int, clause: Clause) -> None:
    lesion, row, said, growth = case.lesions[at], case.rows[number], case.said[number], ls.last_growth(case)
    is_spread = row.context & r.SPREAD
    # A mass that fills the pleural cavity may be the tumour itself.
    if lesion.region == ls.PLEURA and lesion.noun == ls.MASS and not (is_spread or lesion.spread or growth):
        lesion.region = ls.LUNG
    is_elsewhere = lesion.region not in (ls.NO_REGION, ls.LUNG, ls.OTHER)
    if is_elsewhere and said.name == t.CANCER and lesion.sentence == row.sentence and not is_spread:
        # "An adrenal mass, biopsy-proven carcinoma."
        lesion.spread = max(lesion.spread, said.certainty)
        return
    if lesion.region == ls.NODE:
        lesion.cancer = max(lesion.cancer, said.certainty)
    elif not is_elsewhere and is_spread and lesion.noun and growth and growth != at:
        # In "肺癌の肺内転移" the cancer is not the nodule.
        return
    found = _diagnosed(case, at, number)
    if not found and (said.name != t.PRIMARY or not at or lesion.region == ls.PLEURA):
        found = ls.add_lesion(case, row, ls.LUNG)
    tumour = case.lesions[found]
    if found and said.certainty == t.UNLIKELY:
        tumour.benign = max(tumour.benign, t.PROBABLE)
    elif found:
        tumour.cancer = max(tumour.cancer, said.certainty)
        if not is_elsewhere:
            case.report.subject = found
            ls.add_sentence(tumour, row.sentence)
        is_in_lung = clause.own != 0 and case.places[said.place].traits & t.LUNG != 0
        tumour.is_thoracic |= said.name == t.LUNG_CANCER or is_in_lung or lesion.region == ls.PLEURA


@inlined
def _diagnosed(case: Case, at: int, number: int) -> int:
    """A diagnosis is of the lesion that it comes with, or else of the chief one that has none yet."""
    lesion, row = case.lesions[at], case.rows[number]
    is_own = lesion.sentence == row.sentence and lesion.has_place and row.context & (r.LESION | r.SITE)
    if lesion.region == ls.LUNG and (
        lesion.benign or (is_own and (lesion.size > 0 or lesion.noun != ls.VAGUE))
    ):
        return at
    best, best_score = 0, (False, -1.0, 0)
    for other in ls.remembered(case):
        each = case.lesions[other]
        is_unexplained = not ls.has_verdict(each) and row.sentence - each.latest <= _REACH
        size = each.size or ls.MASS_SIZE * (each.noun == ls.MASS)
        score = (
            is_unexplained,
            min(size, _MEDIASTINAL_WEIGHT) if ls.is_mediastinal(each) else size,
            int(each.noun),
        )
        if (
            each.region == ls.LUNG
            and not each.benign
            and (is_unexplained or each.cancer)
            and score > best_score
        ):
            best, best_score = other, score
    return best
