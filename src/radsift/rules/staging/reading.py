"""From a report's clauses to its findings.

A clause that names a lesion or a place opens a finding. One that does not, such as "It measures 3 cm" or
"転移を疑います", goes on describing the last.
"""

from collections.abc import Iterable

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.clauses import Clause
from radsift.rules.staging.extension import Extension
from radsift.rules.staging.findings import MANY, ONE, Claim, Description, Finding, Region
from radsift.rules.staging.measurements import measure
from radsift.rules.staging.places import ANY_LOBE, Place, find_lobes, find_places, find_stations
from radsift.rules.staging.terms import Term

_NOUNS = v.LESION | v.NODE | v.EFFUSION | v.OTHER
_NOUN_RANKS = ("", "vague", "nodule", "mass")
_SEROSAE: dict[str, Region] = {
    **dict.fromkeys(("pleura", "visceral pleura", "parietal pleura"), "pleura"),
    "pericardium": "pericardium",
}
# These name a part of the chest as often as a group of nodes.
_LANDMARK_STATIONS = ("hilar", "mediastinal", "intrapulmonary")
_BONE_RELATIONS = ("destroys", "lytic")
_CONTACTS = ("invades", "reaches", "touches", "blocks", "spares")


def describe(clauses: Iterable[Clause]) -> Description:
    reader = _Reader()
    for clause in clauses:
        reader.read(clause)
    return reader.description


