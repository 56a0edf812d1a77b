"""One status for each finding of a report, from all its mentions.

1. A mention that an addendum has overruled does not count.
2. The body of the report outranks indication and history.
3. Present outranks uncertain, then absent, historical and hypothetical. A firmer hedge outranks a weaker.
"""

import numpy as np

from radsift.core.arrays import Flags, Ints, compiled
from radsift.extraction.patterns import NO_MENTION, BareMentions
from radsift.extraction.reader import Standing
from radsift.text import codes as c
from radsift.text.corpus import Corpus

_FIRMNESS = np.argsort([c.UNLIKELY, c.POSSIBLE, c.DIFFERENTIAL, c.PROBABLE])
_RANKS = np.argsort([c.HYPOTHETICAL, c.HISTORICAL, c.ABSENT, c.UNCERTAIN, c.PRESENT]) * len(_FIRMNESS)
_BODY_RANK = len(_RANKS) * len(_FIRMNESS)


def choose_mentions(
    corpus: Corpus, mentions: BareMentions, standing: Standing, counts_for: Flags, is_opposite: Flags
) -> Ints:
    """Shape (reports, findings, 2): the deciding mention, and one that contradicts it, or NO_MENTION.

    `counts_for[f, g]` says whether a mention of finding f counts for finding g. A finding that `is_opposite`
    has no contradiction. In its place is a claim of its own terms, which outlives a corrected one.
    """
    ranks = _RANKS[mentions.status] + _BODY_RANK * (
        corpus.sentences.section[mentions.sentence] < c.INDICATION
    )
    hedged = np.flatnonzero(mentions.status == c.UNCERTAIN)
    ranks[hedged] += _FIRMNESS[corpus.certainties(mentions.cue[hedged])]
    findings, targets = np.nonzero(counts_for)
    bounds = np.searchsorted(findings, np.arange(len(counts_for) + 1))
    return _choose(mentions, standing, ranks, np.ascontiguousarray(targets), bounds, is_opposite)


@compiled
def _choose(
    mentions: BareMentions,
    standing: Standing,
    ranks: Ints,
    targets: Ints,
    target_bounds: Ints,
    is_opposite: Flags,
) -> Ints:
    findings, bounds = mentions.finding, mentions.bounds
    chosen = np.full((len(bounds) - 1, len(is_opposite), 2), NO_MENTION, np.int32)
    for report in range(len(chosen)):
        for at in range(bounds[report], bounds[report + 1]):
            for place in range(target_bounds[findings[at]], target_bounds[findings[at] + 1]):
                best = chosen[report, targets[place], 0]
                if not standing.is_overruled[at] and (best == NO_MENTION or ranks[at] > ranks[best]):
                    chosen[report, targets[place], 0] = at
        for at in range(bounds[report], bounds[report + 1]):
            best = chosen[report, findings[at], 0]
            if not is_opposite[findings[at]]:
                if best == at:
                    chosen[report, findings[at], 1] = standing.rival[at]
            elif mentions.status[at] in (c.PRESENT, c.UNCERTAIN) and not standing.is_overruled[at]:
                chosen[report, findings[at], 1] = at if findings[best] != findings[at] else NO_MENTION
    return chosen
