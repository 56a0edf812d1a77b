"""A clause that names no lesion, and goes on about the last."""

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.clauses import Clause
from radsift.rules.staging.findings import Description, Finding
from radsift.rules.staging.places import Place, find_lobes, find_stations
from radsift.rules.staging.subjects.nodes import names_station

# In sentences.
_LATEST_SIZE = 6


def continue_subject(report: Description, clause: Clause) -> Finding | None:
    """The finding that a clause with no lesion of its own goes on about."""
    kinds, relations = clause.kinds, clause.values(v.RELATION)
    subject = report.recent(clause, 2 if kinds & (v.SIZE | v.MEASURE | v.METASTASIS) else 1)
    if not subject and kinds & v.SIZE and not kinds & (v.SITES | v.HEADS):
        # A tumour's size may follow a long account of its shape.
        subject = report.recent(clause, _LATEST_SIZE)
        return subject if subject and not subject.sizes else None
    if not subject or (kinds & v.BENIGN and clause.denied & v.STATION):
        return None
    if kinds & v.COLLAPSE and not kinds & (v.SIZE | v.CANCER):
        certainty = clause.all(v.COLLAPSE)[0].certainty
        # "Nodules beyond the mass, probably obstructive pneumonitis."
        for each in report.listed_with(subject, clause) if certainty < v.CERTAIN else []:
            if each.region == "lung" and report.is_lesser(each):
                each.call_benign(certainty)
        return None
    if kinds & v.SIZE and subject.noun == "vague" and not (subject.places or subject.sizes):
        # "A mass, with an opacity around it. It measures 35 mm."
        growth = report.last_growth()
        subject = growth if growth and not growth.sizes else subject
    is_at_station = "touches" in relations and not clause.denied and names_station(clause)
    if subject.region == "organ" and "invades" in relations and not (subject.spread or kinds & v.SITES):
        subject.destroys = subject.chest_bone
    elif subject.region == "node" and ("near" in relations or is_at_station):
        subject.stations += find_stations(clause.terms)
    elif subject.region == "node" and _adds_nodes(clause):
        subject.stations += find_stations(clause.terms) or [Place("opposite", "")]
    elif subject.region == "lung" and not (subject.places or kinds & v.HEADS):
        subject.places = find_lobes(clause.terms, True)
        subject.is_thoracic |= bool(subject.places)
    return None if kinds & v.SITES and not kinds & (v.HEADS | v.SIZE) else subject


def _adds_nodes(clause: Clause) -> bool:
    """Whether it is like "左鎖骨上窩にも認めます" or "extending to the contralateral side"."""
    if clause.denied or clause.kinds & (v.LOBE | v.ORGAN):
        return False
    is_more = clause.links & (v.ALSO | v.ALIKE)
    if clause.kinds & v.STATION:
        return bool(is_more) and not clause.kinds & v.RELATION
    return "opposite" in clause.values(v.SIDE) and bool(is_more or clause.kinds & (v.METASTASIS | v.RELATION))
