"""What the things in a list share: "left basal atelectasis and scarring", "effusion and edema are stable"."""

from radsift.core.arrays import compiled, inlined
from radsift.extraction import records as r
from radsift.extraction.clauses import is_denial
from radsift.extraction.concepts import Tables
from radsift.extraction.records import Clause, Table
from radsift.extraction.subjects import own_place
from radsift.text import codes as c


@compiled
def share_in_lists(words: Table, clauses: Table, known: Tables) -> None:
    for at in range(len(clauses) - 3, 0, -1):
        clause, after = clauses[at], clauses[at + 1]
        if clause.noun and after.noun and after.sentence == clause.sentence:
            _take_from_next(words, clauses, at, known)
    for at in range(2, len(clauses) - 1):
        clause, before = clauses[at], clauses[at - 1]
        is_thing = clause.noun or clause.kinds & r.TEXTURE
        if is_thing and before.sentence == clause.sentence and is_denial(clause) == is_denial(before):
            _take_from_last(words, clauses, at, known)
        if clause.kinds & r.ECHO and before.sentence == clause.sentence:
            # "The effusion is smaller, as is the pneumothorax."
            clause.change_from = _first_change(words, before) or before.change_from
        if clause.kinds & r.ALIKE and clause.link == r.DESCRIBES and before.sentence == clause.sentence - 1:
            _sum_up(words, clauses, at)


@inlined
def _first_change(words: Table, clause: Clause) -> int:
    for at in range(clause.first, clause.end):
        if words[at].kind & r.CHANGE and words[at].status != c.HYPOTHETICAL:
            return at
    return 0


@inlined
def _sum_up(words: Table, clauses: Table, at: int) -> None:
    """ "These findings are unchanged" is about all that the sentence before has listed."""
    clause, other = clauses[at], at - 1
    change = 0 if clause.own or clause.kinds & r.SIZE else _first_change(words, clause)
    while change and other and clauses[other].sentence == clause.sentence - 1:
        if not is_denial(clauses[other]):
            clauses[other].change_from = clauses[other].change_from or change
        other -= 1


@inlined
def _take_from_next(words: Table, clauses: Table, at: int, known: Tables) -> None:
    clause, after = clauses[at], clauses[at + 1]
    is_listed = (
        after.opener in (r.AND, r.OR)
        and after.run == clause.run
        and not _has_verb(words, clause, clause.noun)
    )
    is_continued = (
        after.opener == r.COMMA and after.run == clause.run and not _has_verb(words, clause, clause.noun)
    )
    if not (clause.kinds & r.CHANGE or _has_verb(words, clause, clause.first - 1)):
        if is_listed or (is_continued and clause.kinds & r.HEAD_LAST):
            clause.change_from = _predicate_change(words, after)
        if is_listed or is_continued:
            clause.change_from = clause.change_from or after.change_from
    has_side = (
        is_listed
        and _is_placed_after(words, after)
        and after.own & r.SIDE
        and is_denial(after) == is_denial(clause)
    )
    if has_side and not (
        clause.own & r.SIDE
        or clause.kinds & r.HEAD_LAST
        or known.concepts[words[clause.noun].value].is_diffuse
    ):
        clause.side_from = at + 1
    if clause.own or clause.is_firm or clause.places_from or clause.kinds & r.HEAD_LAST:
        return
    if is_denial(after) != is_denial(clause):
        # "A nodule without calcification in the lingula."
        is_listed = is_continued = False
        is_detail = clause.kinds & r.LESION != 0 and words[after.first].cue == words[clause.end - 1].end
    else:
        is_detail = after.opener in (r.WITH, r.SPLIT)
    lender = after.places_from if is_listed or is_continued or is_detail else 0
    if not lender and (is_listed or is_detail) and _is_placed_after(words, after):
        lender = at + 1
    if lender and _can_lie_in(words, clause, own_place(words, clauses[lender]), known):
        clause.places_from = lender


@inlined
def _take_from_last(words: Table, clauses: Table, at: int, known: Tables) -> None:
    clause, before = clauses[at], clauses[at - 1]
    is_bare = not (
        clause.kinds & (r.SEVERITY | r.SIZE | r.CHANGE | r.COUNT)
        or _has_verb(words, clause, clause.first - 1)
    )
    is_listed = is_bare and clause.opener in (r.AND, r.OR)
    # "Stability of a 6 mm nodule and of a 15 mm cyst."
    is_object = clause.opener == r.AND and words[clause.first].gap & r.PREPOSITION != 0
    is_object &= not (clause.kinds & r.CHANGE or _has_verb(words, clause, clause.first - 1))
    if (is_listed or is_object) and not clause.change_from:
        for each in range(before.first, before.noun):
            # "No change in the left effusion or the right pneumothorax" reaches across a second side.
            reaches = not clause.own & r.SIDE or words[each + 1].gap & (r.PREPOSITION | r.DEFINITE)
            is_noun = words[each + 1].gap & r.PREPOSITION
            is_shared = is_noun if words[each].value == r.NEW or not is_listed else reaches
            if words[each].kind & r.CHANGE and is_shared:
                clause.change_from = each
    is_diffuse = known.concepts[words[clause.noun].value].is_diffuse and not clause.kinds & r.NEAR
    lender = (
        at - 1 if before.own else before.places_from or before.side_from or before.subject * before.is_firm
    )
    if clause.own & r.SIDE or clause.places_from or clause.is_firm or is_diffuse or not lender:
        return
    is_listed |= (
        is_bare and clause.kinds & r.HEAD_LAST != 0 and clause.opener == r.COMMA and clause.run == before.run
    )
    is_listed |= clause.opener in (r.AND, r.OR) and not clause.kinds & r.SEVERITY and before.change_from != 0
    is_shared = clause.opener == r.SPLIT or (is_listed and not _is_placed_after(words, before))
    if is_shared and not clause.own and _can_lie_in(words, clause, own_place(words, clauses[lender]), known):
        clause.places_from = lender
    elif is_listed or clause.opener in (r.WITH, r.SPLIT) or clause.kinds & (r.NEAR | r.INSIDE):
        clause.side_from = clause.side_from or lender


@inlined
def _has_verb(words: Table, clause: Clause, after: int) -> bool:
    gaps = 0
    for word in words[after + 1 : clause.end]:
        gaps |= word.gap
    return gaps & r.VERB != 0


@inlined
def _predicate_change(words: Table, clause: Clause) -> int:
    """The word for a change that follows the clause's noun and its verb, if any."""
    gaps = 0
    for at in range(clause.noun + 1, clause.end):
        gaps |= words[at].gap
        if (
            words[at].kind & r.CHANGE
            and (gaps & r.VERB or words[at].phrase == words[clause.noun].phrase)
            and words[at].status != c.HYPOTHETICAL
        ):
            return at
    return 0


@inlined
def _is_placed_after(words: Table, clause: Clause) -> bool:
    """Whether its site follows its noun, with none before."""
    for word in words[clause.first : clause.end]:
        if word.kind & r.SIDE or (word.kind & r.PLACE and word.gap & r.PREPOSITION):
            return bool(not word.is_object and clause.noun and word.first > words[clause.noun].first)
    return False


@inlined
def _can_lie_in(words: Table, clause: Clause, place: int, known: Tables) -> bool:
    """Scarring can lie where the atelectasis beside it does, but cardiomegaly cannot."""
    noun = words[clause.noun]
    home = known.concepts[noun.value].at
    if noun.kind & r.NODE:
        return bool(known.places[place].kind & r.STATION)
    return bool(not place or not home or known.within[place, home])
