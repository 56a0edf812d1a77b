"""Telling which language each report is in, by its script and its common words."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from radsift.core.arrays import Flags, Hashes, Ints, compiled
from radsift.text.lookup import extend, make_lookup, slot_of
from radsift.text.phrases import phrase_keys
from radsift.text.tokens import IDEOGRAPH, WORD, Tokens, tokenize

NO_SIGN, NO_SIGN_UNSPACED = -1, -2
"""In place of a language: the report has no common word, in a script with spaces or without."""

# The rest of a report is not looked at once a language is this far ahead.
_DECISIVE_LEAD = 8
# An entry has a bit for each language of a common word, and this one if a longer phrase begins with it.
_CONTINUES = 1 << 62


class Detector:
    """Of languages with as many common words in a report, the one that stands first in `common` wins."""

    def __init__(self, common: Mapping[str, Sequence[str]], only: Collection[str] = ()) -> None:
        self.names = tuple(name for name in common if name in only or not only)
        self._is_settled = bool(only)
        lists = [common[name] for name in self.names]
        keys, beginnings, _ = phrase_keys([word for words in lists for word in words])
        entries: dict[int, int] = defaultdict(int, dict.fromkeys(beginnings.tolist(), _CONTINUES))
        owners = (1 << place for place, words in enumerate(lists) for _ in words)
        for key, owner in zip(keys.tolist(), owners, strict=True):
            entries[key] |= owner
        self._words = make_lookup(
            np.array(list(entries), np.uint64), np.array(list(entries.values())), np.int64
        )
        samples = tokenize([words[0] for words in lists])
        self.is_unspaced = samples.shape[samples.bounds[:-1]] & IDEOGRAPH != 0

    def detect(self, tokens: Tokens) -> Ints:
        """Each report's place in `names`, or one of the NO_SIGN values."""
        found = _detect(tokens, *self._words, self.is_unspaced)
        return np.maximum(found, 0) if self._is_settled else found


@compiled
def _detect(tokens: Tokens, keys: Hashes, values: Ints, is_unspaced: Flags) -> Ints:
    words, shapes, bounds = tokens.word, tokens.shape, tokens.bounds
    found, votes = np.empty(len(bounds) - 1, np.int8), np.zeros(len(is_unspaced), np.int64)
    for report in range(len(found)):
        votes[:] = 0
        spaced = unspaced = ballots = 0
        for first in range(bounds[report], bounds[report + 1] - 1):
            spaced, unspaced = (
                spaced + (shapes[first] & WORD != 0),
                unspaced + (shapes[first] & IDEOGRAPH != 0),
            )
            key, at = words[first], first
            owners = entry = max(values[slot_of(keys, values, key)], 0)
            while entry & _CONTINUES:
                key, at = extend(key, words[at + 1]), at + 1
                entry = max(values[slot_of(keys, values, key)], 0)
                owners |= entry
            if owners := owners & ~_CONTINUES:
                ballots, unanimous = ballots + 1, 0
                for language in range(len(votes)):
                    votes[language] += owners >> language & 1
                    unanimous += votes[language] == ballots
                if ballots >= _DECISIVE_LEAD and unanimous == 1:
                    break
        # Reports in a script without spaces borrow whole English phrases, so a modest share of it decides.
        is_ideographic = 2 * unspaced > spaced
        found[report], most = NO_SIGN_UNSPACED if is_ideographic else NO_SIGN, 0
        for language in range(len(votes)):
            if votes[language] > most and is_unspaced[language] == is_ideographic:
                found[report], most = language, votes[language]
    return found
