"""From a report's clauses to its findings."""

from collections.abc import Iterable

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.clauses import Clause
from radsift.rules.staging.details import add_details
from radsift.rules.staging.extension import Extension
from radsift.rules.staging.findings import Claim, Description, Finding
from radsift.rules.staging.subjects import find_subject
from radsift.rules.staging.verdicts import add_verdicts


def describe(clauses: Iterable[Clause]) -> Description:
    report = Description()
    extension = Extension(report)
    for clause in clauses:
        kinds, finding = clause.kinds | clause.denied, None
        if kinds & (v.STATED | v.SPECIAL):
            _read_stated(report, clause)
        if clause.denied:
            _read_denial(report, clause)
        if clause.kinds & v.HEADS or (clause.kinds and not clause.denied & v.HEADS):
            finding = find_subject(report, clause)
        if finding:
            before, report.subject = report.recent(clause), finding
            add_details(report, finding, clause)
            # "A liver metastasis. A similar nodule in the adrenal gland."
            is_unexplained = not (finding.has_verdict or clause.kinds & v.VERDICTS)
            is_alike = clause.links & v.ALIKE and finding.noun in ("nodule", "mass")
            if before and before.region != "node" and is_alike and is_unexplained:
                finding.spread = min(before.spread, v.POSSIBLE)
        if clause.kinds & v.VERDICTS:
            add_verdicts(report, finding, clause)
        if kinds & (v.RELATION | v.STRUCTURE | v.COLLAPSE) and not _is_foreign(finding, clause):
            extension.read(clause)
    return report


def _is_foreign(finding: Finding | None, clause: Clause) -> bool:
    """What a node, a metastasis, a goitre or a catheter extends into does not count towards T."""
    if "cause" in clause.values(v.BENIGN) and not (clause.names_tumour or clause.kinds & v.COLLAPSE):
        return True
    if finding is None or (finding.region == "node" and finding.noun == "mass"):
        return False
    if finding.destroys:
        return bool(clause.kinds & v.ORGAN)
    if finding.region not in ("node", "organ", "other") or clause.kinds & v.COLLAPSE:
        return False
    if finding.region == "organ" and clause.kinds & v.ORGAN and finding.sentences[0] == clause.sentence:
        return bool(finding.noun or clause.kinds & v.VERDICTS)
    is_invader = finding.spread or any(place.system == "bone" for place in finding.places)
    is_subject = finding.sentences[0] == clause.sentence or (is_invader and finding.noun)
    return bool(is_subject) and not clause.names_tumour


def _read_stated(report: Description, clause: Clause) -> None:
    for term in clause.terms:
        if term.kind & v.SPECIAL and (term.certainty or term.value != "superficial"):
            report.special[term.value] = clause.sentence
        elif term.kind & v.STATED:
            # "No nodal disease (N0)" states N0, whatever the scope of its "no".
            certainty = v.CERTAIN if term.value[1:] == "0" else term.certainty
            report.stated.append(Claim(term.value, certainty, clause.sentence))


def _read_denial(report: Description, clause: Clause) -> None:
    kinds, denied = clause.kinds | clause.denied, clause.denied
    if kinds & (v.NODE | v.STATION) and denied & (v.NODE | v.ABNORMAL):
        report.cleared.setdefault("n", clause.sentence)
    elif denied & v.METASTASIS or (denied & v.ORGAN and denied & v.LESION):
        report.cleared.setdefault("m", clause.sentence)
    subject = report.recent(clause)
    if not subject:
        return
    if denied & v.MEASURE and any(term.value == "solid" and not term.certainty for term in clause.terms):
        subject.texture = "ground_glass"
    # "Enlarged nodes without uptake", "an adrenal nodule, which is not a metastasis".
    is_bare = not (kinds & (v.SITES | v.SIDE | v.THINGS | v.COUNT) or clause.kinds & v.VERDICTS)
    if is_bare and subject.region != "lung" and subject.sentences[-1] == clause.sentence:
        values = [term.value for term in clause.terms if term.kind & (v.METASTASIS | v.ABNORMAL)]
        if values and "fused" not in values and not subject.has_verdict:
            subject.benign = v.POSSIBLE
