"""Which mentions are of one lesion, which an addendum overrules, and which disagree."""

from radsift.core.arrays import Ints, compiled, inlined
from radsift.extraction import records as r
from radsift.extraction.attributes import fill
from radsift.extraction.concepts import Tables
from radsift.extraction.records import Mention, Table
from radsift.text import codes as c

# How many mentions back one is compared, which keeps the time for a report linear.
_MEMORY = 400
# Sizes that differ by less than this share are one size, rounded.
_ROUNDING = 0.06
_MALIGNANT = r.CANCER | r.SPREAD


@compiled
def overrule(rows: Table, bounds: Ints, addenda: Ints, known: Tables) -> None:
    """An addendum overrules the earlier mentions that it can be about. `addenda` numbers each sentence's."""
    for report in range(len(bounds) - 1):
        first, end = bounds[report], bounds[report + 1]
        for at in range(first, end):
            row = rows[at]
            if (
                not addenda[row.sentence]
                or row.status > c.UNCERTAIN
                or not (row.finding or row.kind & (r.THING | r.DIAGNOSIS))
            ):
                continue
            # "There is also a nodule" leaves the earlier ones standing.
            if row.status != c.ABSENT and row.context & (r.ANOTHER | r.ALSO):
                continue
            rivals, rival, is_settled = 0, 0, False
            for other in range(max(first, at - _MEMORY), min(end, at + _MEMORY)):
                each = rows[other]
                if addenda[each.sentence] >= addenda[row.sentence] or not _is_kind(each, row, known):
                    continue
                if row.status == c.ABSENT and not _denies_all(row, each, known):
                    continue
                # To name a lesion again says nothing yet of what it was taken for.
                if is_claim(row) and each.kind & ~row.kind & r.DIAGNOSIS and each.finding != row.finding:
                    continue
                if shares_side(row, each) and _shares_place(row, each, known):
                    each.overruled_by, is_settled = at, is_settled or each.status != c.ABSENT
                elif is_claim(each) and not each.overruled_by:
                    rivals += not rival or each.side != rows[rival].side
                    rival = rival or other
            # "The nodule is in the left lower lobe" corrects the only one that there is.
            is_correction = row.is_definite or row.context & r.CORRECTION
            for other in range(
                rival, at if rivals == 1 and is_correction and is_claim(row) and not is_settled else 0
            ):
                if (
                    _is_kind(rows[other], row, known)
                    and is_claim(rows[other])
                    and not addenda[rows[other].sentence]
                ):
                    rows[other].overruled_by = at
        _overrule_diagnoses(rows, first, end, addenda)


@inlined
def _overrule_diagnoses(rows: Table, first: int, end: int, addenda: Ints) -> None:
    """A diagnosis falls with its lesion, and when an addendum calls that lesion something else."""
    for at in range(first, end):
        row, subject = rows[at], rows[rows[at].subject]
        if not (row.kind & r.DIAGNOSIS and subject.overruled_by) or row.overruled_by or addenda[row.sentence]:
            continue
        later = subject.overruled_by
        if rows[later].status == c.ABSENT:
            row.overruled_by = later
        for other in range(later, min(end, later + _MEMORY)):
            each = rows[other]
            is_rival = each.kind & r.DIAGNOSIS and bool(each.kind & _MALIGNANT) != bool(row.kind & _MALIGNANT)
            if is_rival and is_claim(each) and (each.subject == later or each.subject == rows[later].subject):
                row.overruled_by = other


@inlined
def is_claim(row: Mention) -> bool:
    return row.status in (c.PRESENT, c.UNCERTAIN)


@inlined
def _is_kind(row: Mention, other: Mention, known: Tables) -> bool:
    if row.finding or other.finding:
        return bool(row.finding and other.finding and known.is_a[row.finding, other.finding])
    return bool(known.is_a[row.concept, other.concept])


@inlined
def _denies_all(denial: Mention, row: Mention, known: Tables) -> bool:
    """Not so "no other nodule", nor "no honeycombing" of fibrosis."""
    is_general = known.is_a[denial.finding, denial.concept] or not denial.kind & (r.THING | r.DIAGNOSIS)
    return bool(not denial.is_narrowed and (is_general or known.is_a[row.concept, denial.concept]))


@inlined
def shares_side(row: Mention, other: Mention) -> bool:
    return not (row.side and other.side) or row.side & other.side != 0


@inlined
def _shares_place(row: Mention, other: Mention, known: Tables) -> bool:
    one, two = row.place, other.place
    if row.level and other.level and row.level != other.level:
        return False
    # A disc lies at some level of the spine, though neither is part of the other.
    if known.places[one].is_apart and known.places[two].is_apart:
        return bool(one == two or not (known.places[one].is_rough and known.places[two].is_rough))
    if not (one and two) or known.within[one, two] or known.within[two, one]:
        return True
    # An effusion is the same, whether it is placed in the pleura or at the lung's base.
    finding = row.like if row.term else row.finding
    is_same = finding and finding == (other.like if other.term else other.finding)
    is_spread_out = is_same and known.concepts[finding].at and not known.concepts[finding].is_focal
    return bool(is_spread_out and known.places[one].organ != known.places[two].organ)


