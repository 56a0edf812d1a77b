"""The size and change that a report gives a finding under other words than its name.

"A 9 mm echogenic focus in the left kidney" measures the stone that only the impression names.
"""

from radsift.core.arrays import Ints, compiled, inlined
from radsift.extraction import records as r
from radsift.extraction.concepts import Looks, Tables
from radsift.extraction.lesions import is_claim, is_same_size, shares_side
from radsift.extraction.phrases import is_vague
from radsift.extraction.records import Mention, Table
from radsift.text import codes as c
from radsift.text.sections import Sentences

# How many mentions away a description may stand, which keeps the time for a report linear.
_MEMORY = 200
# In mentions: the details that one sentence gives of a lesion.
_DETAILS = 12
# In sentences: how soon an example follows the finding that it measures.
_EXAMPLES = 2
# Most languages' tables mark no plurals, but metastases are mostly several.
_SEVERAL = r.PLURAL | r.SPREAD


@compiled
def gather_strays(words: Table, clauses: Table, rows: Table, known: Tables, looks: Looks) -> None:
    """Before lesions are joined: give each finding what its sentence left with a detail of it."""
    for at in range(1, len(rows)):
        row = rows[at]
        if not (row.finding and is_claim(row)):
            continue
        if row.link == r.EXPLAINS_IT and row.is_firm:
            _follow_lesion(rows, row, known)
        if row.size_at and not _can_measure(words, row, row, known, looks):
            row.size_at = row.prior_at = 0
        elif not (row.size_at and row.prior_at and row.change_at):
            _take_strays(words, clauses, rows, at, known)


@inlined
def _follow_lesion(rows: Table, row: Mention, known: Tables) -> None:
    """In "a mass that shifts the midline by 7 mm, probably a glioma", the tumour is the mass."""
    subject = rows[row.subject]
    if not known.concepts[row.finding].is_focal:
        return
    if subject.kind & r.THING and not (subject.kind & r.LESION or known.concepts[subject.concept].is_focal):
        for each in rows[max(row.subject - _DETAILS, 1) : row.subject]:
            if each.sentence == subject.sentence and each.kind & r.GROWTH and is_claim(each):
                if row.size_at == subject.size_at:
                    row.size_at, row.prior_at, row.change_at = each.size_at, each.prior_at, each.change_at
                if row.side_at == subject.side_at:
                    row.side, row.side_at = each.side, each.side_at
                return
    elif not row.size_at and subject.is_size_firm:
        row.size_at, row.prior_at = subject.size_at, row.prior_at or subject.prior_at


@inlined
def _take_strays(words: Table, clauses: Table, rows: Table, at: int, known: Tables) -> None:
    """ "A nodule, with calcifications, 13 mm" does not measure the calcifications."""
    row = rows[at]
    is_focal = known.concepts[row.finding].is_focal or row.kind & r.LESION != 0
    is_open = is_focal and not row.size_at
    for each in rows[at + 1 : at + _DETAILS]:
        clause = clauses[each.clause]
        if each.sentence != row.sentence:
            return
        is_own = each.clause == row.clause
        if each.status == c.ABSENT or (is_own and each.first != row.first):
            continue
        is_rival = known.concepts[each.concept].is_focal or (each.kind & r.LESION and each.site_first)
        if each.finding if is_own else is_rival and each.kind & r.THING:
            return
        is_detail = is_own or not (each.finding or (clause.noun and clause.own & r.PLACE))
        is_inside = clause.is_aside or clause.kinds & r.INSIDE
        is_detail |= bool(is_focal and is_inside and not clause.own and words[each.size_at].role == r.CURRENT)
        is_detail |= is_vague(words[clause.noun]) and clause.opener == r.SPLIT
        # What stands before the next noun, between commas, is still about this one.
        reach = len(words) if is_detail else clause.noun * (clause.opener == r.COMMA)
        reach *= is_detail or not clause.kinds & r.HEAD_LAST
        is_larger = words[each.size_at].longest > words[row.size_at].longest
        if is_open and is_larger and each.is_size_firm and _is_stray(words, each.size_at, reach):
            row.prior_at, is_open = row.prior_at * (not row.size_at), row.kind & _SEVERAL != 0
            row.size_at, each.size_at = each.size_at, each.size_at * (not each.finding)
        if is_focal and not row.prior_at and _is_stray(words, each.prior_at, reach):
            row.prior_at, each.prior_at = each.prior_at, each.prior_at * (not each.finding)
        # "Bronchiectasis with mucus plugging, unchanged" says that both are.
        is_shared = clause.opener == r.WITH and words[each.change_at].value == r.STABLE
        if not row.change_at and _is_stray(words, each.change_at, len(words) if is_shared else reach):
            row.change_at = each.change_at
        if not (is_detail or clause.opener in (r.WITH, r.SPLIT) or clause.link):
            return


