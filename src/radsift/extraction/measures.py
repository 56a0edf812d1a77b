"""What each size in a clause is the size of: the finding now or before, its solid part, or something else."""

from functools import cache

from radsift.core.arrays import Floats, Hashes, Ints, compiled, inlined
from radsift.extraction import records as r
from radsift.extraction.concepts import Tables
from radsift.extraction.phrases import is_vague
from radsift.extraction.records import Clause, Table
from radsift.text import codes as c
from radsift.text.corpus import Corpus
from radsift.text.marks import Marks
from radsift.text.tokens import EDGE, NUMBER, SPACED, Tokens, symbol_hash, word_hashes

# Distances in tokens. A word introduces a size across a _GAP: "from about 15 mm". "Previously" reaches
# across an _ASIDE after a comma, and a size across _ADJECTIVES to its noun: "4 mm central solid part".
_GAP, _ASIDE, _ADJECTIVES = 1, 4, 7
# From a size to the far end of its date: "6 mm on the CT of 3 May 2022".
_DATE = 8
_SLASH = ord("/")
_WHOLE = r.WHOLE | r.INCLUDING
_BEFORE = r.EARLIER_NEXT | r.OTHER_NEXT | r.DEPTH | r.SPAN | r.OVER | r.UNDER
_AFTER = (
    r.EARLIER_LAST
    | r.OTHER_LAST
    | r.DEPTH
    | r.SPAN
    | r.JUST_OVER
    | r.JUST_UNDER
    | r.SOLID
    | r.SOLID_WORD
    | _WHOLE
)
_MARKS = r.SIZE | r.MEASURE | r.THING


def read_measures(words: Table, clauses: Table, corpus: Corpus, known: Tables, spans: Floats) -> None:
    """Set each size's `role`, and its `value` to the MEASURES that qualify it. `spans` is per place."""
    _read(words, clauses, corpus.tokens, corpus.marks, known, spans, _years())


@cache
def _years() -> Hashes:
    return word_hashes(*map(str, range(1990, 2060)))


@compiled
def _read(
    words: Table, clauses: Table, tokens: Tokens, marks: Marks, known: Tables, spans: Floats, years: Hashes
) -> None:
    is_subsolid = False
    for at in range(1, len(clauses) - 1):
        clause = clauses[at]
        if clause.noun and clause.own:
            is_subsolid = False
        for word in words[clause.first : clause.end] if clause.kinds & r.TEXTURE else words[:0]:
            is_subsolid |= (
                word.kind & r.TEXTURE != 0 and known.is_subsolid[word.value] and word.status != c.ABSENT
            )
        if (clause.kinds | clause.denied) & r.SIZE:
            _read_clause(words, clause, r.SOLID | r.SOLID_WORD * is_subsolid, tokens.shape)
            _find_organ_size(words, clause, known, spans)
            _find_earlier(words, clause, tokens, marks, years)
        is_subsolid &= (
            clauses[at + 1].sentence - clause.sentence <= 1 and clauses[at + 1].region == clause.region
        )


@inlined
def _read_clause(words: Table, clause: Clause, solid: int, shapes: Ints) -> None:
    state, last, last_size, has_solid = 0, clause.first, 0, False
    for at in range(clause.first, clause.end):
        word = words[at]
        if not word.kind & _MARKS:
            continue
        if word.phrase != words[last].phrase and word.first - words[last].end > _ASIDE:
            state &= ~r.EARLIER
        if word.first - words[last].end > _ASIDE:
            state &= ~r.SHORT
        if word.kind & r.MEASURE:
            # A word straight after a size is about that one.
            value = word.value * (
                words[last_size].end != word.first or word.value == r.NOW or _size_follows(words, clause, at)
            )
            value *= not _is_today(words, last_size, at)
            state &= ~(r.EARLIER * (value == r.NOW) | solid * (word.value & (solid | _WHOLE) != 0))
            state |= value & (r.EARLIER | r.NOW | r.SHORT | r.INCLUDING | r.ITSELF | r.SOLID_AND_WHOLE)
            state |= value & solid * (word.status != c.ABSENT)
        elif word.kind & r.SIZE:
            word.value |= state | _measures_beside(words, clause, at, solid)
            word.value |= r.NOW * _is_today(words, at, at + 1)
            # In "11 mm previously 7" the earlier size has no unit.
            after = words[at + 1]
            if after.first == word.end and shapes[after.end] & NUMBER and _also_leads(words, at + 1):
                word.value &= ~r.EARLIER_LAST
            word.value &= ~(solid * (word.value & _WHOLE & ~state != 0))
            word.value &= ~(solid * (state & r.SOLID != 0 and _is_of_noun(words, clause, at)))
            # "Previously 4 and 6 mm."
            is_several = words[clause.noun].kind & r.PLURAL or clause.kinds & r.RESPECTIVELY
            if last_size == at - 1 and word.gap & r.CONJOINED and is_several:
                word.value |= words[last_size].value & (r.EARLIER | r.EARLIER_NEXT)
            # "The cavity itself is 20 mm" corrects no size of the tumour.
            word.value &= ~(r.ITSELF * is_vague(words[clause.noun]))
            _give_role(words, clause, at, solid)
            if word.value & r.NOW:
                # "The 9 mm nodule now measures 6 mm."
                for other in words[clause.first : at]:
                    if other.kind & r.SIZE and other.role == word.role and not other.value & r.NOW:
                        other.role = r.PRIOR if word.role == r.CURRENT else r.SOMETHING_ELSE
            has_solid |= word.role == r.SOLID_PART
            # In "solid core up from 6 mm to 9 mm" both sizes are the solid part's.
            state &= r.SOLID_AND_WHOLE | solid * (word.role != r.SOLID_PART and not has_solid)
            last_size = at
        last = at


