"""The size, change, severity and number that a clause gives to the mentions `first : end`."""

from radsift.core.arrays import inlined
from radsift.extraction import records as r
from radsift.extraction.concepts import Tables
from radsift.extraction.records import Clause, Mention, Table
from radsift.text import codes as c


@inlined
def describe(
    words: Table, clause: Clause, rows: Table, first: int, end: int, is_focal: bool, known: Tables
) -> None:
    """Each mention takes what stands among its own words. What is said of a plural is said of them all."""
    is_shared = (clause.kinds | clause.denied) & (r.PLURAL | r.HEAD_LAST) != 0
    for at in range(clause.first, clause.end):
        word = words[at]
        is_shared |= word.gap & r.VERB != 0
        if not word.kind & (r.CHANGE | r.SEVERITY | r.COUNT | r.MEASURE):
            continue
        for row in rows[first:end]:
            is_own = row.words_first <= at < row.words_end
            if not (is_own or is_shared or not clause.first <= row.words_first < clause.end):
                continue
            if word.kind & r.CHANGE and _is_change(words, clause, at):
                row.change_at = (
                    at if not row.change_at or (is_own and row.change_at < row.words_first) else row.change_at
                )
            elif word.kind & r.SEVERITY and _is_severity(words, clause, at):
                row.severity_at = (
                    at
                    if not row.severity_at or (is_own and row.severity_at < row.words_first)
                    else row.severity_at
                )
            elif word.kind & r.COUNT and word.status != c.ABSENT:
                row.count = max(row.count, word.value)
            elif word.kind & r.MEASURE and word.status in (c.PRESENT, c.UNCERTAIN):
                row.measures |= word.value
            elif word.kind & r.MEASURE and word.value == r.SOLID and word.status == c.ABSENT:
                row.solid_at = row.solid_at or at
    if (clause.kinds | clause.denied) & r.SIZE:
        for role in (r.CURRENT, r.PRIOR, r.SOLID_PART):
            _give_sizes(words, clause, rows, first, end, role, is_focal, known)


@inlined
def _is_change(words: Table, clause: Clause, at: int) -> bool:
    """ "No new nodule" tells of no change, but "no growth of the nodule" does."""
    word = words[at]
    if word.value == r.RESOLVED:
        return bool(clause.denied & r.HEADS or not clause.kinds & r.HEADS)
    if word.status == c.HYPOTHETICAL and word.cue != word.end:
        return False
    return bool(word.status != c.ABSENT or (word.value != r.NEW and words[clause.noun].status != c.ABSENT))


@inlined
def _is_severity(words: Table, clause: Clause, at: int) -> bool:
    """In "slightly larger" it is the change that is slight."""
    word = words[at]
    for other in range(at + 1, min(clause.end, max(at + 3, clause.noun + 1))):
        after = words[other]
        is_adverb = after.first == word.end and after.kind & r.CHANGE and after.value not in (r.NEW, r.STABLE)
        # "Slight irregularity may be a fracture."
        if is_adverb or (
            other <= clause.noun and after.gap & (r.EXPLAINS | r.VERB) and word.gap & r.UNKNOWN_NEXT
        ):
            return False
    return bool(word.status != c.ABSENT or words[clause.noun].status == c.ABSENT)


@inlined
def has_role(words: Table, at: int, role: int, is_focal: bool) -> bool:
    """A thickness is the size of an effusion, but not that of a mass."""
    word = words[at]
    return bool(
        word.kind & r.SIZE
        and (word.role == role or (word.role == r.THICKNESS and role == r.CURRENT and not is_focal))
    )