class _Reader:
    def __init__(self) -> None:
        self.description = Description()
        self._findings = self.description.findings
        self._extension = Extension(self.description)
        self._subject: Finding | None = None

    def read(self, clause: Clause) -> None:
        if (clause.kinds | clause.denied) & (v.STATED | v.UNSEEN):
            self._read_stated(clause)
        if clause.denied & v.HEADS:
            self._read_denial(clause)
        finding = None
        if clause.kinds & v.HEADS or (clause.kinds and not clause.denied & v.HEADS):
            finding = self._open(clause) or self._continue(clause)
        if finding:
            self._subject = finding
            self._add_details(finding, clause)
        if clause.kinds & v.VERDICTS:
            self._add_verdicts(finding, clause)
        if (clause.kinds | clause.denied) & (v.RELATION | v.STRUCTURE | v.COLLAPSE):
            is_foreign = finding and (
                finding.region == "node" or (finding.region == "organ" and finding.noun)
            )
            is_foreign = is_foreign and (clause.kinds & v.NODE or not self._names_tumour(clause))
            if not (is_foreign or (finding and finding.destroys and clause.kinds & v.ORGAN)):
                self._extension.read(clause)

    def _read_stated(self, clause: Clause) -> None:
        for term in clause.terms:
            if term.kind & v.UNSEEN:
                self.description.unseen_primary = clause.sentence
            elif term.kind & v.STATED:
                # "No nodal disease (N0)" states N0, whatever the scope of its "no".
                certainty = v.CERTAIN if term.value[1:] == "0" else term.certainty
                self.description.stated.append(Claim(term.value, certainty, clause.sentence))

    def _read_denial(self, clause: Clause) -> None:
        kinds, subject = clause.kinds | clause.denied, self._recent(clause, 0)
        if kinds & v.NODE or (kinds & v.STATION and clause.denied & v.ABNORMAL):
            self.description.cleared.setdefault("n", clause.sentence)
        elif clause.denied & v.METASTASIS or (clause.denied & v.ORGAN and clause.denied & v.LESION):
            self.description.cleared.setdefault("m", clause.sentence)
        if subject and not kinds & (v.SITES | v.SIDE | _NOUNS | v.COUNT) and not subject.has_verdict:
            # "Enlarged nodes without uptake", "an adrenal nodule, which is not a metastasis".
            values = [term.value for term in clause.terms if term.kind & (v.METASTASIS | v.ABNORMAL)]
            if (
                subject.region != "lung"
                and values
                and "fused" not in values
                and not clause.kinds & v.VERDICTS
            ):
                subject.benign = v.POSSIBLE

    def _recent(self, clause: Clause, sentences: int = 1) -> Finding | None:
        subject = self._subject
        return subject if subject and clause.sentence - subject.sentences[-1] <= sentences else None

    def _names_tumour(self, clause: Clause) -> bool:
        return "mass" in clause.values(v.LESION) or bool(clause.kinds & v.CANCER)

    def _open(self, clause: Clause) -> Finding | None:
        """The finding that this clause introduces, if any."""
        kinds, terms, subject = clause.kinds, clause.terms, self._recent(clause)
        relations = clause.values(v.RELATION)
        has_contact = any(relation in _CONTACTS for relation in relations)
        if has_contact and not kinds & (v.METASTASIS | v.NODE):
            terms = _without_objects(clause)
        else:
            terms = [term for term in terms if term.certainty or term.kind & v.SIDE]
        if clause.label and not any(term.kind & v.SITES & ~v.SEGMENT for term in terms):
            terms = [term._replace(phrase=-1) for term in clause.label] + terms
        kinds = 0
        for term in terms:
            kinds |= term.kind
        if any(term.kind & v.NODE for term in clause.label) and not kinds & (v.LOBE | v.ORGAN):
            kinds |= v.NODE
        has_news = kinds & (_NOUNS | v.ABNORMAL | v.VERDICTS | v.SIZE | v.TEXTURE) or (
            kinds & v.ORGAN and any(relation in _BONE_RELATIONS for relation in relations)
        )
        if not has_news or not (kinds & (_NOUNS | v.SITES) or "lung" in clause.values(v.METASTASIS)):
            return None
        if kinds & v.NODE or _implies_nodes(terms, kinds):
            return self._open_nodes(clause, terms, kinds)
        if kinds & v.EFFUSION:
            finding = self._new(clause, "pleura" if "pleura" in clause.values(v.EFFUSION) else "pericardium")
            finding.noun = "effusion"
            return finding
        is_in_liver = subject is not None and any(place.name == "liver" for place in subject.places)
        lobes = find_lobes(terms, not kinds & v.ORGAN and not is_in_liver) if kinds & v.SITES else []
        has_lobe = any(lobe.name != ANY_LOBE for lobe in lobes)
        if kinds & v.ORGAN and not (has_lobe and not kinds & v.METASTASIS):
            if lobes and kinds & v.METASTASIS:
                self._add_verdicts(self._new(clause, "lung", lobes), clause)
            return self._open_organs(clause, terms, relations)
        if kinds & v.OTHER and not kinds & (v.CANCER | v.METASTASIS) and not _has_growth(clause):
            return self._new(clause, "other")
        serosa = next((_SEROSAE.get(term.value) for term in terms if term.value in _SEROSAE), None)
        is_seeded = "serosal" in clause.values(v.METASTASIS)
        if serosa and (is_seeded or not (has_lobe or kinds & v.CANCER)):
            return self._new(clause, serosa)
        if kinds & v.METASTASIS and any(term.value == "chest wall" for term in terms):
            return self._new(clause, "organ", [Place("", "chest wall")])
        return self._open_lung(clause, terms, kinds, lobes, has_contact)

    def _open_lung(
        self, clause: Clause, terms: list[Term], kinds: int, lobes: list[Place], has_contact: bool
    ) -> Finding | None:
        subject = self._recent(clause)
        stations = find_stations(terms) if kinds & v.STATION else []
        is_placed = any(lobe.side or lobe.name != ANY_LOBE for lobe in lobes) or stations
        if not is_placed and not kinds & v.LESION and kinds & (v.CANCER | v.METASTASIS):
            # "肺内転移を疑います" explains the last nodule, or else tells of a new one.
            if not kinds & v.METASTASIS or (
                subject and subject.region == "lung" and self._is_lesser(subject)
            ):
                return None
        elif not lobes and not stations:
            if subject and subject.region in ("organ", "pleura") and not kinds & v.CANCER:
                is_same_sentence = subject.sentences[-1] == clause.sentence
                if is_same_sentence or not (has_contact or kinds & v.NEAR) or subject.noun == "mass":
                    if subject.region == "organ" and not subject.destroys and _is_additional(clause):
                        subject.count = MANY
                    return subject if subject.noun != "effusion" else self._new(clause, "pleura")
            last = self._last_growth()
            is_known = has_contact and not kinds & v.SIZE
            if last and (is_known or (self._names_tumour(clause) and not _is_additional(clause))):
                if not (kinds & v.NEAR and "nodule" in clause.values(v.LESION)) and (
                    is_known or not kinds & v.SIZE or not last.sizes
                ):
                    return last if "nodule" not in clause.values(v.LESION) or last.noun == "nodule" else None
        if not any(lobe.side for lobe in lobes) and (sides := [t.value for t in terms if t.kind & v.SIDE]):
            lobes = [Place(sides[0], lobe.name) for lobe in lobes or [Place("", ANY_LOBE)]]
        finding = self._new(clause, "lung", lobes)
        finding.stations = stations
        return finding

    def _open_nodes(self, clause: Clause, terms: list[Term], kinds: int) -> Finding | None:
        stations, subject = find_stations(terms), self._recent(clause)
        if kinds & v.LESION and (kinds & v.CANCER or _has_growth(clause)):
            lobes = [lobe for lobe in find_lobes(terms, True) if lobe.name != ANY_LOBE]
            if lobes or ("fused" in clause.values(v.ABNORMAL) and not self._last_growth()):
                self._add_details(
                    self._new(clause, "lung", lobes or find_places(terms, v.STATION)[:0]), clause
                )
        if kinds & v.ORGAN and kinds & v.METASTASIS:
            phrases = {term.phrase for term in terms if term.kind & (v.NODE | v.STATION)}
            if organs := find_places([term for term in terms if term.phrase not in phrases], v.ORGAN):
                self._add_verdicts(self._new(clause, "organ", organs), clause)
        if not stations and kinds & v.SIDE:
            stations = [Place(term.value, "") for term in terms if term.kind & v.SIDE]
        if not stations and subject and (kinds & v.VERDICTS or subject.region == "node"):
            # "Soft tissue at the hilum, probably nodal metastasis."
            if subject.region == "organ" and not subject.has_verdict and subject.noun:
                subject.region, subject.stations = "node", subject.stations or [Place("", "abdominal")]
            if subject.region == "node" or (
                subject.stations and not subject.cancer and self._is_lesser(subject)
            ):
                subject.region = "node"
                return subject
            stations = subject.stations
        finding = self._new(clause, "node")
        is_abdominal = any(station.name in ("abdominal", "pelvic") for station in stations) or (
            subject is not None and subject.region == "organ" and len(stations) == 1
        )
        finding.stations = [
            Place("", "abdominal") if is_abdominal and station.name == "para-aortic" else station
            for station in stations
        ]
        return finding

    def _open_organs(self, clause: Clause, terms: list[Term], relations: list[str]) -> Finding:
        organs, subject = find_places(terms, v.ORGAN), self._recent(clause, 2)
        if not clause.kinds & v.LESION and clause.kinds & v.VERDICTS:
            # "肝転移を疑います" is about the liver lesions described before it.
            systems = {organ.name.partition(":")[0] for organ in organs}
            for earlier in reversed(self._findings):
                names = {place.name.partition(":")[0] for place in earlier.places}
                is_open = earlier.region == "organ" and not (earlier.benign or earlier.spread)
                if is_open and (names == systems or (systems == {"distant site"} and earlier is subject)):
                    earlier.places += [organ for organ in organs if organ not in earlier.places]
                    return earlier
        finding = self._new(clause, "organ", organs)
        finding.stations = find_stations(terms) if clause.kinds & v.STATION else []
        if len({term.value for term in terms if term.kind & v.SEGMENT}) > 1 or any(
            term.kind & v.ORGAN and term.kind & v.PLURAL and term.value.startswith("bone:") for term in terms
        ):
            finding.count = MANY
        if any(relation in _BONE_RELATIONS for relation in relations):
            finding.abnormal = v.CERTAIN
            follows_tumour = subject is not None and (subject.region == "lung" or bool(subject.destroys))
            is_local = clause.kinds & v.NEAR or "touches" in relations or "invades" in relations
            if is_local or (follows_tumour and "lytic" not in relations):
                finding.destroys = next(iter(clause.values(v.STRUCTURE)[::-1]), "")
        return finding

    def _continue(self, clause: Clause) -> Finding | None:
        """The finding that a clause with no lesion of its own goes on about."""
        subject = self._recent(clause, 2 if clause.kinds & (v.SIZE | v.MEASURE) else 1)
        if subject and subject.region == "organ" and "invades" in clause.values(v.RELATION):
            if not subject.spread and not clause.kinds & v.SITES:
                bones = {"bone: rib": "rib", "bone: spine": "vertebra", "bone: thoracic spine": "vertebra"}
                subject.destroys = subject.destroys or bones.get(subject.places[0].name, "")
        if clause.kinds & v.COLLAPSE and not clause.kinds & (v.SIZE | v.CANCER):
            return None
        if subject and subject.region == "lung" and not subject.places and not clause.kinds & v.HEADS:
            subject.places = find_lobes(clause.terms, True)
        return subject

    def _new(self, clause: Clause, region: Region, places: list[Place] | None = None) -> Finding:
        self._findings.append(Finding(region, [clause.sentence], clause.run, places=places or []))
        return self._findings[-1]

    def _last_growth(self) -> Finding | None:
        growths = [
            each for each in self._findings if each.region == "lung" and each.noun in ("mass", "nodule")
        ]
        return next((each for each in reversed(growths) if not self._is_lesser(each)), None)

    def _is_lesser(self, finding: Finding) -> bool:
        """Whether the report has already shown a likelier primary than this."""
        if finding.cancer:
            return False
        size = max(finding.sizes, default=0)
        return (
            finding.noun != "mass"
            and not finding.sizes
            or any(
                each is not finding
                and each.region in ("lung", "node")
                and (each.cancer or (each.region == "lung" and max(each.sizes, default=0) > size))
                for each in self._findings
            )
        )

    def _add_details(self, finding: Finding, clause: Clause) -> None:
        if finding.sentences[-1] != clause.sentence:
            finding.sentences.append(clause.sentence)
        for term in clause.terms:
            kind, value = term.kind, term.value
            if not term.certainty:
                if value == "solid" and finding.texture:
                    finding.texture = "ground_glass"
            elif kind & v.LESION:
                if finding.noun in _NOUN_RANKS:
                    finding.noun = max(finding.noun, value, key=_NOUN_RANKS.index)
                finding.count = finding.count or (MANY if kind & v.PLURAL else ONE)
            elif kind & v.TEXTURE:
                if value == "spiculated":
                    finding.is_spiculated = True
                elif finding.texture != "part_solid" and (
                    finding.sentences[0] == clause.sentence or value != "ground_glass"
                ):
                    finding.texture = value
            elif kind & v.COUNT:
                if value == "many" or (value == "one" and finding.count != MANY):
                    finding.count = MANY if value == "many" else ONE
                elif value.startswith("station"):
                    finding.stations_counted = MANY if value == "stations" else ONE
                finding.is_another |= value == "another"
            elif kind & v.ABNORMAL or (kind & v.NODE and value == "enlarged"):
                if finding.region == "node" or value in ("avid", "aggressive"):
                    finding.abnormal = max(finding.abnormal, term.certainty)
            elif kind & v.NODE:
                finding.count = finding.count or (MANY if kind & v.PLURAL else 0)
            elif kind & v.NEAR:
                finding.is_near = True
            elif kind & v.MEASURE and value in ("solid", "solid_word") and finding.texture:
                finding.texture = "part_solid"
            elif value == "invades" and finding.region == "node":
                finding.abnormal = max(finding.abnormal, term.certainty)
        if clause.kinds & v.SIZE:
            self._add_sizes(finding, clause)

    def _add_sizes(self, finding: Finding, clause: Clause) -> None:
        sizes = measure(clause.terms, bool(finding.texture))
        if finding.region == "node":
            finding.sizes += sizes.short
            return
        if sizes.solid and not sizes.whole and not finding.sizes and not finding.places:
            # "The solid part of the lesion is 8 mm" is no new lesion.
            finding = self._last_growth() or finding
        finding.sizes += sizes.whole
        if sizes.solid:
            finding.solid = max(finding.solid or 0, *sizes.solid)

    def _add_verdicts(self, finding: Finding | None, clause: Clause) -> None:
        is_own = finding is not None and finding.sentences == [clause.sentence] and finding.run == clause.run
        for term in clause.all(v.VERDICTS):
            if term.kind & v.BENIGN:
                self._call_benign(finding, term, clause, is_own)
            elif term.kind & v.METASTASIS:
                self._call_spread(finding, term, clause)
            elif term.value == "second":
                if finding:
                    finding.is_second_cancer = True
                    finding.cancer = max(finding.cancer, min(term.certainty, v.POSSIBLE))
            else:
                self._call_cancer(finding, term, clause)

    def _call_benign(self, finding: Finding | None, term: Term, clause: Clause, is_own: bool) -> None:
        # "A mass with scarring" names a second thing. "A nodule, probably scarring" explains the first.
        is_explanation = (
            is_own or term.certainty < v.CERTAIN or term.value != "cause" or not clause.kinds & ~v.BENIGN
        )
        if not finding or not is_explanation or term.certainty == v.UNLIKELY:
            return
        certainty = {"look": v.POSSIBLE, "unsettled": v.POSSIBLE}.get(term.value, term.certainty)
        for each in self._listed_with(finding, clause):
            if each.region == finding.region:
                each.is_benign_first |= not (each.cancer or each.spread)
                each.benign = max(each.benign, certainty)

    def _call_spread(self, finding: Finding | None, term: Term, clause: Clause) -> None:
        if term.value == "serosal" and (
            not finding or finding.region not in ("organ", "pericardium", "pleura")
        ):
            finding = self._subject = self._new(clause, "pleura")
        elif term.value == "lymphangitic":
            is_placed = (
                finding and finding.region == "lung" and not finding.is_near and self._is_lesser(finding)
            )
            if not (finding and is_placed and finding.places):
                return
        if not finding:
            return
        if term.value == "malignant" and finding.region == "lung" and not self._is_lesser(finding):
            self._call_cancer(finding, term, clause)
            return
        for each in self._listed_with(finding, clause):
            if term.certainty == v.UNLIKELY:
                each.benign = max(each.benign, v.PROBABLE)
            elif each is finding or each.region != "lung" or self._is_lesser(each):
                if each.noun != "effusion" or term.value != "unnumbered" or each is finding:
                    each.spread = max(each.spread, term.certainty)
        if not finding.count and term.value == "any":
            finding.count = MANY if term.kind & v.PLURAL else ONE

    def _call_cancer(self, finding: Finding | None, term: Term, clause: Clause) -> None:
        is_new = finding is not None and finding.sentences[0] == clause.sentence and bool(finding.places)
        if finding and finding.region not in ("lung", "other") and term.value != "lung":
            if term.value == "malignant" or not clause.kinds & v.METASTASIS:
                finding.spread = max(finding.spread, term.certainty)
            return
        if finding and finding.region == "node" and clause.sentence - finding.sentences[0] <= 1:
            finding.cancer = max(finding.cancer, term.certainty)
        if not (
            finding and finding.region == "lung" and is_new and (finding.sizes or finding.noun != "vague")
        ):
            # A diagnosis is of the chief lesion described since the last diagnosis.
            lungs = [each for each in self._findings[-6:] if each.region == "lung" and not each.benign]
            unexplained = [
                each for each in lungs if not each.has_verdict and clause.sentence - each.sentences[-1] <= 3
            ]
            if finding and finding.region == "lung" and finding.benign:
                unexplained = [finding]
            finding = max(
                unexplained or [each for each in lungs if each.cancer], key=_prominence, default=None
            )
        if finding is None:
            finding = self._new(clause, "lung")
            finding.noun = "" if term.value == "lung" or not self._findings[:-1] else "vague"
        if term.certainty == v.UNLIKELY:
            finding.benign = max(finding.benign, v.PROBABLE)
        else:
            finding.cancer = max(finding.cancer, term.certainty)

    def _listed_with(self, finding: Finding, clause: Clause) -> list[Finding]:
        """The finding, and the unexplained ones just before it: "A and B, both suspicious for metastasis"."""
        listed = [finding]
        is_own = bool(clause.kinds & v.SITES) and finding.sentences[0] == clause.sentence
        if finding not in self._findings[-8:]:
            return listed
        for each in reversed(
            self._findings[-8 : len(self._findings) - self._findings[::-1].index(finding) - 1]
        ):
            if each.has_verdict or each.sentences[-1] < finding.sentences[0] - (
                not is_own and each.region == finding.region != "lung"
            ):
                break
            if (
                each.region == finding.region
                or (not is_own and each.noun != "effusion")
                or (each.run == finding.run and not each.noun)
            ):
                listed.append(each)
        return listed


