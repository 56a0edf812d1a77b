"""Telling whether a report is in a language that a set of rules can read."""

from collections.abc import Collection, Sequence

import numpy as np

from radsift.core.arrays import Flags
from radsift.core.runs import run_numbers
from radsift.text.corpus import Corpus
from radsift.text.language import Language, built_in_table
from radsift.text.matching import Matcher
from radsift.text.tokens import IDEOGRAPH, WORD, tokenize

# A longer report with no common word, cue or term of a covered language is in some other one.
_LONGEST_WITHOUT_SIGN = 12
_IDEOGRAPHS_PER_WORD = 2


class Coverage:
    """The script decides first, then the count of each language's common words. A tie is covered."""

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

    def covers(self, corpus: Corpus, has_term: Flags) -> Flags:
        """For each report of a corpus as it was read. `has_term` says where the rules found a term."""
        matches, starts = self._matcher.find(corpus), corpus.tokens.bounds[:-1]
        votes = np.zeros((len(corpus), len(self._is_covered)), dtype=np.int64)
        np.add.at(votes, (run_numbers(matches.bounds), matches.group), 1)
        shapes = corpus.tokens.shape
        words, ideographs, cues = (
            np.add.reduceat(flags != 0, starts, dtype=np.int64)
            for flags in (
                shapes & WORD,
                shapes & IDEOGRAPH,
                corpus.marks.role * (shapes & (WORD | IDEOGRAPH) != 0),
            )
        )
        # Japanese reports borrow whole English phrases, so a modest share of ideographs decides.
        is_unspaced = 2 * ideographs > words
        votes[is_unspaced[:, np.newaxis] != self._is_unspaced] = -1
        own = votes[:, self._is_covered].max(axis=1, initial=-1)
        own += (own >= 0) & ((cues > 0) | has_term)
        is_short = words + ideographs // _IDEOGRAPHS_PER_WORD <= _LONGEST_WITHOUT_SIGN
        return np.asarray((own >= votes.max(axis=1)) & ((own > 0) | is_short))
