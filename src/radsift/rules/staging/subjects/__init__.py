"""Which finding a clause is about.

A clause that names a lesion or a place opens a finding. One that does not, such as "It measures 3 cm" or
"転移を疑います", goes on describing the last.
"""

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.clauses import Clause
from radsift.rules.staging.findings import Description, Finding
from radsift.rules.staging.places import ANY_LOBE, Place, find_lobes
from radsift.rules.staging.subjects.continuing import continue_subject
from radsift.rules.staging.subjects.lungs import open_lung
from radsift.rules.staging.subjects.nodes import implies_nodes, open_nodes
from radsift.rules.staging.subjects.organs import open_organs, tells_of_bone
from radsift.rules.staging.subjects.own_words import SEROSAE, own_words
from radsift.rules.staging.verdicts import add_verdicts

_NEWS = v.THINGS | v.ABNORMAL | v.VERDICTS | v.SIZE | v.TEXTURE


def find_subject(report: Description, clause: Clause) -> Finding | None:
    finding = _open(report, clause)
    if finding is None:
        return continue_subject(report, clause)
    # "A nodule with ring enhancement is seen in the cerebellum" gives the place of the nodule late.
    first = report.recent(clause, 0)
    if (
        first
        and first.region == "lung"
        and first.noun
        and not (first.places or first.stations or first.is_near)
    ):
        is_late = (
            (finding.region == "organ" or not clause.is_head_final)
            and not first.has_verdict
            and first.sentences[0] == clause.sentence
        )
        if is_late and finding.places and not clause.has_growth and finding is report.findings[-1]:
            first.region, first.places, first.destroys = finding.region, finding.places, finding.destroys
            first.is_thoracic = finding.is_thoracic
            if finding.region != "lung" or not clause.kinds & v.LESION:
                report.findings.pop()
                return first
    return finding


def _open(report: Description, clause: Clause) -> Finding | None:
    """The finding that this clause introduces or names, if any."""
    own = own_words(clause)
    kinds = own.kinds
    if not (kinds & _NEWS or (kinds & v.ORGAN and tells_of_bone(own))):
        return None
    is_named = kinds & (v.SIDE | v.SIZE) and "lung" in own.values(v.CANCER)
    if not (kinds & (v.THINGS | v.SITES) or is_named or "lung" in own.values(v.METASTASIS)):
        return None
    if kinds & v.NODE or implies_nodes(own):
        return open_nodes(report, clause, own)
    if kinds & v.EFFUSION:
        finding = report.add(clause, SEROSAE[own.values(v.EFFUSION)[0]])
        finding.noun = "effusion"
        return finding
    lobes = []
    if kinds & (v.LOBE | v.SEGMENT):
        subject = report.recent(clause)
        is_in_liver = subject and any(place.name == "liver" for place in subject.places)
        lobes = find_lobes(own.terms, not (kinds & v.ORGAN or is_in_liver))
    has_lobe = bool(lobes) and any(lobe.name != ANY_LOBE for lobe in lobes)
    if kinds & v.ORGAN and (kinds & v.METASTASIS or not has_lobe):
        if lobes and kinds & v.METASTASIS:
            add_verdicts(report, report.add(clause, "lung", lobes), clause)
        return open_organs(report, clause, own)
    is_bare = not kinds & (v.SITES | v.LESION)
    if kinds & v.OTHER and kinds & v.METASTASIS and is_bare and report.recent(clause):
        # "A fracture due to metastasis" explains the last finding.
        return None
    if kinds & v.OTHER and not (kinds & (v.CANCER | v.METASTASIS) or own.has_growth):
        # "Septic emboli are in the differential" explains the last finding.
        before, last = report.recent(clause), report.recent(clause, 0)
        is_guess = before and not before.cancer and own.all(v.OTHER)[0].certainty < v.CERTAIN
        is_detail = last and (kinds & v.BENIGN or (last.region == "node" and not kinds & v.SIZE))
        is_cause = not clause.kinds & v.SITES and (is_guess or is_detail)
        return None if is_cause else report.add(clause, "other")
    for name in own.values(v.STRUCTURE):
        if name in SEROSAE and ("serosal" in own.values(v.METASTASIS) or not (has_lobe or kinds & v.CANCER)):
            return report.add(clause, SEROSAE[name])
        if name == "chest wall" and kinds & v.METASTASIS:
            return report.add(clause, "organ", [Place("", name)])
        if name in ("great vessel", "heart") and not kinds & (v.LESION | v.VERDICTS | v.LOBE):
            return None if "fused" in own.values(v.ABNORMAL) else report.add(clause, "other")
    return open_lung(report, clause, own, lobes)
