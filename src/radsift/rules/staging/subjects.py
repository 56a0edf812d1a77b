"""Which finding a clause is about.

A clause that names a lesion or a place opens a finding. One that does not, such as "It measures 3 cm" or
"転移を疑います", goes on describing the last.
"""

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.clauses import Clause
from radsift.rules.staging.details import add_details
from radsift.rules.staging.findings import MANY, Description, Finding, Region
from radsift.rules.staging.places import ANY_LOBE, Place, find_lobes, find_places, find_stations
from radsift.rules.staging.terms import Term
from radsift.rules.staging.verdicts import add_verdicts

_SEROSAE: dict[str, Region] = {
    **dict.fromkeys(("pleura", "visceral pleura", "parietal pleura"), "pleura"),
    "pericardium": "pericardium",
}
# These name a part of the chest as often as a group of nodes.
_LANDMARK_STATIONS = ("hilar", "mediastinal", "intrapulmonary")
_CONTACTS = frozenset(("invades", "reaches", "touches", "borders", "near", "blocks", "spares"))
_EROSIONS = frozenset(("destroys", "lytic"))
# In sentences.
_LATEST_SIZE = 6
_NEWS = v.THINGS | v.ABNORMAL | v.VERDICTS | v.SIZE | v.TEXTURE


def find_subject(report: Description, clause: Clause) -> Finding | None:
    finding = _open(report, clause)
    if finding is None:
        return _continue(report, clause)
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
    own = _own_words(clause)
    kinds = own.kinds
    if not (kinds & _NEWS or (kinds & v.ORGAN and _tells_of_bone(own))):
        return None
    is_named = kinds & (v.SIDE | v.SIZE) and "lung" in own.values(v.CANCER)
    if not (kinds & (v.THINGS | v.SITES) or is_named or "lung" in own.values(v.METASTASIS)):
        return None
    if kinds & v.NODE or _implies_nodes(own):
        return _open_nodes(report, clause, own)
    if kinds & v.EFFUSION:
        finding = report.add(clause, _SEROSAE[own.values(v.EFFUSION)[0]])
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
        return _open_organs(report, clause, own)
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
        if name in _SEROSAE and ("serosal" in own.values(v.METASTASIS) or not (has_lobe or kinds & v.CANCER)):
            return report.add(clause, _SEROSAE[name])
        if name == "chest wall" and kinds & v.METASTASIS:
            return report.add(clause, "organ", [Place("", name)])
        if name in ("great vessel", "heart") and not kinds & (v.LESION | v.VERDICTS | v.LOBE):
            return None if "fused" in own.values(v.ABNORMAL) else report.add(clause, "other")
    return _open_lung(report, clause, own, lobes)


def _open_lung(report: Description, clause: Clause, own: Clause, lobes: list[Place]) -> Finding | None:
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
    has_contact = not _CONTACTS.isdisjoint(clause.values(v.RELATION))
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


def _open_nodes(report: Description, clause: Clause, own: Clause) -> Finding:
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


def _open_organs(report: Description, clause: Clause, own: Clause) -> Finding:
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


def _tells_of_bone(own: Clause) -> bool:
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


def _continue(report: Description, clause: Clause) -> Finding | None:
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
    is_at_station = "touches" in relations and not clause.denied and _names_station(clause)
    if subject.region == "organ" and "invades" in relations and not (subject.spread or kinds & v.SITES):
        subject.destroys = subject.chest_bone
    elif subject.region == "node" and ("near" in relations or is_at_station):
        subject.stations = subject.stations + find_stations(clause.terms)
    elif subject.region == "node" and _adds_nodes(clause):
        subject.stations = subject.stations + (find_stations(clause.terms) or [Place("opposite", "")])
    elif subject.region == "lung" and not (subject.places or kinds & v.HEADS):
        subject.places = find_lobes(clause.terms, True)
        subject.is_thoracic |= bool(subject.places)
    return None if kinds & v.SITES and not kinds & (v.HEADS | v.SIZE) else subject


def _names_station(clause: Clause) -> bool:
    """Whether a station is named that is no mere landmark, as "the carina" and "the hilum" may be."""
    structures = {term.first for term in clause.all(v.STRUCTURE)}
    return any(
        term.value not in _LANDMARK_STATIONS and term.first not in structures
        for term in clause.all(v.STATION)
    )


def _adds_nodes(clause: Clause) -> bool:
    """Whether it is like "左鎖骨上窩にも認めます" or "extending to the contralateral side"."""
    if clause.denied or clause.kinds & (v.LOBE | v.ORGAN):
        return False
    is_more = clause.links & (v.ALSO | v.ALIKE)
    if clause.kinds & v.STATION:
        return bool(is_more) and not clause.kinds & v.RELATION
    return "opposite" in clause.values(v.SIDE) and bool(is_more or clause.kinds & (v.METASTASIS | v.RELATION))


def _own_words(clause: Clause) -> Clause:
    """What a clause asserts of its own subject, under its label: not what is denied, touched or invaded."""
    if not (clause.denied or clause.label or clause.kinds & v.RELATION):
        return clause
    terms = clause.all(clause.kinds)
    if not clause.kinds & (v.METASTASIS | v.NODE) and not _CONTACTS.isdisjoint(clause.values(v.RELATION)):
        terms = _without_objects(terms, clause.is_head_final)
    if clause.label and not any(term.kind & v.SITES & ~v.SEGMENT for term in terms):
        terms = [term._replace(phrase=-1, certainty=v.CERTAIN) for term in clause.label] + terms
    elif clause.label and not any(term.kind & (v.LOBE | v.ORGAN) for term in terms):
        terms += [term._replace(certainty=v.CERTAIN) for term in clause.label if term.kind & v.NODE]
    kinds = 0
    for term in terms:
        kinds |= term.kind
    return Clause(terms, kinds, 0, clause.sentence, clause.run, clause.is_head_final, [], clause.links)


def _without_objects(terms: list[Term], is_head_final: bool) -> list[Term]:
    relations = [term for term in terms if term.kind & v.RELATION and term.value in _CONTACTS]
    if all(term.value == "near" for term in relations) and any(term.value in _SEROSAE for term in terms):
        return terms
    lesion = next((term for term in terms if term.kind & (v.LESION | v.CANCER)), None)
    verb = relations[0].first
    if is_head_final:
        # "腫瘤は下葉に浸潤" has its object between the lesion and the verb.
        objects = range(lesion.end if lesion else 0, verb)
    elif not lesion:
        objects = range(terms[-1].end)
    else:
        # "A mass abutting the pleura in the left upper lobe" still says where the mass is.
        is_placed = any(term.kind & v.SITES and term.first < verb for term in terms)
        objects = range(verb, terms[-1].end if is_placed or relations[0].value == "invades" else verb)
    structures = {term.first for term in terms if term.kind & v.STRUCTURE and term.value != "airway"}
    if not is_head_final:
        structures |= {term.first for term in terms if term.value == "liver" and term.first > verb}
    return [
        term
        for term in terms
        if not (term.kind & v.SITES and term.first in structures)
        and not (term.kind & (v.SITES | v.SIDE) and term.first in objects)
    ]


def _implies_nodes(own: Clause) -> bool:
    """Whether a station stands for its nodes: "subcarinal 18 mm", "#4R の腫大", "hilar metastases"."""
    kinds = own.kinds
    if not kinds & v.STATION or kinds & (v.LOBE | v.ORGAN | v.CANCER | v.OTHER | v.EFFUSION):
        return False
    if not kinds & v.LESION and kinds & (v.ABNORMAL | v.METASTASIS):
        return True
    return _names_station(own)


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
