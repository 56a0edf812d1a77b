"""The sites that a clause lists, each with its side: one mention for each."""

from radsift.core.arrays import inlined
from radsift.extraction import records as r
from radsift.extraction.concepts import Tables
from radsift.extraction.places import is_meant
from radsift.extraction.records import Clause, Mention, Table

# In tokens: between the words of one site, as in "upper lobe of the left lung".
_SITE_GAP = 3
MOST_SITES = 12
_SITE_WORDS = r.SITE | r.POSITION


@inlined
def list_sites(words: Table, clause: Clause, rows: Table, first: int, known: Tables) -> int:
    """Fill rows from `first` on, at least one, and return their end."""
    end, phrase, start, is_several = first, 0, clause.first, False
    for at in range(clause.first, clause.end):
        word = words[at]
        start = at if word.phrase != words[at - 1].phrase else start
        # "The fifth and seventh ribs."
        if (
            word.kind & r.POSITION
            and word.value == r.ORDINAL
            and words[at + 1].phrase != word.phrase
            and not word.is_object
        ):
            is_several = True
        if not word.kind & r.SITE or word.is_object or not is_meant(words, clause, at):
            continue
        # "Upper and lower lobes" is one phrase with two places, and "#4R#7" has no separator.
        is_second = end > first and _is_second(words, clause, rows[end - 1], at, known)
        if (end == first or word.phrase != phrase or is_second) and end - first < MOST_SITES:
            start = at if is_second and word.phrase == phrase else start
            rows[end].words_first = start if end > first else clause.first
            end, phrase = end + 1, word.phrase
        add_site(words, rows[end - 1], at, known)
    end = max(end, first + 1)
    rows[first].words_first, rows[first].count = clause.first, r.MANY * is_several
    for at in range(end - 1, first - 1, -1):
        row = rows[at]
        row.words_end = rows[at + 1].words_first if at + 1 < end else clause.end
        # In "right and left lower lobes" the first has only its side.
        is_paired = words[row.side_at + 1].kind & r.SIDE and words[row.side_at + 1].gap & r.CONJOINED
        if not row.place and at + 1 < end and (is_paired or not words[row.side_at].gap & r.PREPOSITION):
            row.place, row.other_place = rows[at + 1].place, rows[at + 1].other_place
    for at in range(first + 1, end):
        rows[at].place = rows[at].place or rows[at - 1].place
    return _drop_general(words, rows, first, end, known)


@inlined
def _is_second(words: Table, clause: Clause, row: Mention, at: int, known: Tables) -> bool:
    is_side, before = words[at].kind & r.SIDE != 0, words[at - 1]
    word = words[at + is_side]
    if (
        not (row.place and word.kind & r.PLACE)
        or known.within[word.value, row.place]
        or known.within[row.place, word.value]
    ):
        return False
    is_twin = before.kind & r.PLACE and before.first == word.first
    is_station = word.kind & known.places[row.place].kind & r.STATION and not clause.kinds & (
        r.LESION | r.CANCER
    )
    return bool(is_twin or is_station or (is_side and row.side and row.side != words[at].value))


@inlined
def add_site(words: Table, row: Mention, at: int, known: Tables) -> None:
    word = words[at]
    if word.kind & r.SIDE:
        _add_side(words, row, at)
        return
    place = known.places[word.value]
    is_better = (
        known.places[row.place].is_rough and place.organ == known.places[row.place].organ != word.value
    )
    if (
        not row.place
        or known.within[word.value, row.place]
        or (is_better and not known.within[row.place, word.value])
    ):
        row.place, row.site_first, row.site_last = word.value, at, at
        while _is_joined(words, row.site_first - 1, row.site_first):
            row.site_first -= 1
        while _is_joined(words, row.site_last, row.site_last + 1):
            row.site_last += 1
    elif place.organ != known.places[row.place].organ and place.organ != place.region:
        row.other_place = row.other_place or word.value
    elif place.is_apart and not place.is_rough and (words[at - 1].kind | words[at - 2].kind) & r.TRANSITIVE:
        # "The facet joints narrow the canal."
        row.other_place = row.other_place or word.value
    add_level(words, row, at)
    if place.side and (not row.side or row.side_at < row.words_first):
        row.side, row.side_at = place.side, at
    elif word.side and not row.side:
        _add_side(words, row, word.side)


@inlined
def add_level(words: Table, row: Mention, at: int) -> None:
    """The site of "foraminal stenosis at L4-5" is its level."""
    if words[at].level and not row.level:
        row.level = words[at].level
        if not row.site_first <= at <= row.site_last:
            row.site_first = row.site_last = at


@inlined
def _add_side(words: Table, row: Mention, at: int) -> None:
    side = words[at].value
    if not row.side or (side == r.BOTH and row.side > r.BOTH):
        row.side, row.side_at = side, at


@inlined
def _is_joined(words: Table, left: int, right: int) -> bool:
    one, other = words[left], words[right]
    is_site = one.kind & _SITE_WORDS and other.kind & _SITE_WORDS and one.is_object == other.is_object
    is_near = (
        other.first - one.end <= _SITE_GAP
        and one.phrase == other.phrase
        and not other.gap & (r.VERB | r.UNKNOWN)
    )
    return bool(is_site and is_near)


@inlined
def _drop_general(words: Table, rows: Table, first: int, end: int, known: Tables) -> int:
    """In "nodules in both lungs, the largest in the lingula" the first site holds the others."""
    general, sides = rows[first], 0
    if end - first < 2 or words[rows[first + 1].words_first].gap & r.CONJOINED:
        return end
    for word in words[general.words_first : general.words_end]:
        if word.kind & r.SIZE and word.role == r.CURRENT and general.side != r.BOTH:
            return end
    for row in rows[first + 1 : end]:
        if row.site_first and row.place == general.place and row.side == general.side:
            return end
        holds_side = general.side in (r.NO_SIDE, r.BOTH) or general.side == row.side or not row.side
        if not (holds_side and (not general.place or known.within[row.place, general.place])):
            return end
        sides |= row.side if row.side < r.BOTH else 0
    is_same = rows[end - 1].place == general.place and not rows[end - 1].site_first and general.side
    if (general.side == r.BOTH and sides != r.BOTH) or (is_same and end - first == 2):
        general.words_end = rows[end - 1].words_end
        for at in range(first + 1, end):
            rows[at] = rows[0]
        return first + 1
    start, side, side_at = general.words_first, general.side, general.side_at
    for at in range(first, end - 1):
        rows[at] = rows[at + 1]
        if not rows[at].side:
            rows[at].side, rows[at].side_at = side, side_at
    rows[first].words_first, rows[end - 1] = start, rows[0]
    return end - 1
