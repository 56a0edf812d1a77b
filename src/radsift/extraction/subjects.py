"""Which thing each clause is about.

A clause that names a thing or a place opens a subject. One that does not, such as "It measures 3 cm" or
"転移を疑います", goes on about an earlier one. A link is firm when the wording leaves no real doubt.
"""

from radsift.core.arrays import Ints, compiled, inlined
from radsift.extraction import records as r
from radsift.extraction.clauses import is_denial
from radsift.extraction.concepts import Tables
from radsift.extraction.phrases import is_vague
from radsift.extraction.records import Clause, Table, Word
from radsift.text import codes as c
from radsift.text.sections import Sentences

# How many clauses back one can refer, which keeps the time for a report linear.
_MEMORY = 32
# In sentences: a lesion's size may follow a long account of its shape.
_LATEST_SIZE = 6
_MORE = r.ANOTHER | r.ALSO | r.ALIKE


@compiled
def link_subjects(words: Table, clauses: Table, bounds: Ints, sentences: Sentences, known: Tables) -> None:
    for report in range(len(bounds) - 1):
        # The clauses that last spoke of any subject, and of one that was no aside.
        last = main = 0
        for at in range(bounds[report], bounds[report + 1]):
            clause = clauses[at]
            if sentences.section[clause.sentence] != sentences.section[clauses[last].sentence]:
                last = main = 0
            clause.subject = at
            clause.is_definite = clause.noun != 0 and (
                _lead_in(words, clause) & r.DEFINITE != 0 or words[clause.noun + 1].gap & r.TOPIC != 0
            )
            if not clause.is_foreign:
                _link(words, clauses, at, max(bounds[report], at - _MEMORY), last, main, known)
            is_about = clause.link != r.OPENS or clause.kinds & (
                r.HEADS & ~r.RELATION | r.SIZE | r.TEXTURE | r.COUNT
            )
            if is_about and not (
                is_denial(clause) or clause.is_foreign or (clause.link == r.OPENS and clause.kinds & r.NORMAL)
            ):
                last, main = at, main if clauses[clause.subject].is_aside and main else at


@inlined
def _tie(clauses: Table, at: int, other: int, link: int, is_firm: bool) -> None:
    clause = clauses[at]
    clause.subject, clause.link = clauses[other].subject, link
    clause.is_firm = is_firm and (clauses[other].link == r.OPENS or clauses[other].is_firm)


@inlined
def _lead_in(words: Table, clause: Clause) -> int:
    """What stands before the clause's head."""
    gaps = 0
    for word in words[clause.first : clause.noun + 1 if clause.noun else clause.end]:
        gaps |= word.gap
        if not clause.noun and word.kind & (r.HEADS | r.SIZE | r.CHANGE):
            break
    return gaps


