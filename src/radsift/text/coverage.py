"""Telling whether a report is in a language that a set of rules can read."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from radsift.core.arrays import Flags, Ints, compiled
from radsift.core.runs import run_numbers
from radsift.text.corpus import Corpus
from radsift.text.language import BUILT_IN_LANGUAGES, Language, built_in_table
from radsift.text.matching import Matcher
from radsift.text.tokens import IDEOGRAPH, WORD, tokenize

# A longer report with no common word, cue or term of a covered language is in some other one.
_LONGEST_WITHOUT_SIGN = 12
_IDEOGRAPHS_PER_WORD = 2


class Coverage:
    """The script decides first, then the count of each language's common words, then spelling."""

    def __init__(self, covered: Collection[str], tables: Sequence[Language]) -> None:
        common = {name: words.split() for name, words in built_in_table("", "common_words").items()}
        for table in tables:
            if about := table.get("language"):
                common[about["name"]] = [*common.get(about["name"], ()), *about["common_words"]]
        self.problem = f"not in a language that these rules cover: {', '.join(covered)}"
        self._matcher = Matcher(list(common.values()))
        self._is_covered = np.array([name in covered for name in common])
        samples = tokenize([words[0] for words in common.values()])
        self._is_unspaced = samples.shape[samples.bounds[:-1]] & IDEOGRAPH != 0
        # A user's language may be spelt in any way, and shares words with its neighbours.
        self._is_built_in = set(covered) <= set(BUILT_IN_LANGUAGES)
        self._foreign = re.compile(built_in_table("en", "word_forms")["spelling_check"]["foreign"])

    def covers(self, corpus: Corpus, has_term: Flags) -> Flags:
        """For each report of a corpus as it was read. `has_term` says where the rules found a term."""
        matches, languages = self._matcher.find(corpus), len(self._is_covered)
        cells = run_numbers(matches.bounds) * languages + matches.group
        votes = np.bincount(cells, minlength=len(corpus) * languages).reshape(-1, languages)
        words, ideographs, cues = _count(corpus.tokens.shape, corpus.marks.role, corpus.tokens.bounds)
        # Japanese reports borrow whole English phrases, so a modest share of ideographs decides.
        is_unspaced = 2 * ideographs > words
        votes[is_unspaced[:, np.newaxis] != self._is_unspaced] = -1
        own, other = (
            votes[:, which].max(axis=1, initial=-1) for which in (self._is_covered, ~self._is_covered)
        )
        has_sign = (own > 0) | (cues > 0) | has_term
        is_short = words + ideographs // _IDEOGRAPHS_PER_WORD <= _LONGEST_WITHOUT_SIGN
        wins_tie = (own == 0) | (is_unspaced & (cues > 0)) | (not self._is_built_in)
        is_covered = ((own > other) | ((own == other) & wins_tie)) & (own >= 0) & (has_sign | is_short)
        if self._is_built_in:
            for row in np.flatnonzero(is_covered & (own == 0) & ~is_unspaced).tolist():
                is_covered[row] = not self._foreign.search(corpus.texts[row])
        return np.asarray(is_covered)


@compiled
def _count(shapes: Ints, roles: Ints, bounds: Ints) -> Ints:
    """Shape (3, reports): words, ideographs, and those of either that have a role."""
    counts = np.zeros((3, len(bounds) - 1), np.int64)
    for report in range(len(bounds) - 1):
        words = ideographs = cues = 0
        for at in range(bounds[report], bounds[report + 1]):
            words += shapes[at] & WORD != 0
            ideographs += shapes[at] & IDEOGRAPH != 0
            cues += (shapes[at] & (WORD | IDEOGRAPH) != 0) & (roles[at] != 0)
        counts[0, report], counts[1, report], counts[2, report] = words, ideographs, cues
    return counts
