"""How firmly a report asserts each of the stager's terms."""

import numpy as np

from radsift.core.arrays import Ints
from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.spots import Spots, covered
from radsift.text import codes as c
from radsift.text.corpus import Corpus

# By status: present, absent, uncertain, historical, hypothetical.
_CERTAINTY = np.array([v.CERTAIN, v.DENIED, v.PROBABLE, v.DENIED, v.REMOTE])
# "No cavity in the mass" leaves the mass standing, but "no metastasis in the nodes" clears the nodes.
_LANDMARKS = v.LESION | v.CANCER | v.SIZE | v.TEXTURE


def find_certainty(corpus: Corpus, spots: Spots, phrase: Ints) -> Ints:
    """The least that a term's status, its cue and the hedges of its phrase allow."""
    status, cues = corpus.assertions
    deciding = np.where(status[spots.first] != c.PRESENT, spots.first, spots.end - 1)
    own, cue = status[deciding], cues[deciding]
    is_cleared = (corpus.marks.role[cue] & c.STATUS_MASK == c.ABSENT) & (corpus.marks.role[cue] >= c.FORWARD)
    is_cleared |= corpus.marks.role[cue] == c.DENYING
    own = np.where((own == c.PRESENT) & is_cleared & (spots.kind & _LANDMARKS == 0), c.ABSENT, own)
    # A term that holds its own cue, such as "non-solid" or "not significant", means what it says.
    own = np.where((cue >= spots.first) & (cue < spots.end) | (spots.value == "look"), c.PRESENT, own)

    is_hedge = spots.kind & v.HEDGE != 0
    by_token = np.full(len(status), v.CERTAIN)
    for level in (v.PROBABLE, v.POSSIBLE, v.REMOTE, v.UNLIKELY):
        by_token[covered(spots.take(spots.hedge == level), len(status))] = level
    by_phrase = np.full(phrase.max(initial=0) + 1, v.CERTAIN)
    np.minimum.at(by_phrase, phrase[is_hedge], spots.hedge[is_hedge])
    certainty = np.minimum(_CERTAINTY[own], np.minimum(by_token[cue], by_phrase[phrase]))

    is_open, has_site = np.zeros((2, len(corpus.sentences.first) + 1), dtype=bool)
    is_open[spots.sentence[spots.kind & v.OPEN != 0]] = True
    has_site[spots.sentence[spots.kind & v.SITES != 0]] = True
    has_site[corpus.sentences.bounds] = True
    is_open[:-1] |= (is_open & ~has_site)[1:]
    return np.where((certainty == v.POSSIBLE) & is_open[spots.sentence], v.REMOTE, certainty)
