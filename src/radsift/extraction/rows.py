"""From clauses to mentions: a row for each concept at each of its sites, and the finding that it makes."""

import numpy as np

from radsift.core.arrays import Ints, compiled, inlined
from radsift.extraction import records as r
from radsift.extraction.attributes import deal_sizes, describe, fill, has_role
from radsift.extraction.composing import MOST_FINDINGS, add_findings, flag_unplaced, withdraw_findings
from radsift.extraction.concepts import Tables
from radsift.extraction.lesions import is_claim
from radsift.extraction.records import Clause, Mention, Table
from radsift.extraction.sites import MOST_SITES, add_level, add_site, list_sites
from radsift.extraction.subjects import own_side
from radsift.text import codes as c
from radsift.text.sections import Sentences

_NARROWING = r.NARROWING | r.ANOTHER | r.CHANGE | r.SEVERITY | r.SIZE | r.TEXTURE


@compiled
def make_rows(
    words: Table, clauses: Table, bounds: Ints, sentences: Sentences, known: Tables
) -> tuple[Table, Ints]:
    """The mentions, and the bounds of each report's."""
    rows, count = np.zeros(len(clauses) * 3 // 2 + 64, r.MENTION), 1
    row_bounds = np.ones(len(bounds), np.int64)
    for report in range(len(bounds) - 1):
        for at in range(bounds[report], bounds[report + 1]):
            clause = clauses[at]
            section = sentences.section[clause.sentence]
            if clause.is_foreign or section in (c.TECHNIQUE, c.COMPARISON):
                continue
            needed = count + (clause.end - clause.first + 1) * MOST_SITES * MOST_FINDINGS
            if needed > len(rows):
                rows = np.concatenate((rows, np.zeros(needed, r.MENTION)))
            count = _add_clause(words, clauses, bounds[report], at, section, rows, count, known)
        row_bounds[report + 1] = count
        withdraw_findings(words, rows, row_bounds[report], count, known)
        _finish(words, rows, row_bounds[report], count, known)
        flag_unplaced(clauses[bounds[report] : bounds[report + 1]], rows[row_bounds[report] : count], known)
    return rows[:count], row_bounds


@inlined
def _add_clause(
    words: Table, clauses: Table, floor: int, at: int, section: int, rows: Table, first: int, known: Tables
) -> int:
    clause, subject = clauses[at], clauses[clauses[at].subject]
    kinds = clause.kinds | clause.denied
    if clause.link == r.OPENS and not (kinds & (r.CONCEPTS | r.SIZE | r.COUNT) or clause.noun_from):
        return first
    lead, concept = _lead(words, clauses, clause, known)
    is_linked = clause.link != r.OPENS and subject.end_row > subject.first_row
    takes_sites = (
        is_linked
        and clause.is_firm
        and not (clause.own & r.PLACE and (clause.link != r.NAMES_AGAIN or clause.own & r.SIDE))
    )
    if takes_sites:
        end = _copy_sites(subject, rows, first)
    else:
        end = _own_sites(words, clauses, clause, rows, first, known.concepts[concept].is_focal, known)
    noun = rows[subject.first_row].concept if is_linked and not clause.noun else concept
    is_focal = known.concepts[noun].is_focal
    describe(words, clause, rows, first, end, is_focal, known)
    before = clauses[at - 1]
    is_pair = clause.opener == r.AND and end - first == 1 == before.end_row - before.first_row
    if is_pair and clause.kinds & r.RESPECTIVELY and not before.kinds & r.SIZE:
        deal_sizes(words, clause, rows[before.first_row], rows[first])
    # A guideline's "nodules of 6-8 mm" are not this patient's.
    is_general = words[clause.noun].status == c.HYPOTHETICAL != words[subject.noun].status
    if is_linked and section != c.ADDENDUM and clause.link != r.EXPLAINS_IT and not is_general:
        _tell_subject(words, clause, subject, rows, is_focal, known)
    for each in range(first, end):
        row = rows[each]
        row.sentence, row.section, row.clause, row.context = clause.sentence, section, at, clause.kinds
        row.link, row.is_firm, row.is_size_firm = clause.link * is_linked, clause.is_firm, True
        row.change_at = row.change_at or clause.change_from
        row.is_definite, row.run = clause.is_definite, clause.run
        row.subject = subject.first_row + (each - first) * takes_sites if is_linked else each
        _name(words, clause, row, lead or clause.first, concept, lead != 0)
    clause.first_row, clause.end_row = first, end
    count = end
    for each in range(first, end):
        # What a clause with no noun says, it says of its subject's.
        of = rows[rows[each].subject].concept if is_linked and (clause.is_firm or not clause.own) else 0
        count = add_findings(words, clauses, floor, rows, each, count, of * (not clause.noun), known)
    words[lead].row = first * (lead != 0)
    for other in range(clause.first, clause.end):
        if other == lead or not words[other].kind & r.CONCEPTS:
            continue
        words[other].row = count
        for each in range(first, end):
            rows[count] = rows[each]
            rows[count].finding, rows[count].like = 0, rows[each].finding
            _name(words, clause, rows[count], other, words[other].value, True)
            of = rows[each].concept if clause.noun or not is_linked else rows[rows[each].subject].concept
            added = add_findings(
                words, clauses, floor, rows, count, count + 1, of * (not words[other].kind & r.THING), known
            )
            # A word that makes no finding is mentioned once.
            if rows[count].finding or each == first:
                count = added
            else:
                rows[count] = rows[0]
    return count


@inlined
def _lead(words: Table, clauses: Table, clause: Clause, known: Tables) -> tuple[int, int]:
    """The word and the concept that the clause's other words are about. Either may be missing."""
    if clause.noun:
        return clause.noun, words[clause.noun].value
    if clause.noun_from and clauses[clause.noun_from].noun:
        return 0, words[clauses[clause.noun_from].noun].value
    lead = 0
    for at in range(clause.end - 1, clause.first - 1, -1):
        word = words[at]
        lead = (
            at
            if word.kind & r.DIAGNOSIS or (word.kind & r.CONCEPTS and not words[lead].kind & r.DIAGNOSIS)
            else lead
        )
        # "Subcarinal 18 mm" and "#4R の腫大" are nodes.
        is_station = word.kind & r.PLACE and not word.is_object and known.places[word.value].implies_nodes
        if is_station and not clause.kinds & r.CANCER:
            return 0, known.node
    for word in words[clause.label_first : clause.label_end] if clause.link == r.OPENS else words[:0]:
        is_node = word.kind & r.NODE or (word.kind & r.PLACE and known.places[word.value].implies_nodes)
        if is_node and (clause.own & r.STATION or not clause.own & r.PLACE):
            return 0, known.node
    return lead, words[lead].value


@inlined
def _name(words: Table, clause: Clause, row: Mention, at: int, concept: int, is_named: bool) -> None:
    word = words[at]
    row.first, row.end, row.concept, row.kind = word.first, word.end, concept, word.kind * is_named
    row.is_told = word.gap & r.EXPLAINS != 0 or (row.link == r.EXPLAINS_IT and row.is_firm)
    row.status, row.cue = word.status, word.cue * (word.status != c.PRESENT)
    row.status, row.term = r.STATUS_IN[row.section, row.status], word.term * is_named
    row.is_narrowed = False
    narrowing = _NARROWING | (r.QUALITY | r.DIAGNOSIS) * (word.kind & r.QUALITY == 0)
    for other in range(clause.first, clause.end if row.status == c.ABSENT else 0):
        each = words[other]
        is_outside = each.end <= word.first or (each.kind & r.SIZE and each.first >= word.end)
        is_gone = each.kind & r.CHANGE and each.value == r.RESOLVED
        row.is_narrowed |= bool(
            each.kind & narrowing and not each.kind & r.THING and is_outside and not is_gone
        )


@inlined
def _copy_sites(subject: Clause, rows: Table, first: int) -> int:
    for at in range(subject.end_row - subject.first_row):
        row, source = rows[first + at], rows[subject.first_row + at]
        row.place, row.other_place = source.place, source.other_place
        row.setting, row.level = source.setting, source.level
        fill(row, source, False)
        row.words_first, row.words_end = source.words_first, source.words_end
    return first + subject.end_row - subject.first_row


@inlined
def _own_sites(
    words: Table, clauses: Table, clause: Clause, rows: Table, first: int, is_focal: bool, known: Tables
) -> int:
    end = list_sites(words, clauses[clause.places_from] if clause.places_from else clause, rows, first, known)
    # "Nodules of 5 and 7 mm" are two.
    if end == first + 1 and is_focal and words[clause.noun].kind & r.PLURAL and not clause.kinds & r.LARGEST:
        last = 0
        for at in range(clause.first, clause.end):
            if has_role(words, at, r.CURRENT, True):
                if last == at - 1 and end - first < MOST_SITES and words[at].phrase != words[last].phrase:
                    rows[end] = rows[first]
                    end += 1
                last = at
    for row in rows[first:end]:
        _add_context(words, clauses, clause, row, known)
    return end


@inlined
def _add_context(words: Table, clauses: Table, clause: Clause, row: Mention, known: Tables) -> None:
    """What a mention's own words leave out may come from its verb, its neighbour, its label or the study."""
    is_placed, is_sided, sides = row.place != 0, row.side != 0, 0
    for at in range(clause.first, clause.end if clause.noun and not (is_sided and is_placed) else 0):
        word = words[at]
        if not (word.kind & r.SITE and word.is_object and word.verb) or word.status == c.ABSENT:
            continue
        holds = known.holds[words[word.verb].value] or (clause.kinds & r.NODE and word.kind & r.STATION)
        if word.kind & r.PLACE and holds and not is_placed:
            add_site(words, row, at, known)
        side = word.value if word.kind & r.SIDE else known.places[word.value].side
        if 0 < side <= r.BOTH and not is_sided and _is_sided(words, at, known):
            sides |= side
            row.side, row.side_at = sides, row.side_at or at
    if clause.side_from and not row.side:
        row.side, row.side_at = own_side(words, clauses[clause.side_from], known)
    is_placed = row.place != 0
    for at in range(clause.label_first, clause.label_end):
        word = words[at]
        is_wider = word.kind & r.PLACE and is_placed and not known.within[row.place, word.value]
        if (
            word.kind & r.SITE
            and not is_wider
            and not (is_placed and word.kind & r.PLACE and not known.places[word.value].side)
        ):
            add_site(words, row, at, known)
        add_level(words, row, at)
    # A label for both sides leaves open which one is meant.
    if (
        row.side == r.BOTH
        and clause.label_first <= row.side_at < clause.label_end
        and not clause.kinds & r.NODE
    ):
        row.side = row.side_at = 0
    # "At the bases" is on both sides, and "in the upper and lower lobes" need not be.
    for at in range(row.site_first, row.site_last + 1 if is_placed and not row.side else 0):
        word = words[at]
        is_alone = words[at - 1].first != word.first != words[at + 1].first and not word.gap & r.CONJOINED
        if word.kind & r.PLACE and word.kind & r.PLURAL and known.places[word.value].is_paired and is_alone:
            row.side, row.side_at = r.BOTH, at
    study = words[clause.study_side]
    if clause.study_side and not row.side:
        place = row.place or known.concepts[words[clause.noun].value].at
        if (
            not place
            or known.places[place].is_studied
            or known.within[study.value, place]
            or not known.places[place].region
        ):
            row.side, row.side_at = words[study.side].value, study.side


@inlined
def _is_sided(words: Table, at: int, known: Tables) -> bool:
    """Not the "left" of "behind the left ventricle"."""
    after = words[at + 1]
    return bool(not after.kind & r.PLACE or known.places[after.value].is_sided)


@inlined
def _tell_subject(
    words: Table, clause: Clause, subject: Clause, rows: Table, is_focal: bool, known: Tables
) -> None:
    """Pass on what a later clause says. Over a doubtful link only sizes pass, and today's is marked."""
    first, end = subject.first_row, subject.end_row
    if clause.is_firm:
        describe(words, clause, rows, first, end, is_focal, known)
        return
    for row in rows[first:end]:
        if row.size_at and not clause.kinds & (r.MEASURE | r.LESION):
            return
    row = rows[first]
    size, change, severity, prior = row.size_at, row.change_at, row.severity_at, row.prior_at
    describe(words, clause, rows, first, first + 1, is_focal, known)
    is_dated = size and words[row.prior_at].value & r.EARLIER and not clause.own
    row.change_at, row.severity_at, row.prior_at = change, severity, row.prior_at if is_dated else prior
    row.size_at = size or row.size_at
    row.is_size_firm &= row.size_at == size


@inlined
def _is_still(words: Table, row: Mention) -> bool:
    """Whether its only size, though it follows a word for the past, is today's.

    So it is in "there was a 6 mm nodule", in "at the prior site lies a 6 mm nodule", and if it is stable.
    """
    size, before, change = words[row.prior_at], words[row.prior_at - 1], words[row.change_at]
    if (
        row.status == c.ABSENT
        or change.value in (r.WORSE, r.BETTER)
        or (change.value and change.status == c.ABSENT)
    ):
        return False
    before = words[row.prior_at - 2] if before.kind & r.MEASURE and before.value == r.DIMENSION else before
    is_next = before.kind & r.MEASURE and before.phrase == size.phrase and not size.gap & r.VERB
    is_dated = size.value & r.EARLIER_LAST or (
        size.value & r.EARLIER and (is_next or size.sentence != row.sentence)
    )
    return bool(change.value in (r.NEW, r.STABLE) or not (is_dated or row.link))


@inlined
def _finish(words: Table, rows: Table, first: int, end: int, known: Tables) -> None:
    """Give each mention what later clauses said of its subject, and settle "the same side"."""
    reference = 0
    for at in range(first, end):
        row, subject = rows[at], rows[rows[at].subject]
        if row.prior_at and not row.size_at and _is_still(words, row):
            row.size_at, row.short_at, row.prior_at, row.is_size_firm = row.prior_at, row.prior_at, 0, True
        # "The cyst seen six weeks ago is now 2 cm."
        size = words[row.size_at]
        if (
            row.status == c.HISTORICAL
            and row.section < c.INDICATION
            and size.value & r.NOW
            and row.is_size_firm
        ):
            row.status, row.cue = c.PRESENT, 0
        if row.subject != at and (row.is_firm or row.link == r.OPENS):
            # A pneumonia that explains an opacity has its site, but neither its size nor its course.
            is_same = row.link != r.EXPLAINS_IT or known.concepts[row.finding or row.concept].is_focal
            fill(row, subject, is_same and (row.status != c.ABSENT or row.link == r.OPENS))
        if row.side > r.BOTH:
            side = rows[reference].side
            row.side = side if row.side == r.SAME or not side else r.BOTH - side
        elif row.side in (r.LEFT, r.RIGHT) and is_claim(row) and not rows[reference].kind & r.GROWTH:
            reference = at
        finding = known.concepts[row.finding]
        home, region = known.places[finding.at].region, known.places[row.place].region
        if home and region and home != region:
            row.place = row.site_first = row.site_last = 0
        place = known.places[row.place or row.setting]
        if not (finding.is_sided and known.places[finding.at].is_sided and place.is_sided):
            row.side = row.side_at = 0
