"""Marking tokens with what the language tables say about them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Flags, Hashes, Ints, compiled, inlined
from radsift.text import codes
from radsift.text.language import Language, entries
from radsift.text.lookup import MISSING, extend, make_lookup, may_hold, slot_of
from radsift.text.phrases import phrase_keys
from radsift.text.spelling import Spelling
from radsift.text.tokens import (
    ALL_CAPS,
    CAPITAL,
    EDGE,
    ENDINGS,
    NEW_LINE,
    WORD,
    Tokens,
    ending_of,
    word_hashes,
)

# A lexicon entry packs a phrase's hints, role, manner and heading, whether it is the second word of a phrase,
# and whether longer phrases begin with it.
_HINT_MASK, _ROLE_MASK, _MANNER_MASK, _HEADING_MASK = 0xFFFFFFFF, 0xFF, 0xFFFF, 0xF
_ROLE_SHIFT, _MANNER_SHIFT, _HEADING_SHIFT = 32, 40, 56
_FOLLOWS, _CONTINUES = 1 << 60, 1 << 61
_MAX_FILLERS = 3
_MAX_HEADING_TOKENS = 255


class Marks(NamedTuple):
    """One value per token. A heading is marked on its first token, with its place in HEADINGS plus one."""

    role: Ints
    hints: Ints
    heading: Ints
    heading_length: Ints
    manner: Ints


class Lexicon(NamedTuple):
    """A lookup from phrases to their entries, and for each `ending_of` a word whether it makes a noun."""

    keys: Hashes
    values: Ints
    is_noun_ending: Flags


def compile_lexicon(languages: Mapping[Spelling | None, Sequence[Language]]) -> Lexicon:
    """From the tables of each language that is read apart, and under None those of the others."""
    packed: dict[int, int] = defaultdict(int)
    is_noun_ending = np.zeros(ENDINGS, dtype=bool)
    for spelling, own in languages.items():
        tables = [entry for language in own for entry in entries(language)]
        endings = [phrase for _, name, phrases in tables if name == "noun_ending" for phrase in phrases]
        is_noun_ending[list(map(ending_of, word_hashes(*endings)))] |= spelling is None
        _add_phrases(packed, [table for table in tables if table[1] != "noun_ending"], spelling)
    packed.pop(int(EDGE), None)
    lookup = make_lookup(np.array(list(packed), dtype=np.uint64), np.array(list(packed.values())), np.int64)
    return Lexicon(*lookup, is_noun_ending)


def _add_phrases(
    packed: dict[int, int], tables: list[tuple[str, str, list[str]]], spelling: Spelling | None
) -> None:
    keys, beginnings, seconds = phrase_keys([each for _, _, phrases in tables for each in phrases], spelling)
    packed.update(dict.fromkeys(beginnings.tolist(), _CONTINUES))
    remaining = iter(keys.tolist())
    for table, name, phrases in tables:
        value, replaced = _pack(table, name)
        for _, key in zip(phrases, remaining, strict=False):
            packed[key] = packed[key] & ~replaced | value
    for key in seconds.tolist():
        packed[key] |= _FOLLOWS


def _pack(table: str, name: str) -> tuple[int, int]:
    """An entry's bits, and the bits of an earlier entry that they replace."""
    if table == "hints":
        return 1 << codes.HINTS.index(name), 0
    if table == "headings":
        return (codes.HEADINGS.index(name) + 1) << _HEADING_SHIFT, _HEADING_MASK << _HEADING_SHIFT
    if table == "scope":
        role, manner = codes.SCOPE_KEYS[name]
    else:
        (status, manner), (direction, reach) = codes.CUE_TABLES[table], codes.CUE_KEYS[name]
        role, manner = direction + status, manner | reach
    return (
        role << _ROLE_SHIFT | manner << _MANNER_SHIFT,
        _ROLE_MASK << _ROLE_SHIFT | _MANNER_MASK << _MANNER_SHIFT,
    )


def mark(tokens: Tokens, keys: Hashes, lexicon: Lexicon) -> Marks:
    """Roles go to the leftmost, longest phrase. Hints and headings are marked wherever they occur."""
    return Marks(*_mark(keys, tokens.shape, *lexicon))


@inlined
def starts_own_line(shape: int) -> bool:
    """A capitalised word at the start of a line, which no phrase runs into."""
    return shape & (NEW_LINE | CAPITAL | ALL_CAPS) == NEW_LINE | CAPITAL


@compiled
def _mark(
    words: Hashes, shapes: Ints, keys: Hashes, values: Ints, is_noun_ending: Flags
) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    roles, manners = np.empty(len(words), np.uint8), np.empty(len(words), np.uint16)
    hints = np.empty(len(words), np.uint32)
    headings = np.empty(len(words), np.uint8)
    heading_lengths = np.ones(len(words), np.uint8)
    # Single words first, without branches; then only the places where a phrase may begin.
    beginnings, count, continues = np.empty(len(words), np.int32), 0, False
    for at in range(np.uint64(len(words))):
        entry = max(values[slot_of(keys, values, words[at])], 0)
        is_noun = is_noun_ending[ending_of(words[at])] & (shapes[at] & WORD != 0)
        roles[at], manners[at] = entry >> _ROLE_SHIFT & _ROLE_MASK, entry >> _MANNER_SHIFT & _MANNER_MASK
        hints[at], headings[at] = (
            entry & _HINT_MASK | is_noun * codes.NOUN,
            entry >> _HEADING_SHIFT & _HEADING_MASK,
        )
        beginnings[np.uint64(count)] = at - 1
        count += continues & (entry & (_FOLLOWS | codes.FILLER) != 0)
        continues = entry >= _CONTINUES
    count, paired = 0, beginnings[:count]
    for first in paired:
        beginnings[np.uint64(count)], second = first, np.uint64(first + 1)
        pair = extend(words[np.uint64(first)], words[second])
        count += may_hold(values, pair) | (hints[second] & codes.FILLER != 0)
    for first in beginnings[:count]:
        key, at, fillers = words[first], first + 1, 0
        longest, role_end = 0, first
        while words[at] != EDGE and not starts_own_line(shapes[at]):
            longer = extend(key, words[at])
            entry = values[slot_of(keys, values, longer)]
            if entry == MISSING:
                # "cannot be entirely excluded" is "cannot be excluded".
                if not hints[at] & codes.FILLER or fillers == _MAX_FILLERS:
                    break
                at, fillers = at + 1, fillers + 1
                continue
            hints[first] |= entry & _HINT_MASK & ~codes.END_HINTS
            hints[at] |= entry & codes.END_HINTS
            if entry & (codes.FILLER | codes.PLACEHOLDER):
                for inner in range(first, at + 1):
                    hints[inner] |= entry & (codes.FILLER | codes.PLACEHOLDER)
            key, at = longer, at + 1
            if entry >> _ROLE_SHIFT & _ROLE_MASK:
                longest, role_end = entry, at
            if entry >> _HEADING_SHIFT & _HEADING_MASK and at - first <= _MAX_HEADING_TOKENS:
                headings[first], heading_lengths[first] = entry >> _HEADING_SHIFT & _HEADING_MASK, at - first
            if entry < _CONTINUES:
                break
        if longest and roles[first] != codes.INSIDE:
            roles[first], manners[first] = (
                longest >> _ROLE_SHIFT & _ROLE_MASK,
                longest >> _MANNER_SHIFT & _MANNER_MASK,
            )
            for inner in range(first + 1, role_end):
                roles[inner], manners[inner] = codes.INSIDE, 0
    return roles, hints, headings, heading_lengths, manners
