"""Which test a report is of, and which parts of the body it covers."""

from functools import cache

import numpy as np

from radsift.core.arrays import Flags, Ints
from radsift.core.runs import run_numbers, totals_before
from radsift.extraction import intervals as w
from radsift.extraction import records as r
from radsift.extraction.concepts import catalogue
from radsift.extraction.reader import Reader
from radsift.extraction.records import Table
from radsift.text import codes as c
from radsift.text.corpus import Corpus

# A place belongs to the first of these that it is part of. A set of them is a number, with a bit for each.
_REGIONS = ("breast", "spine", "limb", "head", "neck", "chest", "abdomen", "pelvis")
_TITLE_LINES = 3
# A report with no title covers the regions that have this share of the most named one's places.
_LEAST_SHARE = 1 / 3
_NOT_THIS_STUDY = w.ADVICE | w.ADVICE_BEFORE | w.OFFER | w.OFFER_BEFORE


@cache
def place_regions() -> Ints:
    """The bit of each place's region, or 0."""
    parts = [catalogue().parts_of(name) for name in _REGIONS]
    return np.select(parts, [1 << bit for bit in range(len(_REGIONS))])


def read_titles(corpus: Corpus, terms: Table) -> tuple[Ints, Ints, Ints]:
    """For each report: a bit for each test in its title, the regions that those imply, and the sentence."""
    before, terms, is_title = terms[:-2], terms[1:-1], _titles(corpus)
    is_title[terms["sentence"][terms["kind"] & _NOT_THIS_STUDY != 0]] = False
    is_earlier = (before["kind"] & w.EARLIER != 0) & (before["sentence"] == terms["sentence"])
    is_test = (terms["test"] > 0) & (terms["kind"] & w.UNNAMED == 0) & ~is_earlier
    named = terms[is_test & is_title[terms["sentence"]]]
    # A later sentence of the technique may name other things: "Ultrasound was used for access".
    titles = np.full(len(corpus), -1)
    titles[named["report"][::-1]] = named["sentence"][::-1]
    named = named[named["sentence"] == titles[named["report"]]]
    tests, regions = np.zeros((2, len(corpus)), np.int64)
    np.bitwise_or.at(tests, named["report"], 1 << named["test"])
    np.bitwise_or.at(regions, named["report"], place_regions()[named["covers"]])
    return tests, regions, titles


def read_studies(corpus: Corpus, reader: Reader) -> tuple[Ints, Ints]:
    """For each report, its tests and its regions. Either is 0 where the report does not say.

    The title or the technique decides. Failing that, the words of the findings do.
    """
    terms, sentences = w.follow_up_wording().find(corpus)[0], corpus.sentences
    tests, regions, titles = read_titles(corpus, terms)
    words = reader.read(corpus).words
    places = words[words["kind"] & r.PLACE != 0]
    owners, bits = corpus.sentence_reports()[places["sentence"]], place_regions()[places["value"]]
    np.bitwise_or.at(regions, owners, bits * (places["sentence"] == titles[owners]))

    is_body = sentences.section < c.INDICATION
    signs = terms[terms["sign"] > 0]
    signs = signs[is_body[signs["sentence"]]]
    votes = np.zeros((len(corpus), len(w.TESTS)), np.int64)
    np.add.at(votes, (signs["report"], signs["sign"]), 1)
    counts, bit = np.zeros((len(corpus), len(_REGIONS)), np.int64), 1 << np.arange(len(_REGIONS))
    np.add.at(counts, owners, (bits * is_body[places["sentence"]])[:, None] == bit)
    covered = ((counts > 0) & (counts >= _LEAST_SHARE * counts.max(axis=1, keepdims=True))) @ bit
    return np.where(tests, tests, (1 << votes.argmax(axis=1)) & ~1), np.where(regions, regions, covered)


def _titles(corpus: Corpus) -> Flags:
    """The sentences of the technique, and a report's first lines that stand under no heading."""
    first, end, section, bounds = corpus.sentences
    reports = run_numbers(bounds)
    place = np.arange(len(first)) - bounds[reports]
    gap_start = np.where(place > 0, np.roll(end, 1), corpus.tokens.bounds[reports])
    headings = np.diff(totals_before(corpus.marks.heading > 0, np.stack([gap_start, first])), axis=0)[0]
    is_headed = np.cumsum(headings) > totals_before(headings, bounds)[reports]
    is_opening = (place < _TITLE_LINES) & (~is_headed | ((section == c.FINDINGS) & (place == 0)))
    return np.asarray((section == c.TECHNIQUE) | is_opening)
