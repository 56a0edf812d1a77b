"""Matching a target's classes to known findings, by name or by agreement with the labels.

A match has prior log odds: high for a name, and low otherwise, as one of many findings could agree by chance.
The labels add the log Bayes factor of "the class is this finding, with a few slips" over "it is unrelated".
The best match stands if its odds are over even. So a name is enough, until the labels speak against it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, logit

from radsift.core.arrays import Flags, Floats, Ints
from radsift.core.health import denial_of_health
from radsift.core.labels import healthy_class, label_key
from radsift.core.task import NO_LABEL, Target
from radsift.methods.base import Examples
from radsift.methods.evidence import finding_reader as f
from radsift.methods.evidence.known_findings import VOCABULARY, Known, Library
from radsift.text.corpus import make_analyser

NOT_MENTIONED = len(f.STATES)
# By state, how often a labeller takes such a mention for the class: of a finding, of any finding at all,
# and for the three classes of a target whose labels are statuses.
_AFFIRMED, _ABNORMAL, _CERTAIN, _HEDGED, _DENIED = np.array(
    [
        [0.98, 0.7, 0.7, 0.3, 0.1, 0.02, 0, 0, 0],
        [0.98, 0.9, 0.9, 0.6, 0.3, 0.6, 0, 0, 0],
        [0.98, 0.3, 0, 0, 0, 0, 0, 0, 0],
        [0, 0.7, 0.95, 0.95, 0.7, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 0, 0, 0.95, 0],
    ]
)
_STATUS_READINGS = {"1": _CERTAIN, "present": _CERTAIN, "positive": _CERTAIN, "-1": _HEDGED}
_STATUS_READINGS |= {"uncertain": _HEDGED, "0": _DENIED, "absent": _DENIED, "negative": _DENIED}
_HEDGES = range(f.PROBABLE, f.LOOKED_FOR)
_HEDGES_WORTH = 4
_SAME_NAME, _SAME_PHRASE, _PART_OF_NAME, _UNNAMED = 6.0, 3.0, -1.0, -7.0
# Beta priors, as (members, others): of reports with the finding, of those without, and of all if unrelated.
_WITH, _WITHOUT, _UNRELATED = (9, 1), (1, 30), (1, 2)
_LEANING = 1.5
# A class of many must often lack the other classes' findings too, which one finding cannot tell.
_LEAST_AGREEMENT, _LEAST_AMONG_MANY = 0.6, 0.75
_HEALTH_NAMES = {
    "normal",
    "abnormal",
    "abnormality",
    "finding",
    "any_finding",
    "pathological",
    "異常",
    "正常",
}


class Start(NamedTuple):
    """Class `code` of a target starts from a known finding, or with `is_opposite` from the lack of it.

    `chances` has, by state, how often a mention means the class. `agreement` is the F1 with the labels.
    """

    target: int
    code: int
    finding: int
    is_opposite: bool
    is_named: bool
    agreement: float
    chances: Floats

    def levels(self, silence: float) -> Floats:
        """By state, how far a mention lifts a sentence's score from `silence`."""
        return np.asarray(np.maximum(logit(self.chances[:NOT_MENTIONED]) - silence, 0))


def find_starts(library: Library, examples: Examples, states: Ints) -> list[Start]:
    """`states` is (reports, known findings): the firmest mention of each, or NOT_MENTIONED."""
    starts, names = [], set(map(_key, examples.task.names))
    # Where packs share a name, the one that has more of the targets is more likely meant.
    sources = Counter(each.source for each in library.findings if each.name in names)
    leaning = np.array([(each.source != VOCABULARY) * sources[each.source] for each in library.findings])
    leaning = _LEANING * leaning / max(leaning.max(), 1)
    for at, target in enumerate(examples.task.targets):
        is_labelled = examples.codes[:, at] != NO_LABEL
        own, codes = states[is_labelled], examples.codes[is_labelled, at]
        least = _LEAST_AGREEMENT if target.positive is not None else _LEAST_AMONG_MANY
        best: dict[int, tuple[float, Start]] = {}
        for code, is_opposite, reading, priors in _meanings(library, target):
            rivals = np.flatnonzero(priors > -np.inf)
            evidence, agreement = _agreement((reading > 0.5)[own[:, rivals]], (codes == code) != is_opposite)
            odds = np.where(agreement < least, -np.inf, evidence + (priors + leaning * (priors > 0))[rivals])
            # Of two classes, one has a start.
            slot = code if target.positive is None else 0
            if odds.max(initial=0) > best.get(slot, (0,))[0]:
                finding, share = int(rivals[odds.argmax()]), float(agreement[odds.argmax()])
                start = Start(at, code, finding, is_opposite, bool(priors[finding] > 0), share, reading)
                best[slot] = odds.max(), start
        starts += [start for _, start in best.values()]
    return _with_own_hedges(starts, examples, states)


