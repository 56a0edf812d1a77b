"""A clause about a bone or an organ outside the chest."""

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.clauses import Clause
from radsift.rules.staging.findings import MANY, Description, Finding
from radsift.rules.staging.places import find_places, find_stations

_EROSIONS = frozenset(("destroys", "lytic"))


def open_organs(report: Description, clause: Clause, own: Clause) -> Finding:
    organs, subject = find_places(own.terms, v.ORGAN), report.recent(clause, 2)
    is_remark = own.kinds & v.VERDICTS or (own.kinds & v.ABNORMAL and not own.kinds & v.SIDE)
    if is_remark and not own.kinds & v.LESION:
        # "肝転移を疑います" is about the liver lesions described before it.
        systems = {organ.system for organ in organs}
        for earlier in report.latest("organ"):
            is_same = systems == {place.system for place in earlier.places}
            is_meant = is_same or (earlier is subject and systems == {"distant site"})
            if is_meant and not (earlier.benign or earlier.spread):
                earlier.places = list(dict.fromkeys([*earlier.places, *organs]))
                return earlier
    finding = report.add(clause, "organ", organs)
    finding.stations = find_stations(own.terms) if own.kinds & v.STATION else []
    if _lists_bones(clause) or len(set(own.values(v.SEGMENT))) > 1:
        finding.count = MANY
    relations = clause.values(v.RELATION)
    if not _EROSIONS.isdisjoint(relations):
        finding.abnormal = v.CERTAIN
        follows_tumour = subject and (subject.region == "lung" or subject.destroys)
        is_local = clause.kinds & v.NEAR or "touches" in relations or "invades" in relations
        if is_local or (follows_tumour and "lytic" not in relations):
            finding.destroys = finding.chest_bone
    return finding


def tells_of_bone(own: Clause) -> bool:
    """Reports name a single bone only when something is wrong with it."""
    relations = own.values(v.RELATION)
    return (
        not _EROSIONS.isdisjoint(relations) if relations else any(":" in name for name in own.values(v.ORGAN))
    )


def _lists_bones(clause: Clause) -> bool:
    """Whether it has "ribs", "T5 and T9" or "第4、第7肋骨"."""
    bones = [term for term in clause.all(v.ORGAN) if term.value.startswith("bone:")]
    is_listed = len({(term.value, term.phrase) for term in bones}) > len({term.value for term in bones})
    is_numbered = clause.is_head_final and len({term.phrase for term in clause.all(v.NUMBER)}) > 1
    return bool(bones) and (is_listed or is_numbered or any(term.kind & v.PLURAL for term in bones))