@inlined
def _contradicts(denial: Mention, claim: Mention, known: Tables) -> bool:
    """Not so a denial in one part of the place where the finding lies."""
    if (
        denial.status != c.ABSENT
        or denial.finding != claim.finding
        or max(denial.section, claim.section) > c.ADDENDUM
    ):
        return False
    is_narrower = claim.place and denial.place != claim.place and known.within[denial.place, claim.place]
    is_about = shares_side(claim, denial) and _shares_place(claim, denial, known)
    return bool(is_about and not is_narrower and _denies_all(denial, claim, known))


@compiled
def pair_rivals(rows: Table, bounds: Ints, known: Tables) -> None:
    for report in range(len(bounds) - 1):
        first, end = bounds[report], bounds[report + 1]
        for at in range(first, end):
            for other in range(max(first, at - _MEMORY), min(end, at + _MEMORY) if is_claim(rows[at]) else 0):
                if rows[at].finding and _contradicts(rows[other], rows[at], known):
                    rows[at].rival, rows[other].rival = other, at


@compiled
def join_lesions(words: Table, rows: Table, bounds: Ints, known: Tables) -> None:
    """Set each finding's `lesion`. A lesion's first mention gathers what the others add."""
    for report in range(len(bounds) - 1):
        first, end = bounds[report], bounds[report + 1]
        for at in range(first, end):
            row = rows[at]
            if row.overruled_by and is_claim(row) and is_claim(rows[row.overruled_by]):
                fill(rows[row.overruled_by], row, True)
        for at in range(first, end):
            if rows[at].finding and not rows[at].overruled_by:
                _join(words, rows, max(first, at - _MEMORY), at, known)
        for at in range(first, end):
            if rows[at].lesion == at and is_claim(rows[at]):
                _flag_disagreement(rows, max(first, at - _MEMORY), min(end, at + _MEMORY), at, known)


@inlined
def _join(words: Table, rows: Table, floor: int, at: int, known: Tables) -> None:
    row, best, best_score, matches = rows[at], 0, 0, 0
    row.lesion = at
    if row.kind & r.PLURAL and row.kind & r.DIAGNOSIS and row.section != rows[row.subject].section:
        # The impression's "metastases" are not just the lesion that was described last.
        row.is_firm = False
        if words[row.size_at].sentence != row.sentence:
            row.size_at = row.prior_at = 0
        if words[row.side_at].sentence != row.sentence:
            row.side = row.side_at = 0
    for other in range(floor, at):
        score = _likeness(words, rows, other, at, known) if rows[other].lesion == other else 0
        matches += score > 0
        best, best_score = (other, score) if score > best_score else (best, best_score)
    if not best:
        return
    lesion = rows[best]
    is_summary = matches > 1 and (row.side == r.BOTH or not row.side) and not (row.size_at or row.is_firm)
    if is_summary and row.finding != lesion.finding and known.is_a[row.finding, lesion.finding]:
        # Which of several lesions are the "cysts" is not said, so those keep a row of their own.
        row.guess_about = best
        _sum_up(words, rows, floor, at, known)
        return
    if _is_guess(row, lesion, known):
        row.guess_about, lesion.last_section = best, row.section
        fill(lesion, row, True)
        fill(row, lesion, True)
        return
    if _is_guess(lesion, row, known):
        lesion.guess_about, row.last_section = at, row.section
        fill(row, lesion, True)
        return
    row.lesion = best
    lesion.last_section = row.section
    if is_summary:
        _sum_up(words, rows, floor, at, known)
        return
    if (
        row.section == lesion.section == c.ADDENDUM
        and words[row.size_at].sentence == row.sentence
        and row.size_at
    ):
        # An addendum's own size replaces the one that it took over from the report.
        lesion.size_at *= words[lesion.size_at].sentence >= lesion.sentence
    is_opposed = (
        row.size_at
        and lesion.size_at
        and row.is_size_firm
        and lesion.is_size_firm
        and not is_same_size(words, row, lesion)
    )
    lesion.is_doubtful |= row.is_doubtful or bool(is_opposed)
    if (
        row.size_at
        and row.is_size_firm
        and not lesion.size_at
        and words[row.size_at].sentence == row.sentence
    ):
        # The sentence that is quoted is the one with the size.
        lesion.first, lesion.end, lesion.sentence = row.first, row.end, row.sentence
        lesion.side_at = row.side_at if row.side == lesion.side else lesion.side_at
    if _is_item(row, lesion, known):
        lesion.place, lesion.site_first, lesion.site_last = row.place, row.site_first, row.site_last
    fill(lesion, row, True)
    if (
        row.side == r.BOTH
        and lesion.side != r.BOTH
        and matches == 1
        and row.words_first <= row.side_at < row.words_end
    ):
        lesion.is_doubtful |= row.section != lesion.section
        lesion.side, lesion.side_at, lesion.site_first, lesion.site_last = (
            row.side,
            row.side_at,
            row.site_first,
            row.site_last,
        )
    if row.status == c.PRESENT and lesion.status == c.UNCERTAIN:
        lesion.status, lesion.cue = row.status, row.cue
    if known.is_a[row.finding, lesion.finding]:
        lesion.finding = row.finding


