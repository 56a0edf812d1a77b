"""Findings from what and where: a cyst in the liver is a `liver_cyst`.

A mention that names no place takes its setting from its sentence, the one before, the study, or the part of
the body that the report is at.
"""

from radsift.core.arrays import compiled, inlined
from radsift.extraction import records as r
from radsift.extraction.concepts import Tables
from radsift.extraction.lesions import is_claim
from radsift.extraction.records import Clause, Mention, Table
from radsift.extraction.subjects import own_place, own_side
from radsift.text import codes as c

# One word makes at most this many findings: "nodal metastasis" is two.
MOST_FINDINGS = 2
# In clauses and in mentions, which keeps the time for a report linear.
_NEIGHBOURS, _MEMORY = 12, 200
_ASIDES = 3
# In tokens: from "narrowing" back to "the canal", and on to it.
_BACK, _AHEAD = 4, 7
_POINTS_BACK = r.IT | r.INSIDE | r.POSITION


@compiled
def mark_effects(words: Table, known: Tables) -> None:
    """Beside a place where it is a finding, a relation is a thing: "canal stenosis", "narrows the canal"."""
    for at in range(1, len(words) - 1):
        word = words[at]
        concept = known.concepts[word.value * (word.kind & r.RELATION != 0)]
        for other in range(
            max(at - _BACK, 1), min(at + _AHEAD, len(words)) * (concept.end_rule > concept.first_rule)
        ):
            each = words[other]
            is_near = word.first - each.end <= _BACK and each.first - word.end <= _AHEAD
            if not (each.kind & r.PLACE and each.sentence == word.sentence and is_near):
                continue
            if _is_direct(words, at, other) and _fits(word.value, each.value, 0, True, known):
                word.kind = word.kind & r.SENTENCE_KINDS | r.THING | r.EFFECT | r.TRANSITIVE * (other > at)
                break


@inlined
def _is_direct(words: Table, at: int, other: int) -> bool:
    """Whether no other head stands between two words."""
    kinds = 0
    for word in words[min(at, other) + 1 : max(at, other)]:
        kinds |= word.kind * (word.first != words[at].first)
    return not kinds & (r.HEADS | r.PAUSE)


@inlined
def add_findings(
    words: Table, clauses: Table, floor: int, rows: Table, at: int, count: int, of: int, known: Tables
) -> int:
    """Give a mention its finding, and a copy from `count` on for any other. Returns the new count.

    `of` is the concept that it is said of, and `floor` the report's first clause.
    """
    row, start = rows[at], count
    concept, clause = known.concepts[row.concept], clauses[row.clause]
    if concept.first_rule == concept.end_rule:
        return count
    place, is_own = row.place or concept.at, True
    if known.places[place].region == place and not (place and _fits(row.concept, place, of, True, known)):
        row.setting = _find_setting(words, clauses, floor, row, of, known)
        place, is_own = row.setting or place, not row.setting
        # In a report that has named only a bone or a muscle, a mass is not taken for the lung's.
        if not (place or clause.region) and clause.is_astray and row.kind & r.GROWTH:
            place, is_own = known.body, False
    for rule in known.rule_order[concept.first_rule : concept.end_rule]:
        finding = known.rules[rule].finding
        if not (known.of[rule, of] and _is_there(rule, row, place, is_own, clause.region, known)):
            continue
        if known.is_a[row.finding, finding] or (
            count > start and known.is_a[rows[count - 1].finding, finding]
        ):
            continue
        if known.rules[rule].denies:
            if row.status != c.PRESENT:
                continue
            row.status, row.cue = c.ABSENT, row.first
        if not row.finding:
            row.finding, row.rule = finding, rule
            if not row.side:
                _share_side(words, clauses, floor, row, place or known.concepts[finding].at, known)
        elif count - start < MOST_FINDINGS - 1:
            rows[count] = row
            rows[count].finding, rows[count].rule = finding, rule
            count += 1
    return count


@inlined
def _is_there(rule: int, row: Mention, place: int, is_own: bool, region: int, known: Tables) -> bool:
    if known.barred[rule, place] or known.barred[rule, row.other_place]:
        return False
    if not known.rules[rule].needs_place:
        return True
    # A lung cancer that has spread to the liver is no tumour of the liver.
    home = known.concepts[row.concept].at
    is_astray = known.places[home].region and not (known.where[rule, home] or known.within[place, home])
    if is_astray or (known.rules[rule].is_named and not is_own):
        return False
    is_assumed = known.places[place].region == place and known.assumed[rule, place or region]
    return bool(known.where[rule, place] or known.where[rule, row.other_place] or is_assumed)


@inlined
def _fits(concept: int, place: int, of: int, is_own: bool, known: Tables) -> bool:
    """Whether the concept is a finding at this place that it would not be elsewhere."""
    for rule in known.rule_order[known.concepts[concept].first_rule : known.concepts[concept].end_rule]:
        is_assumed = known.places[place].region == place and known.assumed[rule, place]
        is_open = known.rules[rule].needs_place and (is_own or not known.rules[rule].is_named)
        if is_open and known.of[rule, of] and (known.where[rule, place] or is_assumed):
            return True
    return False