@inlined
def _link(words: Table, clauses: Table, at: int, floor: int, last: int, main: int, known: Tables) -> None:
    clause, noun = clauses[at], words[clauses[at].noun]
    kinds, distance = (
        clause.kinds | clause.denied,
        clause.sentence - clauses[last].sentence if last else 1 << 20,
    )
    subject = clauses[clauses[last].subject]
    if (
        _opens_with(words, clause, r.LARGEST)
        and distance <= 1
        and not (distance and words[clause.label_first].kind & ~subject.kinds & r.NODE)
        and (not clause.noun or _can_name(words, noun, subject, known))
    ):
        if (
            clauses[last].noun
            and not clauses[last].is_firm
            and clauses[last].link == r.EXPLAINS_IT
            and not subject.noun
        ):
            # "The uterus is bulky, and contains fibroids. The largest is 7 cm."
            clauses[last].subject, clauses[last].link = last, r.OPENS
        _tie(clauses, at, clauses[last].subject, r.NAMES_AGAIN, True)
        # "Cysts are present in both lobes, the largest 6 mm."
        if (
            distance == 0
            and clause.own
            and not (subject.own or subject.places_from)
            and words[clause.first].kind & r.SITE
        ):
            subject.places_from = at
    elif clause.noun:
        _link_noun(words, clauses, at, floor, last, distance, known)
    elif clause.own:
        _link_places(words, clauses, at, floor, main, known)
    elif kinds & (r.DIAGNOSIS | r.QUALITY) and _is_predicate(clause, clauses[at - 1]):
        clause.places_from = at - 1
    elif kinds & r.DIAGNOSIS:
        if distance <= 2:
            is_told = _lead_in(words, clause) & r.EXPLAINS or clause.kinds & (r.IT | r.HEAD_LAST)
            _tie(
                clauses,
                at,
                last,
                r.EXPLAINS_IT,
                (distance == 0 and clause.opener not in (r.AND, r.WITH)) or (distance == 1 and is_told != 0),
            )
    elif main:
        # After "a mass with a cavity", a size is the mass's, unless it has one.
        is_sized = clauses[clauses[main].subject].kinds & r.SIZE != 0
        other = (
            last
            if distance == 0 and clause.opener != r.RESUMED and (is_sized or not kinds & r.SIZE)
            else main
        )
        distance = clause.sentence - clauses[other].sentence
        reach = (
            _LATEST_SIZE
            if kinds & r.SIZE and not (is_sized or kinds & r.HEADS)
            else 1 + (kinds & (r.SIZE | r.MEASURE) != 0)
        )
        is_plain = clause.kinds & r.IT or not _lead_in(words, clause) & r.UNKNOWN
        is_headed = clause.label_end == clause.first and clause.label_first
        if distance <= reach and not is_headed:
            _tie(
                clauses,
                at,
                other,
                r.DESCRIBES,
                distance == 0
                or (distance <= 2 and is_plain != 0 and not _is_interrupted(clauses, other, at)),
            )


@inlined
def _opens_with(words: Table, clause: Clause, kind: int) -> bool:
    for word in words[clause.first : clause.end] if clause.kinds & kind else words[:0]:
        if word.kind & (kind | r.HEADS):
            return bool(word.kind & kind != 0)
    return False


@inlined
def _is_predicate(clause: Clause, before: Clause) -> bool:
    """Whether it goes on about a place: "the aorta is tortuous and calcified"."""
    said = before.kinds & r.CONCEPTS & ~(r.QUALITY * (clause.opener == r.AND))
    is_bare = before.own & r.PLACE and not said and before.link == r.OPENS
    return bool(is_bare and before.sentence == clause.sentence and clause.kinds & r.HEADS)


@inlined
def _is_interrupted(clauses: Table, other: int, at: int) -> bool:
    """Whether a sentence between brings up something else: "The aorta is normal. It measures 3 cm"."""
    for clause in clauses[other + 1 : at]:
        if (
            clause.sentence > clauses[other].sentence
            and clause.link == r.OPENS
            and (clause.own or clause.is_foreign)
        ):
            return True
    return False


