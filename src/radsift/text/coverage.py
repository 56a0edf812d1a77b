"""Telling whether a report is in a language that a set of rules can read."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from radsift.core.arrays import Flags, Hashes, Ints, compiled
from radsift.text.corpus import Corpus
from radsift.text.language import BUILT_IN_LANGUAGES, Language, built_in_table
from radsift.text.lookup import extend, make_lookup, slot_of
from radsift.text.phrases import phrase_keys
from radsift.text.tokens import IDEOGRAPH, WORD, Tokens, tokenize

# A longer report with no common word, cue or term of a covered language is in some other one.
_LONGEST_WITHOUT_SIGN = 12
_IDEOGRAPHS_PER_WORD = 2
# A common word's entry: whose it is, and whether a longer phrase begins with it.
_OWN, _OTHER, _CONTINUES = 1, 2, 4


class Coverage:
    """The script decides first, then the count of covered and other common words, then spelling."""

    def __init__(self, covered: Collection[str], tables: Sequence[Language]) -> None:
        common = {name: words.split() for name, words in built_in_table("", "common_words").items()}
        for table in tables:
            if about := table.get("language"):
                common[about["name"]] = [*common.get(about["name"], ()), *about["common_words"]]
        self.problem = f"not in a language that these rules cover: {', '.join(covered)}"
        owners = [_OWN if name in covered else _OTHER for name, words in common.items() for _ in words]
        keys, beginnings, _ = phrase_keys([word for words in common.values() for word in words])
        entries: dict[int, int] = defaultdict(int, dict.fromkeys(beginnings.tolist(), _CONTINUES))
        for key, owner in zip(keys.tolist(), owners, strict=True):
            entries[key] |= owner
        self._words = make_lookup(np.array(list(entries), dtype=np.uint64), np.array(list(entries.values())))
        samples = tokenize([common[name][0] for name in covered])
        self._scripts = samples.shape[samples.bounds[:-1]] & IDEOGRAPH != 0
        # A user's language may be spelt in any way, and shares words with its neighbours.
        self._is_built_in = set(covered) <= set(BUILT_IN_LANGUAGES)
        self._foreign = re.compile(built_in_table("en", "word_forms")["spelling_check"]["foreign"])

    def covers(self, corpus: Corpus, has_term: Flags) -> Flags:
        """For each report of a corpus as it was read. `has_term` says where the rules found a term."""
        spaced, unspaced = _count(corpus.tokens, corpus.marks.role, *self._words).T
        # Japanese reports borrow whole English phrases, so a modest share of ideographs decides.
        is_unspaced = 2 * unspaced[0] > spaced[0]
        _, cues, own, other = np.where(is_unspaced, unspaced, spaced)
        is_short = spaced[0] + unspaced[0] // _IDEOGRAPHS_PER_WORD <= _LONGEST_WITHOUT_SIGN
        wins_tie = (own == 0) | ((cues > 0) & (is_unspaced | (not self._is_built_in)))
        is_covered = np.where(is_unspaced, self._scripts.any(), not self._scripts.all())
        is_covered &= (own + wins_tie > other) & ((own + cues > 0) | has_term | is_short)
        if self._is_built_in:
            for row in np.flatnonzero(is_covered & (own == 0) & ~is_unspaced).tolist():
                is_covered[row] = not self._foreign.search(corpus.texts[row])
        return is_covered


@compiled
def _count(tokens: Tokens, roles: Ints, keys: Hashes, values: Ints) -> Ints:
    """Shape (reports, 4, 2): all, cues, covered and other common ones, of the words and of the ideographs."""
    words, shapes, bounds = tokens.word, tokens.shape, tokens.bounds
    counts = np.zeros((len(bounds) - 1, 4, 2), np.int32)
    for report in range(len(counts)):
        for first in range(bounds[report], bounds[report + 1] - 1):
            if shapes[first] & (WORD | IDEOGRAPH):
                key, at, script = words[first], first, int(shapes[first] & IDEOGRAPH != 0)
                found = entry = max(values[slot_of(keys, values, key)], 0)
                while entry & _CONTINUES:
                    key, at = extend(key, words[at + 1]), at + 1
                    entry = max(values[slot_of(keys, values, key)], 0)
                    found |= entry
                counts[report, 0, script] += 1
                counts[report, 1, script] += roles[first] != 0
                counts[report, 2, script] += found & _OWN != 0
                counts[report, 3, script] += found & (_OWN | _OTHER) == _OTHER
    return counts
