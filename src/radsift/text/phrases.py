"""The phrase syntax of cue tables and term packs, and phrases as lookup keys.

(a|b)    either        (a|b)?   either, or nothing
{name}   any phrase of the named list        \\(   a literal bracket, bar or question mark
"""

import re
from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radsift.core.arrays import Hashes, Ints, compiled
from radsift.text.lookup import extend
from radsift.text.spelling import Spelling
from radsift.text.tokens import tokenize

MAX_FORMS = 20_000
MAX_NESTING = 10

_SYNTAX = frozenset("\\(){}|")
_PIECE = re.compile(r"\\.|\{[^{}]*\}\??|\)\??|[(|]|[^\\(){}|]+|.", re.DOTALL)


class PhraseError(ValueError):
    """A phrase that breaks the syntax. The caller knows, and adds, where it stands."""


def expand(pattern: str, lists: Mapping[str, Sequence[str]], depth: int = 0) -> list[str]:
    """Every plain phrase that a pattern stands for."""
    if depth > MAX_NESTING:
        raise PhraseError("its lists refer to each other in a circle")
    if _SYNTAX.isdisjoint(pattern):
        return [pattern]
    # For each open bracket: its finished alternatives, and the parts of the one being read.
    groups: list[tuple[list[str], list[list[str]]]] = [([], [])]
    for piece in _PIECE.findall(pattern):
        finished, parts = groups[-1]
        nothing = [""] if piece.endswith("?") else []
        if piece == "(":
            groups.append(([], []))
        elif piece == "|":
            groups[-1] = (finished + _combine(parts), [])
        elif piece[0] == ")":
            if len(groups) == 1:
                raise PhraseError("a ')' has no '(' before it")
            groups.pop()
            groups[-1][1].append(finished + _combine(parts) + nothing)
        elif piece[0] in "{}":
            name = piece.strip("{}?")
            if name not in lists:
                raise PhraseError(f"there is no list named {name!r}")
            parts.append([form for item in lists[name] for form in expand(item, lists, depth + 1)] + nothing)
        else:
            parts.append([piece.removeprefix("\\")])
    if len(groups) > 1:
        raise PhraseError("a '(' is never closed")
    finished, parts = groups[0]
    return finished + _combine(parts)


def _combine(parts: list[list[str]]) -> list[str]:
    if prod(map(len, parts)) > MAX_FORMS:
        raise PhraseError(f"it stands for more than {MAX_FORMS:,} phrases")
    return list(map("".join, product(*parts)))


def phrase_keys(phrases: Sequence[str], spelling: Spelling | None = None) -> tuple[Hashes, Hashes, Hashes]:
    """Each phrase's key, the keys of all runs that a longer phrase begins with, and all second words."""
    tokens = tokenize(phrases)
    if spelling and phrases:
        tokens, keys = spelling.respell(tokens, tokens.word, phrases, np.ones(len(phrases), dtype=bool))
        tokens = tokens._replace(word=keys)
    running = _running_keys(tokens.word, tokens.bounds)
    last = tokens.bounds[1:] - 2
    is_beginning = np.ones(len(running), dtype=bool)
    is_beginning[last] = is_beginning[tokens.bounds - 1] = False
    return running[last], distinct(running[is_beginning]), distinct(tokens.word[tokens.bounds[:-1] + 1])


def distinct(keys: NDArray[Any]) -> NDArray[Any]:
    """`np.unique`, which takes ten times as long on hashes."""
    keys = np.sort(keys)
    return np.append(keys[:1], keys[1:][keys[1:] != keys[:-1]])


@compiled
def _running_keys(words: Hashes, bounds: Ints) -> Hashes:
    keys = words.copy()
    for phrase in range(len(bounds) - 1):
        for at in range(bounds[phrase] + 1, bounds[phrase + 1] - 1):
            keys[at] = extend(keys[at - 1], words[at])
    return keys