@inlined
def _link_noun(
    words: Table, clauses: Table, at: int, floor: int, last: int, distance: int, known: Tables
) -> None:
    clause, noun, before = clauses[at], words[clauses[at].noun], clauses[at - 1]
    gaps, subject = _lead_in(words, clause), clauses[clauses[last].subject]
    is_placed = clause.own & r.SIDE or _names_part(words, clause, known)
    clause.is_aside = (
        distance == 0
        and not clause.kinds & r.HEAD_LAST
        and (
            (clause.opener == r.WITH and not clause.own)
            or (clause.opener == r.SPLIT and (not clause.own or gaps & r.PREPOSITION != 0))
        )
    )
    if is_placed or clause.kinds & r.ANOTHER or (distance and _is_placed_later(clauses, at)):
        return
    if (
        before.link == r.EXPLAINS_IT
        and before.sentence == clause.sentence
        and clause.opener in (r.OR, r.AND, r.COMMA)
        and before.run == clause.run
        and (
            clause.opener == r.OR
            or noun.status == c.UNCERTAIN
            or (clause.opener == r.AND and clause.kinds & r.SEVERITY == 0)
        )
    ):
        _tie(clauses, at, at - 1, r.EXPLAINS_IT, True)
        return
    is_hedged = noun.status == c.UNCERTAIN and clause.opener not in (r.AND, r.WITH, r.OR)
    is_told = gaps & r.EXPLAINS and (clause.opener not in (r.AND, r.WITH) or gaps & r.VERB)
    is_equated = gaps & r.VERB and (clause.opener == r.SPLIT or clause.kinds & r.IT)
    if distance == 0:
        # De-identification may have masked the hedge: "basal opacity, XXXX atelectasis".
        is_masked = (
            gaps & r.MASKED
            and (clause.opener in (r.COMMA, r.SPLIT) or clause.kinds & r.IT)
            and words[subject.noun].kind & r.LESION
        )
        # "低吸収域があり、嚢胞と考えます"
        is_named = (
            clause.kinds & r.HEAD_LAST and clause.opener == r.STOP and words[subject.noun].kind & r.LESION
        )
        is_named = is_named and (is_vague(words[subject.noun]) or clause.kinds & r.CONCLUDES)
        is_named = is_named and noun.kind & r.DIAGNOSIS and known.concepts[noun.value].is_focal
        is_named = is_named and not (clause.own or clause.kinds & (_MORE | r.NEAR | r.INSIDE | r.COUNT))
        explains = is_hedged or is_told or is_equated or is_masked or is_named
    else:
        is_diagnosis = noun.kind & r.DIAGNOSIS and (
            is_hedged or (clause.kinds & r.HEAD_LAST and not clause.kinds & (r.SEVERITY | r.NEAR))
        )
        explains = (clause.kinds & r.IT and (is_told or is_equated or gaps & r.MASKED)) or (
            is_diagnosis and words[subject.noun].kind & r.LESION
        )
    if distance <= 1 and explains and not clause.kinds & r.SIZE and noun.status != c.ABSENT:
        _tie(clauses, at, last, r.EXPLAINS_IT, True)
    elif noun.kind & r.DIAGNOSIS and clause.own:
        _explain_in_organ(words, clauses, at, floor, known)
    elif noun.kind & r.DIAGNOSIS and distance <= 1 and not (gaps & r.DEFINITE or clause.is_aside):
        _tie(clauses, at, last, r.EXPLAINS_IT, False)
    else:
        _name_again(words, clauses, at, floor, last, known)
    clause.is_aside &= clause.link == r.OPENS


@inlined
def _is_placed_later(clauses: Table, at: int) -> bool:
    """As in "scarring with bronchiectasis is seen in the lingula"."""
    for clause in clauses[at + 1 : at + 3]:
        if clause.sentence == clauses[at].sentence and clause.opener == r.RESUMED and clause.own:
            return True
    return False


@inlined
def _names_part(words: Table, clause: Clause, known: Tables) -> bool:
    """Whether it has a place that is finer than an organ, or a group of nodes."""
    for word in words[clause.first : clause.end]:
        if (
            word.kind & r.PLACE
            and not word.is_object
            and (known.places[word.value].organ != word.value or word.kind & r.STATION)
        ):
            return True
    return False


@inlined
def own_place(words: Table, clause: Clause) -> int:
    for word in words[clause.first : clause.end]:
        if word.kind & r.PLACE and not word.is_object:
            return int(word.value)
    for word in words[clause.label_first : clause.label_end]:
        if word.kind & r.PLACE:
            return int(word.value)
    return 0


@inlined
def own_side(words: Table, clause: Clause, known: Tables) -> tuple[int, int]:
    """The side of all its sites together, and the first word that gives it."""
    sides, first = 0, 0
    for at in range(clause.first, clause.end):
        word = words[at]
        side = (
            word.value if word.kind & r.SIDE else known.places[word.value].side if word.kind & r.PLACE else 0
        )
        if 0 < side <= r.BOTH and not word.is_object:
            sides, first = sides | side, first or at
    return sides, first


