"""What the tumour invades, as against touches, and what has collapsed behind it."""

from radsift.core.arrays import inlined
from radsift.extraction import records as r
from radsift.extraction.records import Clause, Table
from radsift.rules.staging import lesions as ls
from radsift.rules.staging import tables as t
from radsift.rules.staging.lesions import Case
from radsift.text.codes import ADDENDUM


@inlined
def add_extension(case: Case, at: int, clause: Clause, end: int, names: int, contacts: Table) -> None:
    lead = case.rows[clause.first_row]
    if (clause.kinds | clause.denied) & r.RELATION and not _is_foreign(case, at, clause, names):
        _relate(case, clause, end, contacts)
    is_tumour = case.lesions[at].region == ls.LUNG and lead.context & (r.LESION | r.CANCER) and not lead.link
    for said in case.said[clause.first_row : clause.end_row if is_tumour else 0]:
        # A tumour "from the main bronchus to the carina" lies in both.
        traits = case.places[said.place].traits | case.places[said.other_place].traits
        for place in (said.place, said.other_place):
            if said.certainty and traits & t.MAIN_BRONCHUS and case.places[place].traits & t.AIRWAY:
                ls.add_fact(case, ls.INVASION, place, said.side, said.certainty, 0, lead.sentence)
    for each in range(clause.first_row, end if names & t.COLLAPSES else 0):
        if case.said[each].name & t.COLLAPSES and case.said[each].certainty:
            _collapse(case, clause, each, names)


@inlined
def _is_foreign(case: Case, at: int, clause: Clause, names: int) -> bool:
    """What a node, a metastasis, a goitre or a catheter extends into does not count towards T."""
    lesion, lead = case.lesions[at], case.rows[clause.first_row]
    names_tumour = lead.context & r.CANCER or names & t.MASS
    if names & t.OTHER_CAUSE and not names_tumour:
        return True
    if lesion.destroys:
        return bool(case.places[lead.place].organ and clause.own)
    if lesion.region not in (ls.NODE, ls.ORGAN, ls.OTHER) or (
        lesion.region == ls.NODE and lesion.noun == ls.MASS
    ):
        return False
    if lesion.region == ls.ORGAN and clause.own and lesion.sentence == lead.sentence:
        return bool(lesion.noun or lead.context & r.DIAGNOSIS)
    is_invader = lesion.noun and (lesion.spread or lesion.traits & t.BONE)
    return bool((lesion.sentence == lead.sentence or is_invader) and not names_tumour)


@inlined
def _relate(case: Case, clause: Clause, end: int, contacts: Table) -> None:
    lead, report, used = case.rows[clause.first_row], case.report, 0
    for contact in contacts:
        place = case.places[contact.place]
        if place.structure and not (lead.context & r.NODE and place.station):
            report.first_touched = report.first_touched if used else report.facts
            used |= contact.verb | 1
            _touch(case, clause, place.structure, contact.side, contact.certainty, contact.verb)
    for at in range(clause.first_row, end):
        said = case.said[at]
        structure = case.places[said.place].structure
        if case.rows[at].kind & r.RELATION and structure and not (len(contacts) or lead.link or used):
            # "Chest wall: invaded."
            report.first_touched, used = report.facts, said.name | 1
            _touch(case, clause, structure, said.side, said.certainty, said.name)
        if said.name == t.BLOCKS and said.certainty:
            report.blocked_at = lead.sentence
        elif said.name == t.INVADES and not (used & t.INVADES or lead.context & r.NODE):
            _invade_unnamed(case, clause, at, contacts)
        elif said.name == t.DESTROYS and said.certainty and used and not used & t.DESTROYS:
            # "The ribs that it touches are destroyed."
            _invade_touched(case, lead.sentence, t.BONY, said.certainty)


@inlined
def _touch(case: Case, clause: Clause, place: int, side: int, certainty: int, verb: int) -> None:
    lead, traits = case.rows[clause.first_row], case.places[place].traits
    side *= traits & t.MAIN_BRONCHUS != 0
    is_invaded = (
        verb == t.INVADES
        or (verb == t.DESTROYS and traits & t.BONY)
        or (verb == t.BLOCKS and traits & t.MAIN_BRONCHUS)
    )
    if certainty and is_invaded:
        ls.add_fact(case, ls.INVASION, place, side, certainty, 0, lead.sentence)
    elif verb == t.INVADES:
        _drop(case, place, ls.INVASION if lead.section == ADDENDUM else ls.REACHED)
    # Whether a border is "unclear" or "not clear", the tumour lies against the structure.
    elif verb == t.BORDERS or (certainty and verb != t.SPARES):
        ls.add_fact(case, ls.TOUCHED, place, side, t.DENIED, 0, lead.sentence)
        if verb == t.REACHES and not traits & t.SURFACE:
            ls.add_fact(case, ls.REACHED, place, side, certainty, 0, lead.sentence)


