"""Which sentences deny something, for methods that leave out whole sentences."""

from functools import cache

import numpy as np

from radsift.core.arrays import Flags
from radsift.text.codes import ABSENT
from radsift.text.corpus import Corpus
from radsift.text.language import grammar_phrases
from radsift.text.matching import Matcher


def denying_sentences(corpus: Corpus) -> Flags:
    """Per sentence: whether it has a negation, other than in a conceded clause ("no mass, but ...")."""
    first, end = corpus.sentences.first, corpus.sentences.end
    denied_before = np.concatenate(([0], np.cumsum(corpus.assertions.status == ABSENT)))
    is_negated: Flags = denied_before[end] > denied_before[first]
    marks = _concessions().find(corpus)
    is_conceded = np.where(
        marks.group == 0,
        denied_before[marks.first] == denied_before[first[marks.sentence]],
        denied_before[marks.end] == denied_before[end[marks.sentence]],
    )
    is_negated[marks.sentence[is_conceded]] = False
    return is_negated


@cache
def _concessions() -> Matcher:
    return Matcher([grammar_phrases("concession", key) for key in ("opens", "closes")])
