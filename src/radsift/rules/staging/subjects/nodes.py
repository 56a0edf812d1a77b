"""A clause about lymph nodes, and their stations."""

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.clauses import Clause
from radsift.rules.staging.details import add_details
from radsift.rules.staging.findings import Description, Finding
from radsift.rules.staging.places import ANY_LOBE, Place, find_lobes, find_places, find_stations
from radsift.rules.staging.verdicts import add_verdicts

# These name a part of the chest as often as a group of nodes.
_LANDMARK_STATIONS = ("hilar", "mediastinal", "intrapulmonary")


def open_nodes(report: Description, clause: Clause, own: Clause) -> Finding:
    kinds, subject = own.kinds, report.recent(clause)
    if own.has_growth or (kinds & v.CANCER and kinds & v.SIZE):
        # "A right upper lobe mass, fused with the hilar nodes" is two findings.
        lobes = [lobe for lobe in find_lobes(own.terms, True) if lobe.name != ANY_LOBE]
        is_central = "fused" in own.values(v.ABNORMAL) or (
            own.names_tumour and "hilar" in own.values(v.STATION)
        )
        if lobes or (is_central and not report.last_growth()):
            tumour = report.add(clause, "lung", lobes)
            tumour.stations = [] if lobes else find_stations(own.terms)[:1]
            add_details(report, tumour, clause)
    if kinds & v.ORGAN and kinds & (v.METASTASIS | v.ABNORMAL) and not kinds & v.NEAR:
        phrases = {term.phrase for term in own.all(v.NODE | v.STATION)}
        if organs := find_places([term for term in own.terms if term.phrase not in phrases], v.ORGAN):
            add_verdicts(report, report.add(clause, "organ", organs), clause)
    stations = _stations_of_nodes(own)
    if not stations and subject and (kinds & (v.VERDICTS | v.ABNORMAL) or subject.region == "node"):
        # "Soft tissue at the hilum, probably nodal metastasis."
        if subject.region == "organ" and subject.noun and not subject.has_verdict and subject.stations:
            subject.region = "node"
        if subject.region == "node" or (subject.stations and report.is_lesser(subject)):
            subject.region = "node"
            return subject
        stations = subject.stations
    is_abdominal = any(station.name in ("abdominal", "pelvic") for station in stations) or (
        subject is not None and subject.region == "organ" and len(stations) == 1
    )
    # Nodes that run from the neck to the clavicle are low cervical ones, and regional.
    if any(station.name == "supraclavicular" for station in stations):
        stations = [station for station in stations if station.name != "cervical"]
    finding = report.add(clause, "node")
    finding.stations = [
        Place("", "abdominal") if is_abdominal and each.name == "para-aortic" else each for each in stations
    ]
    return finding


def implies_nodes(own: Clause) -> bool:
    """Whether a station stands for its nodes: "subcarinal 18 mm", "#4R の腫大", "hilar metastases"."""
    kinds = own.kinds
    if not kinds & v.STATION or kinds & (v.LOBE | v.ORGAN | v.CANCER | v.OTHER | v.EFFUSION):
        return False
    if not kinds & v.LESION and kinds & (v.ABNORMAL | v.METASTASIS):
        return True
    return names_station(own)


def names_station(clause: Clause) -> bool:
    """Whether a station is named that is no mere landmark, as "the carina" and "the hilum" may be."""
    structures = {term.first for term in clause.all(v.STRUCTURE)}
    return any(
        term.value not in _LANDMARK_STATIONS and term.first not in structures
        for term in clause.all(v.STATION)
    )


def _stations_of_nodes(own: Clause) -> list[Place]:
    """Nodes that press on the aorta are para-aortic only if nothing else says where they are."""
    terms = own.terms
    if not {"touches", "invades", "blocks"}.isdisjoint(own.values(v.RELATION)):
        structures = {term.first for term in own.all(v.STRUCTURE) if term.value != "mediastinum"}
        terms = [term for term in terms if term.first not in structures]
    if stations := find_stations(terms) or find_stations(own.terms):
        return stations
    if not {"oesophagus", "great vessel"}.isdisjoint(own.values(v.STRUCTURE)):
        return [Place("", "mediastinal")]
    return [Place(side, "") for side in own.values(v.SIDE)]
