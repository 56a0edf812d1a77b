"""Telling what a clause says of its subject from what it says the subject touches."""

from dataclasses import replace

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.clauses import Clause
from radsift.rules.staging.findings import Region
from radsift.rules.staging.terms import Term

SEROSAE: dict[str, Region] = {
    **dict.fromkeys(("pleura", "visceral pleura", "parietal pleura"), "pleura"),
    "pericardium": "pericardium",
}
CONTACTS = frozenset(("invades", "reaches", "touches", "borders", "near", "blocks", "spares"))


def own_words(clause: Clause) -> Clause:
    """What a clause asserts of its own subject, under its label: not what is denied, touched or invaded."""
    if not (clause.denied or clause.label or clause.kinds & v.RELATION):
        return clause
    terms = clause.all(clause.kinds)
    if not clause.kinds & (v.METASTASIS | v.NODE) and not CONTACTS.isdisjoint(clause.values(v.RELATION)):
        terms = _without_objects(terms, clause.is_head_final)
    if clause.label and not any(term.kind & v.SITES & ~v.SEGMENT for term in terms):
        terms = [replace(term, phrase=-1, certainty=v.CERTAIN) for term in clause.label] + terms
    elif clause.label and not any(term.kind & (v.LOBE | v.ORGAN) for term in terms):
        terms += [replace(term, certainty=v.CERTAIN) for term in clause.label if term.kind & v.NODE]
    kinds = 0
    for term in terms:
        kinds |= term.kind
    return Clause(terms, kinds, 0, clause.sentence, clause.run, clause.is_head_final, [], clause.links)


def _without_objects(terms: list[Term], is_head_final: bool) -> list[Term]:
    relations = [term for term in terms if term.kind & v.RELATION and term.value in CONTACTS]
    if all(term.value == "near" for term in relations) and any(term.value in SEROSAE for term in terms):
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
