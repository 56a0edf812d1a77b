"""What the tumour invades, as against touches, and what has collapsed behind it."""

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.clauses import Clause
from radsift.rules.staging.findings import Claim, Description
from radsift.rules.staging.places import ANY_LOBE
from radsift.rules.staging.terms import Term

_BRONCHUS = "main bronchus"
_AIRWAYS = (_BRONCHUS, "carina", "trachea")
# A tumour that "extends to" one of these has only reached its surface.
_SURFACES = ("pleura", "visceral pleura", "parietal pleura", "pericardium", "diaphragm")
_BONES = ("rib", "vertebra", "chest wall")
# Tokens between a place and the word that it belongs to.
_GAP = 3


class Extension:
    """Reads the clauses about a lung tumour, in order."""

    def __init__(self, report: Description) -> None:
        self._report = report
        # In "it abuts the chest wall, and invasion is suspected" the invasion is of what was last touched.
        self._touched: dict[str, Claim] = {}
        self._blocked_at = self._squeezed_at = -2

    def read(self, clause: Clause) -> None:
        relations = [term for term in clause.terms if term.kind & v.RELATION]
        structures = _structures(clause)
        if "blocks" in clause.values(v.RELATION):
            self._blocked_at = clause.sentence
        verbs = [_relation_of(structure, relations, structures[-1], clause) for structure in structures]
        self._touched = {} if structures else self._touched
        side, bronchi = _side(clause), {term.phrase for term in clause.terms if term.value == _BRONCHUS}
        for structure, verb in zip(structures, verbs, strict=True):
            # A tumour "from the main bronchus to the carina" lies in both.
            is_airway = structure.value in _AIRWAYS and structure.phrase in bronchi
            self._relate(structure, verb, clause, side, is_airway)
        for term in relations:
            is_last = not structures or structures[-1].first < term.first
            has_object = term in verbs or clause.kinds & v.NODE or (clause.kinds & v.ORGAN and not structures)
            if term.value == "invades" and is_last and not has_object:
                self._invade_unnamed(term, clause)
            elif term.value == "destroys" and structures and term.certainty and not has_object:
                # "The ribs that it touches are destroyed."
                self._report.invasions += [self._touched[name] for name in _BONES if name in self._touched]
        if clause.kinds & v.COLLAPSE:
            self._collapse(clause)

    def _relate(self, structure: Term, verb: Term | None, clause: Clause, side: str, is_airway: bool) -> None:
        name, how = structure.value, verb.value if verb else ""
        certainty = verb.certainty if verb and structure.certainty else structure.certainty
        claim = Claim(name, certainty, clause.sentence, side if name == _BRONCHUS else "")
        is_inside = is_airway and not verb and clause.kinds & (v.LESION | v.CANCER)
        is_inside = is_inside or (name == _BRONCHUS and how == "blocks")
        if how == "borders":
            # Whether a border is "unclear" or "not clear", the tumour lies against the structure.
            self._touched[name] = claim
        elif not certainty:
            if how == "invades":
                self._report.reached.pop(name, None)
        elif how == "invades" or (how == "destroys" and name in _BONES) or is_inside:
            self._report.invasions.append(claim)
        elif how != "spares":
            self._touched[name] = claim
            if how == "reaches" and name not in _SURFACES:
                self._report.reached[name] = claim

    def _invade_unnamed(self, invasion: Term, clause: Clause) -> None:
        """An invasion with no structure of its own is of a lobe, or of what was just touched."""
        lobes = [term for term in clause.all(v.LOBE | v.SEGMENT) if term.value != ANY_LOBE]
        if clause.is_head_final:
            lobes = [term for term in lobes if 0 <= invasion.first - term.end <= 2 * _GAP]
        else:
            lobes = [term for term in lobes if term.first > invasion.first]
        if lobes:
            # Opacities that "involve" a lobe merely lie in it.
            if clause.has_growth or not clause.kinds & v.LESION:
                claim = Claim(lobes[-1].value, invasion.certainty, clause.sentence, _side(clause))
                self._report.invaded_lobes.append(claim)
            return
        touched = {name: each for name, each in self._touched.items() if clause.sentence - each.sentence <= 2}
        if not touched and invasion.certainty >= v.POSSIBLE and not clause.kinds & (v.SITES | v.BENIGN):
            self._report.unplaced["t"] = clause.sentence
        for name, claim in touched.items():
            # "It extends to the chest wall without invasion."
            self._report.reached.pop(name, None)
            if invasion.certainty:
                self._report.invasions.append(claim._replace(certainty=invasion.certainty))

    def _collapse(self, clause: Clause) -> None:
        """Atelectasis counts if it is called obstructive, fills a lobe, or comes with a mass or a block."""
        terms, side = clause.all(v.COLLAPSE), _side(clause)
        if "passive" in clause.values(v.COLLAPSE):
            self._squeezed_at = clause.sentence
        if side == "both" or any(term.value in ("passive", "unrelated") for term in terms):
            return
        subject = self._report.recent(clause, 0)
        is_squeezed = (subject and subject.noun == "effusion") or "touches" in clause.values(v.RELATION)
        is_passive = clause.sentence - self._squeezed_at <= 1
        is_blocked = clause.sentence - self._blocked_at <= 1 or (
            clause.kinds & (v.LESION | v.CANCER | v.STATION) and not is_passive
        )
        lobes = [lobe for lobe in clause.values(v.LOBE) if lobe != ANY_LOBE]
        last = self._report.recent(clause)
        follows_tumour = bool(last and not clause.kinds & v.SITES and last is self._report.last_growth())
        for term in terms:
            claim = Claim("", term.certainty, clause.sentence, side)
            if term.value == "obstructive" or is_blocked:
                self._report.collapses.append(claim)
            elif not (is_squeezed or is_passive or clause.kinds & v.BENIGN):
                # It counts only in the tumour's lobe, or "beyond" the tumour.
                claim = claim._replace(certainty=min(term.certainty, v.POSSIBLE))
                names = lobes or [""] * (term.value == "distal" or follows_tumour)
                self._report.collapses += [claim._replace(name=name) for name in names]


def _side(clause: Clause) -> str:
    return next(iter(clause.values(v.SIDE)), "")


def _structures(clause: Clause) -> list[Term]:
    """The clause's own, or else its label's. "Mediastinal nodes" are not the mediastinum."""
    nodes = [term.first for term in clause.terms if term.kind & v.NODE]
    structures = [
        term
        for term in clause.terms
        if term.kind & v.STRUCTURE and not any(0 <= node - term.end <= _GAP for node in nodes)
    ]
    if structures or clause.kinds & v.LOBE:
        return structures
    return [term for term in clause.label if term.kind & v.STRUCTURE]


def _relation_of(structure: Term, relations: list[Term], last: Term, clause: Clause) -> Term | None:
    """Japanese verbs follow their objects. English ones lead, except in "chest wall invasion"."""
    before = next((term for term in reversed(relations) if term.first <= structure.first), None)
    after = next((term for term in relations if term.first > structure.first), None)
    if not before or not after or before.end >= structure.end:
        return before or after
    is_noun = after.first == structure.end and after.value in ("invades", "destroys") and structure is last
    return after if clause.is_head_final or is_noun else before