@inlined
def _sum_up(words: Table, rows: Table, floor: int, at: int, known: Tables) -> None:
    """ "Stable bilateral nodules" sums up all that were described."""
    for other in range(floor, at):
        each = rows[other]
        if each.lesion == other and _likeness(words, rows, other, at, known):
            each.change_at, each.last_section = each.change_at or rows[at].change_at, rows[at].section


@inlined
def _is_item(row: Mention, heading: Mention, known: Tables) -> bool:
    """The first line under "Lung nodules:" takes the heading's place."""
    is_bare = heading.kind & r.PLURAL and not (heading.size_at or heading.side)
    is_next = row.size_at and not row.kind and row.clause == heading.clause + 1
    return bool(is_bare and is_next and known.places[heading.place].organ == heading.place)


@inlined
def _is_guess(row: Mention, other: Mention, known: Tables) -> bool:
    """A liver lesion that may be a cyst is surely a lesion, so each keeps a row and a status of its own."""
    is_finer = row.finding != other.finding and known.is_a[row.finding, other.finding]
    return bool(is_finer and row.status == c.UNCERTAIN and other.status == c.PRESENT)


@inlined
def is_same_size(words: Table, row: Mention, other: Mention) -> bool:
    one, two = words[row.size_at], words[other.size_at]
    slack = _ROUNDING * one.longest
    # An impression may quote a nodule's mean diameter, or a node's short axis.
    return bool(
        two.shortest - slack <= one.longest <= two.longest + slack
        or one.shortest <= two.longest <= one.longest
    )


@inlined
def _likeness(words: Table, rows: Table, earlier: int, at: int, known: Tables) -> int:
    """How well a mention fits an earlier lesion. 0 if it cannot be the same."""
    lesion, row = rows[earlier], rows[at]
    if not (known.is_a[row.finding, lesion.finding] or known.is_a[lesion.finding, row.finding]):
        return 0
    if is_claim(row) != is_claim(lesion) or (
        not is_claim(row)
        and (row.status != lesion.status or row.side != lesion.side or row.finding != lesion.finding)
    ):
        return 0
    if row.subject == lesion.subject and (row.is_firm or row.clause == lesion.clause):
        return int(64 + (row.finding == lesion.finding))
    if row.clause == lesion.clause or not (shares_side(row, lesion) and _shares_place(row, lesion, known)):
        return 0
    if _is_item(row, lesion, known):
        return 32
    is_restated = row.section != lesion.section or row.is_definite
    if row.context & r.ANOTHER and not is_restated:
        return 0
    is_sized = row.size_at != 0 and lesion.size_at != 0
    has_same_size = is_sized and is_same_size(words, row, lesion)
    is_same_site = row.side == lesion.side and row.place == lesion.place
    if known.concepts[row.finding].is_focal:
        # Two sizes are two lesions, unless the impression gives the one lesion there another size.
        is_only = row.section != lesion.section and is_same_site and lesion.last_section != row.section
        if (is_sized and not (has_same_size or is_only)) or (
            is_sized and not is_restated and not is_same_site
        ):
            return 0
        if (
            not is_restated
            and (row.size_at or lesion.size_at)
            and not (has_same_size and row.sentence != lesion.sentence)
        ):
            return int(not row.size_at and not row.site_first and not row.side)
    is_twin = row.finding == lesion.finding and row.status == lesion.status
    return int(
        1 + is_twin + 8 * has_same_size + 4 * (row.side == lesion.side) + 2 * (row.place == lesion.place)
    )


@inlined
def _flag_disagreement(rows: Table, first: int, end: int, at: int, known: Tables) -> None:
    """A finding that is also denied, or that has one side in the findings and the other in the impression."""
    row = rows[at]
    for other in range(first, end):
        each = rows[other]
        if each.lesion != other or each.finding != row.finding or each.section > c.ADDENDUM:
            continue
        if each.status == c.ABSENT:
            is_denied = _contradicts(each, row, known) and not each.change_at
            # "Query gallstones" opens a report with no headings, which goes on to answer it.
            is_opening = row.sentence == rows[first].sentence < each.sentence and not (
                row.size_at or row.side
            )
            if (
                is_denied
                and is_opening
                and row.status == c.UNCERTAIN
                and row.section == each.section
                and not row.last_section
            ):
                row.status = c.HYPOTHETICAL
                return
            row.is_doubtful |= is_denied
        elif is_claim(each) and row.section == c.IMPRESSION and each.section < c.IMPRESSION:
            is_opposite = row.side in (r.LEFT, r.RIGHT) and each.side == r.BOTH - row.side
            if is_opposite and each.last_section != c.IMPRESSION:
                row.is_doubtful = each.is_doubtful = True