@inlined
def _is_stray(words: Table, at: int, end: int) -> bool:
    """Whether a word stands before `end`, in a phrase that names no thing and no place."""
    if not 0 < at < end:
        return False
    kinds = 0
    for word in words[max(at - _DETAILS, 1) : at + _DETAILS]:
        kinds |= word.kind * (word.phrase == words[at].phrase)
    return not kinds & (r.THING | r.DIAGNOSIS | r.PLACE)


@inlined
def _can_measure(words: Table, row: Mention, other: Mention, known: Tables, looks: Looks) -> bool:
    """No enlarged liver is 12 mm long, and the spleen's length is not the liver's."""
    least, most = looks.sizes[row.finding, 0], looks.sizes[row.finding, 1]
    home, organ = known.concepts[row.finding].at, known.places[other.place].organ
    is_organ = known.places[organ].region != 0 and known.places[organ].region != organ
    is_elsewhere = least > 0 and is_organ and known.places[home].region != 0 and home != organ
    return bool(least <= words[other.size_at].longest <= most and not is_elsewhere)


@compiled
def take_descriptions(words: Table, rows: Table, bounds: Ints, known: Tables, looks: Looks) -> None:
    """After lesions are joined: give each what the description of it has."""
    for report in range(len(bounds) - 1):
        first, end = bounds[report], bounds[report + 1]
        for at in range(first, end):
            row = rows[at]
            if row.lesion != at or not is_claim(row) or (row.prior_at and row.size_at):
                continue
            # "Nodal metastasis" is two findings, and the nodes were measured under the other.
            if rows[at - 1].first == row.first and rows[at - 1].lesion not in (0, at - 1):
                if rows[at - 1].concept == row.concept and rows[at - 1].finding != row.finding:
                    _take(row, rows[rows[at - 1].lesion], True)
            elif looks.is_described[row.finding]:
                _find_description(
                    words, rows, max(first, at - _MEMORY), min(end, at + _MEMORY), at, known, looks
                )


@compiled
def settle_changes(
    words: Table, clauses: Table, rows: Table, bounds: Ints, sentences: Sentences, hints: Ints, looks: Looks
) -> None:
    """ "The heart size is increased" is no change. An impression of just "no change" is about everything."""
    for report in range(len(bounds) - 1):
        own, has_changed, verdict = rows[bounds[report] : bounds[report + 1]], False, 0
        for row in own:
            word = words[row.change_at]
            if word.kind & r.STATE and looks.is_enlarged[row.finding]:
                found = 0
                for token in range(sentences.first[word.sentence], sentences.end[word.sentence]):
                    found |= hints[token]
                row.change_at *= found & c.EARLIER != 0 or word.status == c.ABSENT
            has_changed |= words[row.change_at].value not in (r.NO_CHANGE, r.STABLE) or row.prior_at != 0
        for at in range(own[0].clause if len(own) and not has_changed else len(clauses), len(clauses) - 1):
            clause = clauses[at]
            if clause.sentence >= sentences.bounds[report + 1]:
                break
            word = words[clause.first]
            is_alone = word.first == sentences.first[clause.sentence] and clause.end == clause.first + 1
            is_alone &= not word.gap & r.UNKNOWN_NEXT and clauses[at + 1].sentence != clause.sentence
            if is_alone and word.kind & r.CHANGE and word.value == r.STABLE and not clause.link:
                verdict = clause.first if sentences.section[clause.sentence] == c.IMPRESSION else verdict
        for row in own if verdict else own[:0]:
            row.change_at = row.change_at or verdict * is_claim(row)


@inlined
def _has_size(row: Mention) -> bool:
    return bool(row.size_at and row.is_size_firm)


@inlined
def _take(row: Mention, other: Mention, with_sizes: bool) -> None:
    if with_sizes and _has_size(other):
        row.size_at, row.is_size_firm = row.size_at if _has_size(row) else other.size_at, True
        row.prior_at = row.prior_at or other.prior_at
    row.change_at = row.change_at or other.change_at