@inlined
def _is_of_noun(words: Table, clause: Clause, at: int) -> bool:
    """As in "the solid part of the 14 mm nodule"."""
    gaps = 0
    for word in words[at + 1 : clause.noun + 1]:
        gaps |= word.gap
    is_before = at < clause.noun and words[at].phrase == words[clause.noun].phrase
    return bool(is_before and words[at].gap & r.BREAK and not gaps & r.BREAK)


@inlined
def _is_today(words: Table, size: int, at: int) -> bool:
    """Whether a word for now closes the phrase of the size before it: "9 mm today, 6 mm at first"."""
    word = words[at]
    is_next = at == size + 1 and words[size].kind & r.SIZE and word.first - words[size].end <= _GAP
    is_last = words[size].phrase == word.phrase != words[at + 1].phrase
    return bool(word.kind & r.MEASURE and word.value == r.NOW and is_next and is_last)


@inlined
def _find_organ_size(words: Table, clause: Clause, known: Tables, spans: Floats) -> None:
    """In "right kidney 11 cm, with a cyst" the size is the kidney's."""
    noun, least, has_own = words[clause.noun], 0.0, False
    if not (noun.kind & r.LESION or known.concepts[noun.value].is_focal):
        return
    for word in words[clause.noun : clause.end]:
        has_own |= word.kind & r.SIZE != 0 and word.role == r.CURRENT
    for at in range(clause.first, clause.noun):
        word = words[at]
        if (word.kind & r.SITE and word.gap & r.PREPOSITION and not least) or word.kind & r.INSIDE:
            return
        if word.kind & r.PLACE:
            least = spans[word.value]
        elif word.kind & r.SIZE:
            is_apart = (
                has_own
                or word.phrase != noun.phrase
                or noun.gap & r.PREPOSITION
                or words[at + 1].kind & r.SIZE
            )
            if least and word.longest >= least and is_apart and not word.gap & r.UNKNOWN:
                word.role = r.SOMETHING_ELSE
            return


@inlined
def _find_earlier(words: Table, clause: Clause, tokens: Tokens, marks: Marks, years: Hashes) -> None:
    """A second size of one thing is its earlier one if it has a date, or brackets after a word for change."""
    first, second, between, change = 0, 0, 0, 0
    for at in range(clause.first, clause.end):
        word = words[at]
        if word.kind & r.SIZE and (word.role == r.PRIOR or (second and word.role == r.CURRENT)):
            return
        if word.kind & r.SIZE and word.role == r.CURRENT:
            first, second = first or at, at * (first != 0)
        between |= word.kind * (first != 0 and (not second or word.phrase == words[second].phrase))
        change = word.value if word.kind & r.CHANGE and word.status != c.ABSENT else change
    now, then = words[first], words[second]
    if not second or then.value & (r.SHORT | r.NOW) or now.start:
        return
    is_several = words[clause.noun].kind & r.PLURAL and not clause.kinds & r.LARGEST
    if is_several or (between & (r.SITE | r.ANOTHER) and clause.noun < first):
        return
    is_bracketed = marks.role[then.first - 1] == c.OPEN and (
        marks.role[then.end] == c.CLOSE or change == r.BETTER
    )
    is_told = (change == r.WORSE and then.longest < now.shortest) or (
        change == r.BETTER and then.longest > now.longest
    )
    start, end = then.first, then.end
    while start > now.end and not _is_pause(tokens, marks, start - 1):
        start -= 1
    while end < then.end + _DATE and not _is_pause(tokens, marks, end):
        end += 1
    # With a date after each, the order does not tell which is the earlier.
    start = start if start > now.end else then.first
    is_dated = _has_date(tokens, start, end, years) and not _has_date(tokens, now.end, start, years)
    if is_dated or (is_bracketed and is_told):
        then.role = r.PRIOR


