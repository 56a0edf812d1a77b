"""Giving "cancer", "metastasis" and benign explanations to the findings that they explain."""

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.clauses import Clause
from radsift.rules.staging.findings import MANY, MASS_SIZE, NOUNS, ONE, Description, Finding
from radsift.rules.staging.terms import Term

# A diagnosis of cancer can follow its lesion by this many sentences.
_REACH = 3
# A mediastinal mass is no likelier to be the primary than a lung nodule of this size, in mm.
_MEDIASTINAL_WEIGHT = 10
_DIAGNOSES = ("lung", "any", "primary")


def add_verdicts(report: Description, finding: Finding | None, clause: Clause) -> None:
    # "Primary lung cancer" is one diagnosis, in its most telling words.
    diagnoses = [term for term in clause.all(v.CANCER) if term.value in _DIAGNOSES]
    diagnosis = min(diagnoses, key=lambda term: _DIAGNOSES.index(term.value), default=None)
    for term in clause.all(v.VERDICTS):
        if term.kind & v.METASTASIS:
            _call_spread(report, finding, term, clause)
        elif term in diagnoses:
            if term is diagnosis:
                _call_cancer(report, finding, term, clause)
        elif finding and term.value == "second":
            finding.is_second_cancer = True
            finding.cancer = max(finding.cancer, min(term.certainty, v.POSSIBLE))
        elif finding and term.certainty > v.UNLIKELY:
            _call_benign(report, finding, term, clause)


def _call_benign(report: Description, finding: Finding, term: Term, clause: Clause) -> None:
    is_later = finding.sentences[0] < clause.sentence
    if term.value == "look" and is_later and finding.abnormal == v.CERTAIN:
        return
    # "A mass with adjacent scarring" names a second thing. "A nodule, probably scarring" explains the first.
    is_own = not is_later and finding.run == clause.run
    is_chief = finding.region == "lung" and not report.is_lesser(finding)
    is_settled = is_chief or finding.has_verdict or clause.kinds & (v.NEAR | v.SITES)
    if term.value == "cause" and term.certainty == v.CERTAIN and is_settled and not is_own:
        return
    certainty = v.POSSIBLE if term.value in ("look", "unsettled") else term.certainty
    for each in report.listed_with(finding, clause):
        if each is finding or (each.region == finding.region and each.noun != "mass"):
            each.call_benign(certainty)


def _call_spread(report: Description, finding: Finding | None, term: Term, clause: Clause) -> None:
    if term.value == "serosal" and not (finding and finding.region in ("organ", "pleura", "pericardium")):
        if finding and finding.noun and not finding.spread and report.may_be_spread(finding):
            finding.region = "pleura"
        else:
            finding = report.subject = report.add(clause, "pleura")
    is_firm = term.certainty >= v.POSSIBLE and term.value != "malignant"
    if is_firm and (not finding or finding.region == "other"):
        report.unplaced["m"] = clause.sentence
    if not finding:
        return
    if finding.is_second_cancer and term.certainty > finding.cancer and term.value != "malignant":
        finding.cancer, finding.is_second_cancer = v.DENIED, False
    if finding.region == "lung" and finding.cancer and not finding.stations and term.value != "malignant":
        finding = report.unexplained_nodule(clause) or finding
    finding.is_lymphangitic |= term.value == "lymphangitic"
    if term.value == "lymphangitic" and (
        finding.is_near or not (finding.places and report.may_be_spread(finding))
    ):
        return
    if (
        term.value == "malignant"
        and finding.region == "lung"
        and not (finding.noun and report.is_lesser(finding))
    ):
        _call_cancer(report, finding, term, clause)
        return
    for each in report.listed_with(finding, clause):
        if term.certainty == v.UNLIKELY:
            each.benign = max(each.benign, v.PROBABLE)
        elif _can_take(report, each, term, clause, is_subject=each is finding):
            each.spread = max(each.spread, term.certainty)
    if is_firm and not any(each.spread for each in report.latest(finding.region)):
        report.unplaced["m"] = clause.sentence
    is_one_gland = any(place.name == "adrenal" and place.side for place in finding.places)
    if not (finding.count or is_one_gland) and term.value == "any":
        finding.count = MANY if term.kind & v.PLURAL else ONE


def _can_take(report: Description, finding: Finding, term: Term, clause: Clause, is_subject: bool) -> bool:
    """Whether a word for metastasis can be meant for this finding."""
    if finding.noun == "effusion":
        return term.value in ("malignant", "serosal") or bool(clause.kinds & v.EFFUSION)
    if finding.region != "lung":
        return True
    if is_subject:
        return bool(finding.stations) or not finding.cancer
    return finding.noun not in ("vague", "mass") and report.is_lesser(finding)


def _call_cancer(report: Description, finding: Finding | None, term: Term, clause: Clause) -> None:
    # A mass that fills the pleural cavity may be the tumour itself.
    is_only_mass = finding and finding.noun == "mass" and not (finding.spread or report.last_growth())
    if finding and is_only_mass and finding.region == "pleura" and not clause.kinds & v.METASTASIS:
        finding.region = "lung"
    if finding and finding.region not in ("lung", "other"):
        if (
            term.value == "any"
            and finding.sentences[0] == clause.sentence
            and not clause.kinds & v.METASTASIS
        ):
            # "An adrenal mass, biopsy-proven carcinoma."
            finding.spread = max(finding.spread, term.certainty)
            return
        if finding.region == "node":
            finding.cancer = max(finding.cancer, term.certainty)
    elif (
        clause.kinds & v.METASTASIS
        and finding
        and finding.noun
        and report.last_growth() not in (None, finding)
    ):
        # In "肺癌の肺内転移" the cancer is not the nodule.
        return
    lesion, is_pleural = (
        _diagnosed(report, finding, clause),
        finding is not None and finding.region == "pleura",
    )
    if lesion is None and (term.value != "primary" or not finding or is_pleural):
        lesion = report.add(clause, "lung")
    if lesion and term.certainty == v.UNLIKELY:
        lesion.benign = max(lesion.benign, v.PROBABLE)
    elif lesion:
        lesion.cancer = max(lesion.cancer, term.certainty)
        if not finding or finding.region in ("lung", "other"):
            report.subject = lesion
            lesion.sentences += [clause.sentence] * (lesion.sentences[-1] != clause.sentence)
        lesion.is_thoracic |= term.value == "lung" or bool(clause.kinds & v.LOBE) or is_pleural


def _diagnosed(report: Description, finding: Finding | None, clause: Clause) -> Finding | None:
    """A diagnosis is of the lesion that it comes with, or else of the chief one that has none yet."""
    if finding and finding.region == "lung":
        is_own = (
            finding.sentences[0] == clause.sentence
            and finding.places
            and clause.kinds & (v.LESION | v.SITES | v.SIDE)
        )
        if finding.benign or (is_own and (finding.sizes or finding.noun != "vague")):
            return finding
    lungs = [each for each in report.latest("lung") if not each.benign]
    unexplained = [
        each for each in lungs if not each.has_verdict and clause.sentence - each.sentences[-1] <= _REACH
    ]
    return max(unexplained or [each for each in lungs if each.cancer], key=_prominence, default=None)


def _prominence(finding: Finding) -> tuple[float, int]:
    size = finding.size or MASS_SIZE * (finding.noun == "mass")
    return min(size, _MEDIASTINAL_WEIGHT) if finding.is_mediastinal else size, NOUNS.index(finding.noun)
