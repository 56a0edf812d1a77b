"""A report's follow-ups: its recommendations, each with the finding that it is for, and each only once."""

from functools import cache

import numpy as np

from radsift.core.arrays import Flags, Ints, compiled, inlined
from radsift.extraction import records as r
from radsift.extraction.concepts import Tables
from radsift.extraction.intervals import IMAGING, TESTS, follow_up_wording
from radsift.extraction.reader import Reader
from radsift.extraction.recommendations import Recommendation, read_recommendations, take_interval
from radsift.extraction.records import Mention, Table
from radsift.extraction.studies import place_regions, read_titles
from radsift.text import codes as c
from radsift.text.corpus import Corpus

# How far back a finding may stand, in sentences, and how many rows back one is compared.
_SENTENCES_BACK, _MEMORY = 2, 200
# For a set of tests, the one that it holds, or IMAGING.
_ONLY_TEST = np.full(1 << len(TESTS), IMAGING)
_ONLY_TEST[1 << np.arange(1, len(TESTS))] = range(1, len(TESTS))


@cache
def finding_reader() -> Reader:
    return Reader()


def read_follow_ups(corpus: Corpus) -> Table:
    """In order, as rows of `Recommendation`."""
    terms, bounds = follow_up_wording().find(corpus)
    rows = read_recommendations(corpus, terms, bounds)
    if len(repeats := np.flatnonzero(rows["is_same"])):
        own = _ONLY_TEST[read_titles(corpus, terms)[0][rows["report"][repeats]]]
        rows["test"][repeats], rows["is_unnamed"][repeats] = own, own == IMAGING
    if len(reports := np.unique(rows["report"][~rows["is_denied"]])):
        # Few reports recommend anything, and only those are read for findings.
        reader, owners = finding_reader(), np.searchsorted(reports, rows["report"]).clip(max=len(reports) - 1)
        mentions = reader.read(part := corpus.take(reports))
        moved = corpus.sentences.bounds[reports] - part.sentences.bounds[:-1]
        places = mentions.words[mentions.words["kind"] & r.PLACE != 0]
        known = reader.catalogue.tables
        _link(rows, owners, moved, mentions.rows, mentions.bounds, places, place_regions(), known)
    return rows[_merge(rows, corpus.sentences.section)]


@compiled
def _link(
    rows: Table, owners: Ints, moved: Ints, mentions: Table, bounds: Ints, places: Table,
    regions: Ints, known: Tables,
) -> None:  # fmt: skip
    """Set each row's finding and region. `moved` is how far each report's sentences were renumbered."""
    firsts, sentences = (
        np.array([word.first for word in places]),
        np.array([each.sentence for each in mentions]),
    )
    for at, row in enumerate(rows):
        if row.is_denied:
            continue
        place, start = row.covers, np.searchsorted(firsts, row.part_first)
        for word in places[start : start + _MEMORY]:
            if word.first >= row.part_end:
                break
            if regions[word.value] and not row.covers:
                place, row.regions = place or word.value, row.regions | regions[word.value]
        row.regions |= regions[row.covers]
        first, end = bounds[owners[at]], bounds[owners[at] + 1]
        best, best_score, sentence = 0, 0.0, row.sentence - moved[owners[at]]
        end = first + np.searchsorted(sentences[first:end], sentence, side="right")
        for other in range(max(first, end - _MEMORY), end):
            score = _fit(mentions[other], row, sentence, place, regions, known)
            best, best_score = (other, score) if score > best_score else (best, best_score)
        if best and not (row.is_routine and mentions[best].sentence != sentence):
            found = mentions[best]
            row.finding, row.finding_first, row.finding_end = found.finding, found.first, found.end
            row.regions = row.regions or regions[found.place or known.concepts[found.finding].at]


@inlined
def _fit(
    found: Mention, row: Recommendation, sentence: int, place: int, regions: Ints, known: Tables
) -> float:
    """The nearest finding before it is likeliest, unless the test is of another part of the body."""
    if not found.finding or found.overruled_by or found.section >= c.INDICATION:
        return 0.0
    back, own = sentence - found.sentence, found.place or known.concepts[found.finding].at
    is_claim = found.status in (c.PRESENT, c.UNCERTAIN)
    if back < 0 or not (is_claim or (not back and found.status == c.HYPOTHETICAL)):
        return 0.0
    if row.regions and regions[own] and not row.regions & regions[own]:
        return 0.0
    is_same_organ = place > 0 and own > 0 and known.places[place].organ == known.places[own].organ
    if not is_claim:
        return 1.0
    if not back:
        is_own = row.part_first <= found.first < row.part_end
        return 20 + is_own + 2 * is_same_organ + (found.status == c.PRESENT) - found.first / 1e9
    is_near = back <= _SENTENCES_BACK
    is_focal = known.concepts[found.finding].is_focal
    # In a sentence the first finding is its subject, and any others explain it.
    rank: int = 2 + 8 * is_same_organ + 4 * is_near + is_focal * (not is_near)
    return float(rank + 1 / (1 + back) - found.first / 1e9)


@compiled
def _merge(rows: Table, sections: Ints) -> Flags:
    """Which rows stay. The impression repeats the findings' advice, and an addendum may change it."""
    is_kept = np.array([not row.is_denied for row in rows])
    for at, row in enumerate(rows):
        for other in range(at - 1, max(at - _MEMORY, -1), -1):
            earlier = rows[other]
            if earlier.report != row.report:
                break
            if not is_kept[other] or not _may_be_same(earlier, row):
                continue
            if sections[row.sentence] == c.ADDENDUM != sections[earlier.sentence]:
                is_kept[other] = earlier.is_routine and row.is_denied and not row.is_routine
                row.is_unsure, earlier.is_unsure = True, True
                _fill(row, earlier)
            elif row.is_denied:
                earlier.is_unsure |= row.test == earlier.test != IMAGING
            elif _is_repeat(earlier, row):
                # The row that stays is the one whose sentence says more.
                says_more = (earlier.is_unnamed, not earlier.months_max) > (
                    row.is_unnamed,
                    not row.months_max,
                )
                kept, dropped = (at, other) if says_more else (other, at)
                _fill(rows[kept], rows[dropped])
                rows[kept].is_conditional &= rows[dropped].is_conditional or rows[dropped].is_unnamed
                is_kept[dropped] = False
                break
    return is_kept


@inlined
def _may_be_same(earlier: Recommendation, row: Recommendation) -> bool:
    if earlier.regions and row.regions and not earlier.regions & row.regions:
        return False
    return earlier.test == row.test or earlier.is_unnamed or row.is_unnamed


@inlined
def _is_repeat(earlier: Recommendation, row: Recommendation) -> bool:
    is_listed = earlier.sentence == row.sentence and earlier.is_unnamed == row.is_unnamed
    if (earlier.months_max and row.months_max) or is_listed:
        return earlier.months_max == row.months_max
    if earlier.is_unnamed != row.is_unnamed:
        unnamed, named = (earlier, row) if earlier.is_unnamed else (row, earlier)
        is_other = unnamed.finding and named.finding and unnamed.finding != named.finding
        return not (is_other or (unnamed.months_max and row.sentence > earlier.sentence + 1))
    return earlier.is_routine == row.is_routine or not (earlier.months_max or row.months_max)


@inlined
def _fill(row: Recommendation, other: Recommendation) -> None:
    if not row.months_max:
        take_interval(row, other)
    if not row.finding:
        row.finding, row.finding_first, row.finding_end = (
            other.finding,
            other.finding_first,
            other.finding_end,
        )
    row.regions = row.regions or other.regions
