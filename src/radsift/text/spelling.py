"""A language that is read apart from the others: its words as keys that no other language's phrase has.

Portuguese "no" must never meet the English cue, so each key is salted by its language. Before that, a word
loses the letters and endings that vary, and a compound is cut into its parts. Phrases go the same way.
"""

import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from radsift.core.arrays import Flags, Hashes
from radsift.core.runs import run_numbers
from radsift.text.tokens import (
    CAPITAL,
    EDGE,
    IDEOGRAPH,
    MULTIPLIER,
    NEW_LINE,
    NEW_PARAGRAPH,
    SPACED,
    WORD,
    Tokens,
    word_hashes,
)

_SHORTEST_PART, _LONGEST_COMPOUND = 3, 60
_MOST_REMEMBERED = 200_000
_FIRST_PART_ONLY = SPACED | NEW_LINE | NEW_PARAGRAPH | CAPITAL
_Table = TypeVar("_Table")


class Spelling:
    """`about` is the language's language.toml, with its `code` and the `folder` of its other files."""

    def __init__(self, about: Mapping[str, Any]) -> None:
        self.code: str = about["code"]
        self.folder: str = about["folder"]
        self._rules = about.get("spelling", {})
        self._salt = np.uint64((zlib.crc32(self.code.encode()) + 1) * int(MULTIPLIER) % 2**64)
        # For each word met so far, its parts: where each starts, its hash, and that of its stem.
        self._known: dict[int, list[tuple[int, int, int]]] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spelling) and (self.folder, self._rules) == (other.folder, other._rules)

    def __hash__(self) -> int:
        return hash(self.folder)

    def respell(
        self, tokens: Tokens, keys: Hashes, texts: Sequence[str], rows: Flags
    ) -> tuple[Tokens, Hashes]:
        """The tokens with the compounds of these reports cut, and `keys` with theirs set."""
        reports = np.append(0, run_numbers(tokens.bounds - 1))
        is_own = rows[reports] & (tokens.word != EDGE)
        keys = np.where(is_own, tokens.word ^ self._salt, keys)
        places = np.flatnonzero(is_own & (tokens.shape & (WORD | IDEOGRAPH) != 0))
        if not (self._rules and len(places)):
            return tokens, keys
        words, examples, numbers = np.unique(tokens.word[places], return_index=True, return_inverse=True)
        at = places[examples]
        spans = zip(reports[at].tolist(), tokens.start[at].tolist(), tokens.end[at].tolist(), strict=True)
        parts = self._parts(words.tolist(), (texts[row][start:end] for row, start, end in spans))
        for written, other in self._rules.get("accented", {}).items():
            # Tokens have lost their accents, so the text tells "suspecté" from "suspecte".
            for each in np.flatnonzero(tokens.word[places] == word_hashes(written)[0]).tolist():
                token = places[each]
                if texts[reports[token]][tokens.start[token] : tokens.end[token]].casefold() == written:
                    numbers[each] = len(parts)
            parts += self._parts(word_hashes(other).tolist(), [other])
        offset, word, stem = np.array([part for own in parts for part in own], dtype=np.uint64).T
        sizes = np.fromiter(map(len, parts), np.int64, len(parts))
        firsts = np.cumsum(sizes) - sizes
        if len(stem) == len(parts):
            keys[places] = stem[numbers] ^ self._salt
            return tokens, keys
        copies, part = np.ones(len(keys), np.int64), np.full(len(keys), -1)
        copies[places], part[places] = sizes[numbers], firsts[numbers]
        moved = np.cumsum(copies) - copies
        start, end, shape = (column.repeat(copies) for column in (tokens.start, tokens.end, tokens.shape))
        cut = Tokens(
            tokens.word.repeat(copies), start, end, shape, np.append(moved, copies.sum())[tokens.bounds]
        )
        keys, rank = keys.repeat(copies), np.arange(copies.sum()) - moved.repeat(copies)
        at = np.flatnonzero(part.repeat(copies) >= 0)
        part, later = part.repeat(copies)[at] + rank[at], np.flatnonzero(rank)
        keys[at], cut.word[at] = stem[part] ^ self._salt, word[part]
        cut.start[at] = np.minimum(cut.start[at] + offset[part].astype(np.int32), cut.end[at])
        cut.end[later - 1] = cut.start[later]
        cut.shape[later] &= 0xFF & ~_FIRST_PART_ONLY
        return cut, keys

    def _parts(self, words: list[int], spelt: Iterable[str]) -> list[list[tuple[int, int, int]]]:
        known = self._known if len(self._known) < _MOST_REMEMBERED else {}
        new = {word: self._cut(text) for word, text in zip(words, spelt, strict=True) if word not in known}
        pieces = [piece for own in new.values() for piece in own]
        hashes = zip(
            word_hashes(*pieces).tolist(), word_hashes(*map(self._stem, pieces)).tolist(), strict=True
        )
        for word, own in new.items():
            known[word] = [(sum(map(len, own[:place])), *next(hashes)) for place in range(len(own))]
        self._known = known
        return [known[word] for word in words]

    def _cut(self, word: str) -> list[str]:
        """At the longest known part that ends the word, or else that starts it."""
        if not self._stems or len(word) > _LONGEST_COMPOUND or self._stem(word) in self._stems:
            return [word]
        cuts = range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
        for cut in cuts:
            if self._stem(word[cut:]) in self._stems:
                return [*self._cut(word[:cut]), word[cut:]]
        for cut in reversed(cuts):
            if self._stem(word[:cut]) in self._stems and len(word) - cut > _SHORTEST_PART + 1:
                return [word[:cut], *self._cut(word[cut:])]
        return [word]

    def _stem(self, word: str) -> str:
        plain = self._letters.sub(lambda found: self._rules["letters"][found[0]], _fold(word))
        return self._ending.sub("", plain) or word

    @cached_property
    def _letters(self) -> re.Pattern[str]:
        return re.compile(_any_of(self._rules.get("letters", ())))

    @cached_property
    def _ending(self) -> re.Pattern[str]:
        shortest = self._rules.get("shortest_stem", 4)
        return re.compile(f"(?<=.{{{shortest}}})(?:{_any_of(self._rules.get('endings', ()))})+$")

    @cached_property
    def _stems(self) -> frozenset[str]:
        return frozenset(map(self._stem, self._rules.get("parts", "").split()))


def _fold(word: str) -> str:
    return re.sub("[\u0300-\u036f\u00ad]", "", unicodedata.normalize("NFKD", word.casefold()))


def _any_of(strings: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(strings, key=len, reverse=True))) or "(?!)"


class PerLanguage(Generic[_Table]):
    """A table that is built again when a further language is met, so that none costs time before that."""

    def __init__(self, build: Callable[[Sequence[Spelling]], _Table]) -> None:
        self._build = build
        self._state: tuple[tuple[Spelling, ...], _Table] = (), build(())

    def __call__(self, spellings: Iterable[Spelling]) -> _Table:
        known, table = self._state
        if new := [spelling for spelling in spellings if spelling not in known]:
            known = (*(old for old in known if old.code not in {each.code for each in new}), *new)
            self._state = _, table = known, self._build(known)
        return table