@inlined
def _find_description(
    words: Table, rows: Table, first: int, end: int, at: int, known: Tables, looks: Looks
) -> None:
    """Of several that fit, a plural takes the largest, and a singular none."""
    row, best, is_open = rows[at], 0, False
    for other in range(first, end):
        each = rows[other]
        if not (
            (_has_size(each) or each.change_at)
            and _fits(words, rows, at, other, known, looks)
            and not _is_taken(words, rows, first, end, at, other, known, looks)
        ):
            continue
        if other == row.subject and row.is_firm and not row.kind & r.PLURAL:
            best, is_open = other, False
            break
        size, largest = words[each.size_at].longest * _has_size(each), words[rows[best].size_at].longest
        # An organ, or a group of nodes, may be measured in several places.
        is_several = row.kind & _SEVERAL or row.count == r.MANY or not each.kind & r.LESION
        if best and size and largest:
            is_open |= size != largest and not is_several
        elif best and not (size or largest):
            is_open |= words[each.change_at].value != words[rows[best].change_at].value
        best = other if not best or size > largest else best
    if best and not is_open:
        _take(row, rows[best], looks.seen_as[row.finding, rows[best].concept])
        is_sided = known.concepts[row.finding].is_sided and known.places[rows[best].place].is_sided
        if is_sided and not (row.side or row.kind & r.PLURAL) and rows[best].kind & r.LESION:
            row.side, row.side_at = rows[best].side, rows[best].side_at


@inlined
def _fits(words: Table, rows: Table, at: int, other: int, known: Tables, looks: Looks) -> bool:
    """Whether the mention `other` can be a description of the lesion `at`."""
    row, each = rows[at], rows[other]
    if not looks.follows[row.finding, each.concept] or each.lesion == at or each.overruled_by:
        return False
    is_advice = each.context & r.ADVICE and not _has_size(each)
    if not (is_claim(each) and shares_side(row, each)) or each.context & r.NORMAL or is_advice:
        return False
    if _has_size(row) and not (_has_size(each) and is_same_size(words, row, each)):
        return False
    if _has_size(each) and not _can_measure(words, row, each, known, looks):
        return False
    if other == row.subject and row.is_firm:
        return True
    named = rows[each.lesion].finding
    is_summed_up = max(row.section, row.last_section) == c.IMPRESSION and each.section < c.IMPRESSION
    if not each.concept:
        # The measure of an organ: "the spleen is 16 cm long".
        is_whole = words[each.words_first].gap & r.PREPOSITION == 0 and not each.context & r.INSIDE
        return bool(is_whole and each.place and not each.link and _is_there(row, each, False, known))
    if named and not (known.is_a[row.finding, named] or looks.follows[row.finding, named]):
        return False
    is_example = 0 <= each.sentence - row.sentence <= _EXAMPLES and other > at
    is_example = (
        is_example and not each.context & r.ANOTHER and (row.kind & _SEVERAL or not each.kind & r.LESION)
    )
    is_loose = known.is_a[each.concept, looks.fluid]
    is_before = not named and other < at and row.sentence - each.sentence <= _EXAMPLES
    is_before = is_before and not each.kind & r.LESION
    return bool((is_summed_up or is_example or is_before) and _is_there(row, each, is_loose, known))


@inlined
def _is_there(row: Mention, other: Mention, is_loose: bool, known: Tables) -> bool:
    """Blood and pus keep to no organ, so for a collection the region is enough."""
    home, one, two = known.concepts[row.finding].at, row.place or row.setting, other.place or other.setting
    one = home if home and (not one or known.within[home, one]) else one
    if row.level and other.level and row.level != other.level:
        return False
    if not (one and two):
        return bool(not other.kind & r.LESION and (other.concept or one) and (is_loose or not one))
    # The aorta's width is not that of an aneurysm of some other artery.
    if (
        one != two
        and known.places[one].organ == one
        and not (known.places[one].region or other.kind & r.LESION or is_loose)
    ):
        return False
    is_wide = known.places[two].region == two
    if known.within[two, one] or (known.within[one, two] and (is_loose or not is_wide)):
        return True
    is_near = known.places[one].region == known.places[two].region or not known.places[one].region
    is_apart = known.places[one].organ != known.places[two].organ
    return bool(is_loose and is_near and is_apart and not other.kind & r.LESION)


@inlined
def _is_taken(
    words: Table, rows: Table, first: int, end: int, at: int, other: int, known: Tables, looks: Looks
) -> bool:
    """Whether the report puts a description down to something else, or another finding fits it as well."""
    row = rows[at]
    if other == row.subject and row.is_firm:
        return False
    for rival in range(first, end):
        each = rows[rival]
        is_same = each.lesion == at or (each.finding and known.is_a[row.finding, each.finding])
        if is_same or not is_claim(each) or (each.subject == row.subject and rival != other):
            continue
        is_told = each.clause == rows[other].clause or (each.subject == other and each.is_firm)
        if is_told and each.kind & r.DIAGNOSIS and each.finding and each.finding != rows[other].finding:
            return True
        is_unsized = each.lesion == rival and not _has_size(each) and _has_size(rows[other])
        is_focal = is_unsized and known.concepts[each.finding].is_focal and each.finding != row.finding
        if (
            is_focal
            and known.concepts[row.finding].is_focal
            and _fits(words, rows, rival, other, known, looks)
        ):
            return True
    return False
