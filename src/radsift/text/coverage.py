"""Telling whether a report is in a language that a set of rules can read."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from radsift.core.arrays import Flags
from radsift.core.runs import expand_runs, totals_before
from radsift.text.corpus import Corpus
from radsift.text.detection import NO_SIGN, NO_SIGN_UNSPACED
from radsift.text.language import BUILT_IN_LANGUAGES, Language, added_languages, built_in_table
from radsift.text.tokens import IDEOGRAPH, WORD

# A longer report with no common word, cue or term of a covered language is in some other one.
_LONGEST_WITHOUT_SIGN = 12
_IDEOGRAPHS_PER_WORD = 2


class Coverage:
    """A report with no common word is taken for English or Japanese, unless it looks foreign."""

    def __init__(self, covered: Collection[str], tables: Sequence[Language]) -> None:
        self.problem = f"not in a language that these rules cover: {', '.join(covered)}"
        self._covered = set(covered)
        # A user's language may be spelt in any way.
        self._has_added = not self._covered.isdisjoint({*added_languages(tables)} - {*BUILT_IN_LANGUAGES})
        self._foreign = re.compile(built_in_table("en", "word_forms")["spelling_check"]["foreign"])

    def covers(self, corpus: Corpus, has_term: Flags) -> Flags:
        """For each report of a corpus as it was read. `has_term` says where the rules found a term."""
        names, language = corpus.languages()
        spaced, unspaced = (name in self._covered or self._has_added for name in BUILT_IN_LANGUAGES)
        by_language = np.array([*(name in self._covered for name in names), False, False])
        by_language[NO_SIGN], by_language[NO_SIGN_UNSPACED] = spaced, unspaced
        is_covered = by_language[language]
        if len(rows := np.flatnonzero(is_covered & (language < 0))):
            tokens, bounds = expand_runs(corpus.tokens.bounds, rows)
            shapes, has_role = corpus.tokens.shape[tokens], corpus.marks.role[tokens] != 0
            words, ideographs, cues = (
                np.diff(totals_before(flags, bounds))
                for flags in (
                    shapes & WORD != 0,
                    shapes & IDEOGRAPH != 0,
                    has_role & (shapes & (WORD | IDEOGRAPH) != 0),
                )
            )
            is_short = words + ideographs // _IDEOGRAPHS_PER_WORD <= _LONGEST_WITHOUT_SIGN
            is_covered[rows] = is_short | (cues > 0) | has_term[rows]
            for row in [] if self._has_added else rows[language[rows] == NO_SIGN].tolist():
                is_covered[row] &= not self._foreign.search(corpus.texts[row])
        return np.asarray(is_covered)
