"""What whole sentences and reports say, for methods that count."""

from functools import cache

import numpy as np

from radsift.core.arrays import Flags, Floats
from radsift.text.codes import ABSENT
from radsift.text.corpus import Corpus
from radsift.text.language import BUILT_IN_LANGUAGES, grammar_phrases
from radsift.text.matching import Matcher
from radsift.text.sizes import find_sizes

NO_SIZE = 0
_LONGEST_MM = 10_000


def largest_sizes(corpus: Corpus) -> Floats:
    """Per report: the greatest length that it states, in mm, or NO_SIZE."""
    sizes, largest = find_sizes(corpus), np.full(len(corpus), NO_SIZE, dtype=np.float32)
    np.maximum.at(largest, corpus.sentence_reports()[sizes.sentence], np.minimum(sizes.longest, _LONGEST_MM))
    return largest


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
    def groups(*folders: str) -> list[list[str]]:
        return [grammar_phrases("concession", key, folders) for key in ("opens", "closes")]

    return Matcher(groups(*BUILT_IN_LANGUAGES), groups)