@inlined
def _find_setting(words: Table, clauses: Table, floor: int, row: Mention, of: int, known: Tables) -> int:
    """The first place about a mention that makes a finding of it. With none, its region's rules hold."""
    clause, concept = clauses[row.clause], row.concept
    if not _can_borrow(words, clause, row):
        return 0
    if row.setting and not row.place:
        return row.setting * _fits(concept, row.setting, of, False, known)
    # "A mass with smooth borders is seen in the liver."
    for each in clauses[row.clause + 1 : row.clause + _ASIDES + 1]:
        if each.sentence != clause.sentence or row.place or (each.noun and each.own):
            break
        if each.own & r.PLACE:
            place = own_place(words, each)
            if (
                not each.kinds & r.HEADS
                and _is_prepositional(words, each)
                and _fits(concept, place, of, False, known)
            ):
                return place
            break
    # The last place named, which is `near` if this sentence or the one before says something of it.
    last = near = 0
    for other in range(row.clause - 1, max(floor, row.clause - _NEIGHBOURS) - 1, -1):
        each = clauses[other]
        place, distance = _topic(words, each, known), clause.sentence - each.sentence
        if not place:
            continue
        if _fits(concept, place, of, False, known) and (
            known.places[place].region != place or known.places[place].is_studied
        ):
            is_pointed = (clause.kinds | clause.denied) & _POINTS_BACK or (distance == 0 and not each.noun)
            if is_pointed and distance <= 1 and not (last or (row.place and distance)):
                return place
            is_said = distance <= 1 and not (each.kinds & r.NORMAL or each.denied)
            last, near = last or place, near or place * is_said
        # A vessel or a bone may be named in passing, but another organ is a new topic.
        if known.places[place].region:
            break
    if row.place:
        return 0
    # "The mass" is an earlier one, wherever the sentences between have been.
    if clause.link == r.NAMES_AGAIN:
        last = near = 0
    is_studied = clause.study and _fits(concept, clause.study, of, False, known)
    is_assumed = _fits(concept, clause.region, of, False, known)
    if is_assumed and clause.region and not is_studied:
        return 0
    return int(near or clause.study * is_studied or last * (not (is_assumed and clause.region)))


@inlined
def _topic(words: Table, clause: Clause, known: Tables) -> int:
    """With no noun, even the object of a verb is what a clause is about: "the meniscus is displaced"."""
    for word in words[clause.first : clause.end if not (clause.noun or clause.own) else 0]:
        if word.kind & r.PLACE:
            return int(word.value)
    # "A goitre" speaks of the thyroid without naming it.
    home = 0
    for word in words[clause.first : clause.end]:
        home = home or known.concepts[word.value * (word.kind & (r.THING | r.DIAGNOSIS) != 0)].at
    return int(own_place(words, clause) or home * (known.places[home].region != 0))


@inlined
def _is_prepositional(words: Table, clause: Clause) -> bool:
    for word in words[clause.first : clause.end]:
        if word.kind & r.SITE:
            return bool(word.gap & r.PREPOSITION)
    return False


@inlined
def _can_borrow(words: Table, clause: Clause, row: Mention) -> bool:
    """Not "metastatic disease", "enlarged turbinates", or the "focus" of "a nodule with a bright focus"."""
    if row.kind & (r.SPREAD | r.CANCER) or (clause.is_aside and row.kind & (r.LESION | r.GROWTH) == r.LESION):
        return False
    if row.kind & (r.THING | r.DIAGNOSIS) or clause.noun:
        return not row.kind & r.RELATION
    for word in words[clause.first : clause.end]:
        if word.kind & r.PLACE or (word.first <= row.first and word.gap & (r.UNKNOWN | r.UNKNOWN_NEXT)):
            return False
    return True


@inlined
def _share_side(words: Table, clauses: Table, floor: int, row: Mention, place: int, known: Tables) -> None:
    """ "The right kidney is small, and shows a cyst." """
    clause = clauses[row.clause]
    reach = clause.kinds & (r.IT | r.INSIDE) != 0
    for other in range(row.clause - 1, max(floor, row.clause - _NEIGHBOURS) - 1 if place else row.clause, -1):
        each = clauses[other]
        if clause.sentence - each.sentence > reach:
            return
        if each.own & r.PLACE:
            is_whole = known.within[place, own_place(words, each)] and not each.noun
            if is_whole and not each.kinds & r.NORMAL and not each.kinds & r.RELATION:
                row.side, row.side_at = own_side(words, each, known)
            return


@inlined
def flag_unplaced(clauses: Table, rows: Table, known: Tables) -> None:
    """In a report that names no place, the organ of a bare "mass" is only a guess."""
    for clause in clauses:
        if (clause.kinds | clause.denied) & r.PLACE or clause.label_first:
            return
    for row in rows:
        is_bare = known.is_a[row.concept, known.mass] and not known.concepts[row.concept].at
        row.is_doubtful |= bool(is_bare and row.finding and is_claim(row))


@inlined
def withdraw_findings(words: Table, rows: Table, first: int, end: int, known: Tables) -> None:
    """A lesion of the kidney is no mass once it is called a cyst, there or in the impression."""
    for at in range(first, end):
        row = rows[at]
        if not (row.finding and known.rules[row.rule].can_yield):
            continue
        for each in rows[max(first, at - _NEIGHBOURS) : min(end, at + _MEMORY)]:
            if known.unless[row.rule, each.concept] and is_claim(each):
                is_same = each.subject == row.subject and (each.is_firm or each.link == r.OPENS)
                if is_same or _is_restated(words, row, each, known):
                    row.finding = 0


@inlined
def _is_restated(words: Table, row: Mention, other: Mention, known: Tables) -> bool:
    organ = known.places[row.place or row.setting].organ
    is_there = organ == known.places[other.place or other.setting].organ and (
        row.side & other.side or not row.side or not other.side
    )
    is_sized = words[row.size_at].longest == words[other.size_at].longest or not (
        row.size_at and other.size_at
    )
    is_named = other.kind & r.DIAGNOSIS and known.concepts[other.concept].is_focal
    gaps = 0
    for word in words[other.words_first : other.words_end if other.sentence == row.sentence else 0]:
        gaps |= word.gap
    is_later = other.section == c.IMPRESSION != row.section or gaps & r.EXPLAINS
    return bool(is_later and is_named and is_there and is_sized)
