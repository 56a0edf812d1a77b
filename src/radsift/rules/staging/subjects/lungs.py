"""A clause about the lungs: a new lesion, or one already described."""

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.clauses import Clause
from radsift.rules.staging.findings import MANY, Description, Finding
from radsift.rules.staging.places import ANY_LOBE, Place, find_stations
from radsift.rules.staging.subjects.own_words import CONTACTS


def open_lung(report: Description, clause: Clause, own: Clause, lobes: list[Place]) -> Finding | None:
    kinds, subject = own.kinds, report.recent(clause)
    stations = find_stations(own.terms) if kinds & v.STATION else []
    if not (stations or kinds & v.SIDE or any(lobe.name != ANY_LOBE for lobe in lobes)):
        is_bare = not kinds & v.LESION or (subject and not kinds & (v.NEAR | v.COUNT))
        if is_bare and kinds & v.VERDICTS and not kinds & v.SIZE:
            # "肺内転移を疑います" explains the last nodule, or else tells of a new one.
            is_open = subject and (subject.benign <= v.POSSIBLE or subject.sentences[-1] == clause.sentence)
            if not kinds & v.METASTASIS or (is_open and report.may_be_spread(subject)):
                return None
            if nodule := report.unexplained_nodule(clause):
                return nodule
            # "Primary or metastatic lung cancer is possible" is about one lesion.
            is_rival = subject and subject.cancer and subject.sentences[-1] == clause.sentence
            if is_rival and not kinds & v.NEAR and own.all(v.VERDICTS)[0].certainty <= v.POSSIBLE:
                return None
        elif not lobes and (known := _referent(report, clause, own)):
            return known
    if kinds & v.SIDE and not any(lobe.side for lobe in lobes):
        lobes = [Place(own.values(v.SIDE)[0], lobe.name) for lobe in lobes or [Place("", ANY_LOBE)]]
    if not lobes and subject and subject.region == "lung" and subject.run == clause.run:
        lobes = subject.places
    finding = report.add(clause, "lung", lobes)
    finding.stations, finding.is_thoracic = stations, bool(kinds & v.LOBE)
    if subject and clause.links & v.ALIKE and not kinds & v.LESION:
        # "The largest is 18 mm" is one of the nodules just described.
        finding.texture = subject.texture
    return finding


def _referent(report: Description, clause: Clause, own: Clause) -> Finding | None:
    """The earlier finding that a lesion with no place stands for: "The tumour abuts the pleura"."""
    kinds, subject = own.kinds, report.recent(clause)
    has_contact = not CONTACTS.isdisjoint(clause.values(v.RELATION))
    is_another = "another" in own.values(v.COUNT)
    if subject and subject.region in ("organ", "pleura", "pericardium") and not kinds & v.CANCER:
        is_same_sentence = subject.sentences[-1] == clause.sentence
        if subject.spread >= v.PROBABLE and kinds & v.BENIGN and not is_same_sentence:
            # "One liver metastasis. The other lesions are cysts."
            return report.add(clause, "other")
        if is_same_sentence or subject.noun == "mass" or not (has_contact or kinds & v.NEAR):
            subject.count = MANY if is_another and not subject.destroys else subject.count
            return report.add(clause, subject.region) if subject.noun == "effusion" else subject
    if subject and subject.texture and clause.links & v.INSIDE and not is_another:
        return subject
    if is_another or (kinds & v.NEAR and "nodule" in own.values(v.LESION)):
        return None
    is_inside = not {"solid", "including", "itself", "solid_and_whole"}.isdisjoint(own.values(v.MEASURE))
    is_inside |= not kinds & v.SIZE and "pure" in own.values(v.TEXTURE)
    if is_inside and subject and subject.region == "lung":
        return subject
    last = report.last_growth()
    if last is None or ("nodule" in own.values(v.LESION) and last.noun != "nodule"):
        return None
    if kinds & v.SIZE:
        return last if is_inside or (own.has_growth and not last.sizes) else None
    return last if has_contact or own.names_tumour else None