@inlined
def _drop(case: Case, place: int, kind: int) -> None:
    """A denial of invasion takes back "it extends to the chest wall", and an addendum's takes back more."""
    for fact in case.facts[
        max(case.report.first_fact, case.report.facts - 4 * ls.MEMORY) : case.report.facts
    ]:
        if fact.place == place and (fact.kind == ls.REACHED or fact.kind == kind):
            fact.kind = ls.DROPPED


@inlined
def _invade_touched(case: Case, sentence: int, traits: int, certainty: int) -> bool:
    """In "it abuts the chest wall, and invasion is suspected" the invasion is of what was last touched."""
    is_found = False
    for fact in case.facts[max(case.report.first_touched, case.report.facts - ls.MEMORY) : case.report.facts]:
        if (
            fact.kind == ls.TOUCHED
            and sentence - fact.sentence <= 2
            and (not traits or case.places[fact.place].traits & traits)
        ):
            is_found = True
            _drop(case, fact.place, ls.REACHED)
            if certainty > fact.certainty:
                fact.certainty = certainty
                ls.add_fact(case, ls.INVASION, fact.place, fact.side, certainty, 0, fact.sentence)
    return is_found


@inlined
def _invade_unnamed(case: Case, clause: Clause, at: int, contacts: Table) -> None:
    """An invasion with no structure of its own is of a lobe, or of what was just touched."""
    row, certainty = case.rows[at], case.said[at].certainty
    for each in range(len(contacts) - 1, -1, -1):
        contact, place = contacts[each], case.places[contacts[each].place]
        if contact.verb == t.INVADES and contact.is_object and (place.traits & t.LOBES or place.organ):
            # Opacities that "involve" a lobe merely lie in it.
            if (
                place.traits & t.LOBES
                and contact.certainty
                and (row.context & r.GROWTH or not row.context & r.THING)
            ):
                ls.add_fact(
                    case, ls.LOBE_INVASION, contact.place, contact.side, contact.certainty, 0, row.sentence
                )
            return
    is_explained = row.context & (r.PLACE | r.DIAGNOSIS) or clause.opener == r.SPLIT
    if not (_invade_touched(case, row.sentence, 0, certainty) or is_explained) and certainty >= t.POSSIBLE:
        ls.note(case, ls.UNPLACED_T, row.sentence)


@inlined
def _collapse(case: Case, clause: Clause, at: int, names: int) -> None:
    """Atelectasis counts if it is called obstructive, fills a lobe, or comes with a mass or a block."""
    row, said, report = case.rows[at], case.said[at], case.report
    place = case.places[said.place]
    report.squeezed_at = row.sentence if names & t.PASSIVE else report.squeezed_at
    is_slight = (said.is_mild or place.traits & t.BASE or names & t.LINEAR) and not said.name & t.OBSTRUCTIVE
    if said.side == r.BOTH or names & t.PASSIVE or is_slight or place.organ:
        return
    subject, last, growth = (
        ls.recent(case, row.sentence, 0),
        ls.recent(case, row.sentence, 1),
        ls.last_growth(case),
    )
    is_passive = row.sentence - report.squeezed_at <= 1
    is_beside = (
        row.context & (r.LESION | r.CANCER)
        or place.station
        or (clause.opener == r.SPLIT and subject and subject == growth)
    )
    if said.name & t.OBSTRUCTIVE or row.sentence - report.blocked_at <= 1 or (is_beside and not is_passive):
        ls.add_fact(case, ls.COLLAPSE, 0, said.side, said.certainty, 0, row.sentence)
    elif not (
        is_passive
        or case.lesions[subject].noun == ls.EFFUSION
        or names & t.TOUCHES
        or row.context & r.DIAGNOSIS
    ):
        # It counts only in the tumour's lobe, or "beyond" the tumour.
        lobe = said.place * (clause.own != 0 and place.traits & t.LOBES != 0)
        if (
            lobe
            or said.name == t.DISTAL_ATELECTASIS
            or (last and last == growth and not clause.own & r.PLACE)
        ):
            ls.add_fact(case, ls.COLLAPSE, lobe, said.side, min(said.certainty, t.POSSIBLE), 0, row.sentence)