@inlined
def _can_name(words: Table, noun: Word, other: Clause, known: Tables) -> bool:
    """Whether a noun can stand for what an earlier clause brought up: "the lesion" for a nodule."""
    earlier = words[other.noun]
    if other.noun and (known.is_a[earlier.value, noun.value] or known.is_a[noun.value, earlier.value]):
        return True
    is_loose = is_vague(noun) or known.is_a[noun.value, known.mass]
    is_lesion = (
        earlier.kind & r.LESION or other.kinds & r.CANCER or (other.kinds & r.SPREAD and not other.noun)
    )
    return bool(is_lesion and (is_loose or (noun.kind & r.LESION and not earlier.kind & r.GROWTH)))


@inlined
def _is_part(words: Table, clause: Clause) -> bool:
    """Whether it tells of the inside or the whole of something."""
    measures = 0
    for word in words[clause.first : clause.end]:
        measures |= word.value * (word.kind & r.MEASURE != 0)
    return bool(clause.kinds & r.INSIDE or measures & (r.SOLID | r.INCLUDING | r.ITSELF | r.SOLID_AND_WHOLE))


@inlined
def _name_again(words: Table, clauses: Table, at: int, floor: int, last: int, known: Tables) -> None:
    """Tie "the mass abuts the pleura" to the likeliest earlier mass."""
    clause, noun = clauses[at], words[clauses[at].noun]
    is_part, is_definite = _is_part(words, clause), clause.is_definite
    is_fresh = clause.kinds & r.NEAR or noun.status == c.ABSENT or not noun.kind & (r.LESION | r.NODE)
    if _is_placed_later(clauses, at) or (
        is_fresh and not (is_definite or (is_part and noun.status != c.ABSENT))
    ):
        return
    own, region, best, best_score, rivals = own_place(words, clause), 0, 0, 0, 0
    for word in words[clause.first : clause.end]:
        if word.kind & r.PLACE:
            region = region or known.places[word.value].region
    for other in range(floor, at):
        each = clauses[other]
        if each.link != r.OPENS or not each.kinds & r.HEADS or not _can_name(words, noun, each, known):
            continue
        place = own_place(words, clauses[each.places_from] if each.places_from else each)
        if (own and not known.within[place, own]) or words[each.noun].status in (c.ABSENT, c.HYPOTHETICAL):
            continue
        is_recent = other == clauses[last].subject and clause.sentence - clauses[last].sentence <= 1
        is_same = known.is_a[noun.value, words[each.noun].value] and not is_vague(words[each.noun])
        # Without "the", only a tumour, or a thing that was just named and gets no second size, is the same.
        is_tumour = noun.kind & r.GROWTH and (
            clause.kinds & (r.RELATION | r.SIZE) or known.is_a[noun.value, known.mass]
        )
        is_repeated = is_recent and (is_same or is_part or (is_vague(noun) and not clause.kinds & r.TEXTURE))
        if not (
            is_definite
            or (is_part and is_recent)
            or ((is_tumour or is_repeated) and not clause.kinds & each.kinds & r.SIZE)
        ):
            continue
        score = 5 + 16 * (is_part and is_recent) + 8 * (region != 0 and known.places[place].region == region)
        score += 4 * (is_same or (is_vague(noun) and not is_vague(words[each.noun]))) + 2 * is_recent
        score += (each.kinds & r.SIZE != 0) - 4 * each.is_aside
        rivals = rivals + 1 if score == best_score else 0 if score > best_score else rivals
        best, best_score = (other, score) if score > best_score else (best, best_score)
    if best:
        _tie(clauses, at, best, r.NAMES_AGAIN, (is_definite or is_part) and not rivals)


