"""What the tumour invades, as against touches, and what has collapsed behind it."""

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.clauses import Clause
from radsift.rules.staging.findings import Claim, Description
from radsift.rules.staging.places import ANY_LOBE, find_lobes, find_places
from radsift.rules.staging.terms import Term

_BRONCHUS = "main bronchus"
_PLEURAE = ("pleura", "visceral pleura", "parietal pleura", "pericardium", "diaphragm")
_BONES = ("rib", "vertebra", "chest wall")


class Extension:
    """Reads the clauses about a lung tumour, in order."""

    def __init__(self, description: Description) -> None:
        self._description = description
        # In "it abuts the chest wall, and invasion is suspected" the invasion is of what was last touched.
        self._touched: list[Claim] = []
        self._reached: list[Claim] = []
        self._blocked_at = -2

    def read(self, clause: Clause) -> None:
        relations = [term for term in clause.terms if term.kind & v.RELATION]
        structures = [term for term in clause.terms if term.kind & v.STRUCTURE]
        if not structures and not clause.kinds & v.LOBE:
            structures = [term for term in clause.label if term.kind & v.STRUCTURE]
        if any(term.value == "blocks" and term.certainty for term in relations):
            self._blocked_at = clause.sentence
        if structures:
            self._touched = []
            for structure in structures:
                self._relate(structure, _relation_of(structure, relations, clause), clause)
        for term in relations:
            if term.value == "invades":
                self._invade_unnamed(term, clause, has_object=bool(structures))
        if clause.kinds & v.COLLAPSE:
            self._collapse(clause)

    def _relate(self, structure: Term, relation: Term | None, clause: Clause) -> None:
        name, how = structure.value, relation.value if relation else ""
        certainty = relation.certainty if relation else structure.certainty
        if not structure.certainty and not (relation and relation.first < structure.first):
            certainty = v.DENIED
        claim = Claim(name, certainty, clause.sentence)
        if name == _BRONCHUS:
            claim = claim._replace(side=find_places(clause.terms, v.STRUCTURE)[0].side)
        holds_tumour = name == _BRONCHUS and clause.kinds & (v.LESION | v.CANCER) and not relation
        if how == "invades" or (how == "destroys" and name in _BONES) or holds_tumour:
            self._claim(claim)
        elif (how == "reaches" and name not in _PLEURAE) or (how == "blocks" and name == _BRONCHUS):
            self._reached.append(claim)
            self._claim(claim)
        elif how != "spares" and certainty:
            self._touched.append(claim)

    def _invade_unnamed(self, invasion: Term, clause: Clause, has_object: bool) -> None:
        lobes = [
            term
            for term in clause.all(v.LOBE)
            if term.value != ANY_LOBE and (term.first < invasion.first) == clause.is_head_final
        ]
        if has_object or clause.kinds & (v.NODE | v.ORGAN):
            return
        if lobes and not (
            clause.is_head_final and clause.kinds & v.LESION and lobes[-1].end + 2 < invasion.first
        ):
            self._description.invaded_lobes.append(
                Claim(lobes[-1].value, invasion.certainty, clause.sentence)
            )
        elif invasion.certainty:
            for claim in self._touched:
                if clause.sentence - claim.sentence <= 1:
                    self._claim(claim._replace(certainty=invasion.certainty, sentence=clause.sentence))
        else:
            # "It extends to the chest wall without invasion."
            undone = [each for each in self._reached if clause.sentence - each.sentence <= 1]
            claims = self._description.invasions
            claims[:] = [each for each in claims if each not in undone or each.name == _BRONCHUS]

    def _claim(self, claim: Claim) -> None:
        claims = self._description.invasions
        if claim.certainty:
            claims.append(claim)
        else:
            claims[:] = [each for each in claims if each.name != claim.name or each not in self._reached]

    def _collapse(self, clause: Clause) -> None:
        """Atelectasis counts if it is called obstructive, fills a lobe, or follows an obstruction."""
        terms = clause.all(v.COLLAPSE)
        lobes = [lobe for lobe in find_lobes(clause.terms, False) if lobe.name != ANY_LOBE]
        side = next(iter(clause.values(v.SIDE)), "")
        is_explained = (
            clause.sentence - self._blocked_at <= 1
            or lobes
            or clause.kinds & (v.LESION | v.CANCER | v.STATION)
        )
        if side == "both" or any(term.value == "unrelated" for term in terms):
            return
        for term in terms:
            if term.value == "obstructive" or is_explained:
                self._description.collapses.append(Claim("", term.certainty, clause.sentence, side))


def _relation_of(structure: Term, relations: list[Term], clause: Clause) -> Term | None:
    """Japanese verbs follow their objects. English ones lead, except in "chest wall invasion"."""
    before = [term for term in relations if term.first <= structure.first]
    after = [term for term in relations if term.first > structure.first]
    if before and before[-1].end >= structure.end:
        return before[-1]
    if after and (clause.is_head_final or not before):
        return after[0]
    if after and after[0].first == structure.end and after[0].value in ("invades", "destroys"):
        has_object = any(term.kind & v.STRUCTURE and term.first > after[0].first for term in clause.terms)
        return before[-1] if has_object else after[0]
    return before[-1] if before else None