@inlined
def _is_pause(tokens: Tokens, marks: Marks, at: int) -> bool:
    role, is_spaced = marks.role[at], tokens.word[at] != EDGE and tokens.shape[at + 1] & SPACED
    is_end = tokens.word[at] == EDGE or (marks.hints[at] & c.FULL_STOP and is_spaced)
    # Not the comma of "May 3, 2022".
    is_comma = role == c.COMMA and not (tokens.shape[at - 1] & NUMBER and tokens.shape[at + 1] & NUMBER)
    return bool(is_end or is_comma or role in (c.OPEN, c.CLOSE, c.STOP))


@inlined
def _has_date(tokens: Tokens, first: int, end: int, years: Hashes) -> bool:
    """A year, or three numbers between slashes: "3/45" is an image."""
    for at in range(first, end):
        if not tokens.shape[at] & NUMBER:
            continue
        is_slashed = at + 3 < end and tokens.word[at + 1] == tokens.word[at + 3] == symbol_hash(_SLASH)
        if is_slashed or tokens.end[at] - tokens.start[at] >= len("1.1.2000"):
            return True
        for year in years:
            if tokens.word[at] == year:
                return True
    return False


@inlined
def _measures_beside(words: Table, clause: Clause, at: int, solid: int) -> int:
    size, found = words[at], 0
    for word in words[max(clause.first, at - 3) : at]:
        if word.kind & r.MEASURE and size.first - word.end <= _GAP:
            found |= word.value & _BEFORE
    leads_to_solid, is_next, end = False, True, size.end
    for other in range(at + 1, min(clause.end, at + 6)):
        word = words[other]
        if word.kind & r.MEASURE and word.first <= end + (word.gap & r.BREAK != 0 and word.value == r.SHORT):
            end = word.end if word.value & (r.WHOLE | r.DIMENSION) and word.phrase == size.phrase else end
            # "Down to 2 cm from 3 cm" is no distance, and in "2 cm, previously 3 cm" the second is the
            # earlier.
            is_between = _size_follows(words, clause, other) and word.value & (r.OTHER_LAST | r.EARLIER_LAST)
            is_arrow = word.value == r.EARLIER_LAST and not _also_leads(words, other)
            found |= word.value & (_AFTER | r.SHORT) * (not is_between or is_arrow)
        if word.phrase == size.phrase and word.kind & _MARKS:
            leads_to_solid |= (
                is_next
                and word.kind & r.MEASURE != 0
                and word.value == r.SOLID
                and word.first - size.end <= _ADJECTIVES
            )
            leads_to_solid &= not word.kind & r.SIZE
            is_next = False
    return found & ~(r.SOLID_WORD & ~solid) | r.SOLID * leads_to_solid


@inlined
def _size_follows(words: Table, clause: Clause, at: int) -> bool:
    for word in words[at + 1 : min(clause.end, at + 5)]:
        if word.kind & r.SIZE and word.first - words[at].end <= _GAP and not word.gap & r.CONJOINED:
            return True
    return False


@inlined
def _also_leads(words: Table, at: int) -> bool:
    """Whether the same words can introduce an earlier size, as "previously" can and "→" cannot."""
    for word in words[max(at - 2, 0) : at + 3]:
        if (
            word.first == words[at].first
            and word.kind & r.MEASURE
            and word.value & (r.EARLIER | r.EARLIER_NEXT)
        ):
            return True
    return False


@inlined
def _give_role(words: Table, clause: Clause, at: int, solid: int) -> None:
    word = words[at]
    # A lesion may lie "over a length of 6 cm", or touch something over that length.
    is_span = word.value & r.SPAN and clause.kinds & r.RELATION
    is_dismissed = word.status == c.ABSENT and clause.kinds & (r.HEADS | r.SIZE)
    # "The trachea is narrowed to 4 mm."
    is_dismissed = is_dismissed or (
        words[clause.first].is_object and not clause.noun and not clause.kinds & r.VERB_LAST
    )
    # The size of a shift is how far it goes.
    is_distance = word.value & (r.OTHER_NEXT | r.OTHER_LAST) and not words[clause.noun].kind & r.SHIFT
    if is_distance or is_span or is_dismissed:
        word.role = r.SOMETHING_ELSE
    elif word.value & (r.EARLIER | r.EARLIER_NEXT | r.EARLIER_LAST) and not word.start:
        word.role = r.SOMETHING_ELSE if word.value & solid else r.PRIOR
    elif word.value & solid:
        word.role = r.SOLID_PART
    else:
        word.role = r.THICKNESS if word.value & r.DEPTH else r.CURRENT
    # "From 6 to 9 mm" and "9→6 mm" tell of a change. "4-6 mm" is a range.
    if word.start and not (
        word.value & (r.EARLIER | r.EARLIER_NEXT | r.BECOMES) or word.start > word.longest
    ):
        word.start = 0.0