@inlined
def _give_sizes(
    words: Table, clause: Clause, rows: Table, first: int, end: int, role: int, is_focal: bool, known: Tables
) -> None:
    total = 0
    for at in range(clause.first, clause.end):
        total += has_role(words, at, role, is_focal)
    place = first
    for at in range(clause.first, clause.end if total else 0):
        if not has_role(words, at, role, is_focal):
            continue
        if total == end - first:
            # "In the lingula and the middle lobe, 5 and 7 mm respectively."
            _take_size(words, rows[place], at, role)
            place += 1
            continue
        owner = first
        for each in range(first, end):
            owner = each if rows[each].words_first <= at else owner
        if end - first > 1 and not clause.first <= rows[owner].words_first:
            owner = _same_site(words, clause, rows, first, end, known)
        elif (
            end - first > 1
            and total == 1
            and words[at].phrase > words[max(rows[owner].site_last, rows[owner].side_at)].phrase
        ):
            # "Nodules in A and B, up to 8 mm" does not say which one that is.
            rows[owner].is_doubtful |= role == r.CURRENT
        _take_size(words, rows[owner], at, role)


@inlined
def deal_sizes(words: Table, clause: Clause, one: Mention, other: Mention) -> None:
    """ "The mass and the node measure 37 and 12 mm respectively." """
    for role in (r.CURRENT, r.PRIOR):
        total, first, last = 0, 0, 0
        for at in range(clause.first, clause.end):
            if has_role(words, at, role, False):
                total, first, last = total + 1, first or at, at
        if total == 2 and role == r.PRIOR:
            one.prior_at, other.prior_at = first, last
        elif total == 2:
            one.size_at, one.short_at, other.size_at, other.short_at = first, first, last, last


@inlined
def _same_site(words: Table, clause: Clause, rows: Table, first: int, end: int, known: Tables) -> int:
    """The one of several that a later clause points out: "the largest, in the lingula, measures 8 mm"."""
    best, best_score = first, 0
    for at in range(first, end):
        score = 0
        for word in words[clause.first : clause.end]:
            score += word.kind & r.PLACE != 0 and known.within[word.value, rows[at].place]
            score += 2 * (word.kind & r.SIDE != 0 and word.value == rows[at].side)
        best, best_score = (at, score) if score > best_score else (best, best_score)
    rows[best].is_doubtful |= not best_score
    return best


@inlined
def _take_size(words: Table, row: Mention, at: int, role: int) -> None:
    word = words[at]
    if role == r.PRIOR:
        # Sizes that lead up to today's end with the latest.
        row.prior_at = at if not row.prior_at or row.prior_at < at < row.size_at else row.prior_at
    elif role == r.SOLID_PART:
        row.solid_at = at if word.longest > words[row.solid_at].longest else row.solid_at
    else:
        if word.value & r.SHORT or (
            not words[row.short_at].value & r.SHORT and word.shortest > words[row.short_at].shortest
        ):
            row.short_at = at
        old = words[row.size_at]
        if word.value & r.SOLID_AND_WHOLE:
            # "Solid/total = 14/28 mm", in either order.
            row.solid_at = at if not row.size_at or word.longest < old.longest else row.size_at
        if word.value & r.NOW and row.size_at and old.sentence < word.sentence:
            row.prior_at, row.size_at = row.prior_at or row.size_at, at
        # "The tumour itself is 45 mm" corrects a size that took in more.
        elif (
            word.value & r.ITSELF
            or not row.size_at
            or (old.value & r.INCLUDING and not word.value & r.INCLUDING)
        ) or (word.longest > old.longest and not (word.value & r.INCLUDING or old.value & r.ITSELF)):
            row.size_at = at


@inlined
def fill(row: Mention, other: Mention, with_measures: bool) -> None:
    """Give a mention what it lacks from another of the same thing."""
    if not row.side and other.side:
        row.side, row.side_at = other.side, other.side_at
    if not row.site_first and other.site_first:
        row.place, row.other_place = other.place, other.other_place
        row.site_first, row.site_last = other.site_first, other.site_last
    if with_measures:
        if other.size_at and other.is_size_firm and not (row.size_at and row.is_size_firm):
            row.size_at, row.short_at, row.is_size_firm = other.size_at, other.short_at, True
        row.prior_at, row.solid_at = row.prior_at or other.prior_at, row.solid_at or other.solid_at
        row.change_at, row.severity_at = (
            row.change_at or other.change_at,
            row.severity_at or other.severity_at,
        )