def _prominence(finding: Finding) -> tuple[float, int]:
    rank = _NOUN_RANKS.index(finding.noun) if finding.noun in _NOUN_RANKS else 0
    return max(finding.sizes, default=30 * (finding.noun == "mass")), rank


def _has_growth(clause: Clause) -> bool:
    return any(noun != "vague" for noun in clause.values(v.LESION))


def _is_additional(clause: Clause) -> bool:
    return "another" in clause.values(v.COUNT)


def _implies_nodes(terms: list[Term], kinds: int) -> bool:
    """ "Subcarinal 18 mm", "#4R の腫大" and "hilar metastases" are about nodes."""
    if not kinds & v.STATION or kinds & (v.LOBE | v.ORGAN | v.CANCER | v.OTHER | v.EFFUSION):
        return False
    if not kinds & v.LESION and kinds & (v.ABNORMAL | v.METASTASIS):
        return True
    structures = {term.first for term in terms if term.kind & v.STRUCTURE}
    return any(
        term.kind & v.STATION and term.value not in _LANDMARK_STATIONS and term.first not in structures
        for term in terms
    )


def _without_objects(clause: Clause) -> list[Term]:
    """The terms that describe the lesion itself, and not what it touches or invades."""
    relations = [term for term in clause.terms if term.value in _CONTACTS]
    lesions = [term for term in clause.terms if term.kind & (v.LESION | v.CANCER)]
    structures = {term.first for term in clause.terms if term.kind & v.STRUCTURE and term.value != "airway"}
    first = relations[0].first
    if clause.is_head_final:
        # "腫瘤は下葉に浸潤" has its object between the lesion and the verb.
        objects = range(
            lesions[0].end if lesions and lesions[0].first < first else 0 if not lesions else first, first
        )
    else:
        # "A mass abutting the pleura in the left upper lobe" still says where the mass is.
        is_placed = any(term.kind & v.SITES and term.first < first for term in clause.terms)
        is_touch = relations[0].value in ("touches", "blocks") and lesions and not is_placed
        objects = range(0 if not lesions else first, first if is_touch else clause.terms[-1].end)
    return [
        term
        for term in clause.terms
        if term.certainty
        and not (term.kind & v.SITES and term.first in structures)
        and not (term.kind & (v.SITES | v.SIDE) and term.first in objects)
    ]