def _meanings(library: Library, target: Target) -> Iterator[tuple[int, bool, Floats, Floats]]:
    """What each class may stand for: its code, whether for a lack, the reading, and the findings' priors."""
    by_target, healthy = _name_priors(library, target.name), healthy_class(target)
    is_any = np.array([each.is_any for each in library.findings])
    # In a column named `normal` or `no_effusion`, it is 0 that reports something.
    is_turned = denial_of_health(target) is not None or _key(target.name).startswith("no_")
    for code, label in enumerate(target.classes):
        priors, is_opposite = _name_priors(library, str(label)), False
        if target.positive is None:
            is_opposite = code == healthy
            if (reading := _STATUS_READINGS.get(str(label_key(label)))) is not None:
                yield code, False, reading, np.where(by_target > 0, by_target, -np.inf)
        elif (code == target.positive) != is_turned:
            priors = np.maximum(priors, by_target)
        else:
            priors = np.full_like(priors, _UNNAMED)
        yield code, is_opposite, _ABNORMAL, np.where(is_any, priors, -np.inf)
        if not is_opposite:
            yield code, False, _AFFIRMED, np.where(is_any, -np.inf, priors)


def _key(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _name_priors(library: Library, name: str) -> Floats:
    """For each known finding, the log odds that this name means it."""
    findings, reader = library
    key = re.sub(r"^(has|is|no)_|_(present|label|flag|status)$", "", _key(name))
    if key in _HEALTH_NAMES:
        return np.array([_any_prior(each) for each in findings])
    corpus = make_analyser().read([key.replace("_", " ")])
    priors = np.full(len(findings), _UNNAMED)
    mentions = reader.patterns.find(corpus)
    length = (corpus.sentences.end - corpus.sentences.first).sum()
    is_whole = reader.rules.what[:, mentions.finding[mentions.end - mentions.first == length]].any(axis=1)
    priors[reader.read(corpus)[0] // f.FEATURES] = _PART_OF_NAME
    # A phrase also shows its finding's parents, which are wider than the name: the narrowest is meant.
    widths = np.log(reader.rules.what.sum(axis=1))
    is_whole &= reader.rules.need != f.AT_SITE
    np.maximum.at(priors, reader.rules.finding[is_whole], _SAME_PHRASE - widths[is_whole])
    priors[[each.is_any for each in findings]] = _UNNAMED
    priors[[each.name == key for each in findings]] = _SAME_NAME
    return priors


def _any_prior(known: Known) -> float:
    return (_SAME_NAME if known.source == VOCABULARY else _SAME_PHRASE) if known.is_any else _UNNAMED


def _agreement(is_found: Flags, is_member: Flags) -> tuple[Floats, Floats]:
    """For each finding, the log Bayes factor, and the F1 as if one more report had agreed."""
    total, members = len(is_member), is_member.sum()
    found, both = is_found.sum(axis=0), is_found[is_member].sum(axis=0)

    def likelihood(prior: tuple[int, int], members: Ints, total: Ints | int) -> Floats:
        return np.asarray(betaln(prior[0] + members, prior[1] + total - members) - betaln(*prior))

    related = likelihood(_WITH, both, found) + likelihood(_WITHOUT, members - both, total - found)
    return related - likelihood(_UNRELATED, members, total), (2 * both + 4) / (found + members + 4)


def _with_own_hedges(starts: Sequence[Start], examples: Examples, states: Ints) -> list[Start]:
    """A labeller treats "possible" alike for every finding, so the two-class targets teach it together."""
    is_shared = [examples.task.targets[start.target].positive is not None for start in starts]
    taken, met = np.zeros((2, NOT_MENTIONED + 1))
    for start in compress(starts, is_shared):
        own, codes = states[:, start.finding], examples.codes[:, start.target]
        taken += np.bincount(own, codes == start.code, len(taken))
        met += np.bincount(own, codes != NO_LABEL, len(met))
    is_hedge = np.isin(range(len(met)), _HEDGES)
    return [
        start._replace(
            chances=(_HEDGES_WORTH * start.chances + taken * is_hedge) / (_HEDGES_WORTH + met * is_hedge)
        )
        if shares
        else start
        for start, shares in zip(starts, is_shared, strict=True)
    ]