@inlined
def _explain_in_organ(words: Table, clauses: Table, at: int, floor: int, known: Tables) -> None:
    """ "肝転移を疑います" is about the liver lesions described before it."""
    clause, organ, side = clauses[at], own_place(words, clauses[at]), own_side(words, clauses[at], known)[0]
    for other in range(at - 1, floor - 1, -1):
        each = clauses[other]
        is_lesion = each.link == r.OPENS and (
            each.kinds & r.LESION or (each.kinds & (r.SIZE | r.QUALITY | r.COUNT) and not each.noun)
        )
        place = own_place(words, each)
        is_there = (
            known.within[place, organ] or not (place or side or clause.sentence - each.sentence > 0)
        ) and (not side or side == own_side(words, each, known)[0])
        if is_lesion and is_there and not each.kinds & r.NORMAL:
            _tie(clauses, at, other, r.EXPLAINS_IT, clause.sentence - each.sentence <= 1)
            return


@inlined
def _is_one_of(words: Table, clause: Clause, subject: Clause) -> bool:
    """After "nodules": "one in the lingula has grown"."""
    first, noun = words[clause.first], words[subject.noun]
    is_pronoun = (
        first.kind & r.COUNT
        and not first.gap & r.UNKNOWN_NEXT
        and words[clause.first + 1].gap & r.PREPOSITION
    )
    return bool(
        is_pronoun and clause.kinds & (r.SIZE | r.CHANGE) and noun.kind & r.PLURAL and noun.kind & r.LESION
    )


@inlined
def _link_places(words: Table, clauses: Table, at: int, floor: int, main: int, known: Tables) -> None:
    """A clause with places and no noun."""
    clause, subject = clauses[at], clauses[clauses[main].subject]
    kinds, distance = (
        clause.kinds | clause.denied,
        clause.sentence - clauses[main].sentence if main else 1 << 20,
    )
    is_plain = not _lead_in(words, clause) & r.UNKNOWN and not kinds & (r.HEADS & ~r.RELATION)
    is_wanted = not subject.own and subject.kinds & (r.LESION | r.CANCER) and not kinds & r.SIZE
    is_wanted = is_wanted and not clause.denied and (clause.own & r.SIDE or _names_part(words, clause, known))
    is_about = (distance == 0 and clause.opener in (r.RESUMED, r.WITH)) or (
        distance <= 1 and (clause.kinds & r.IT or (is_plain and is_wanted))
    )
    if is_about and not kinds & _MORE and not (subject.own and kinds & r.HEADS and not clause.kinds & r.IT):
        # "A nodule with a cavity is seen in the lingula" gives the place of the nodule late.
        if not subject.own and not subject.places_from and subject.noun:
            subject.places_from = at
        for each in clauses[
            clauses[main].subject : at if clause.opener == r.RESUMED and clause.own & r.SIDE else 0
        ]:
            each.side_from = each.side_from or at * (each.sentence == clause.sentence)
        _tie(clauses, at, main, r.DESCRIBES, True)
    elif kinds & r.DIAGNOSIS:
        if not kinds & (r.ANOTHER | r.SIZE):
            _explain_in_organ(words, clauses, at, floor, known)
    elif distance <= 1 and clause.kinds & _MORE and not kinds & (r.HEADS & ~r.QUALITY | r.NORMAL):
        # "Another in the left adrenal", "左鎖骨上窩にも認めます".
        clause.noun_from = clauses[main].subject
    elif distance <= 1 and _is_one_of(words, clause, subject):
        clause.noun_from = clauses[main].subject
    elif distance <= 1 and kinds & r.SIZE and not kinds & r.HEADS and is_plain:
        # An item under "Nodules:", such as "Lingula, 4 mm".
        heading = clauses[subject.noun_from] if subject.noun_from else subject
        noun, organ = words[heading.noun], known.places[own_place(words, clause)].organ
        home = known.places[own_place(words, heading)].organ
        is_there = home == organ if home else _names_part(words, clause, known)
        if noun.kind & r.PLURAL and noun.kind & r.GROWTH and is_there and not heading.kinds & r.SIZE:
            clause.noun_from = subject.noun_from or clauses[main].subject
