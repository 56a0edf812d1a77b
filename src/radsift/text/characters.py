"""What each character is, and what it folds to.

Folding goes character by character, so offsets stay true. Whole-text NFKC would shift them, and would
turn `①5mm` into `15mm` and `10³` into `103`.
"""

import unicodedata
from bisect import bisect
from functools import cache

import numpy as np
from numpy.typing import NDArray

LOWER, UPPER, LIGATURE, IGNORED, DIGIT, IDEOGRAPH, VOICING, SYMBOL, SPACE, NEWLINE = range(10)
KIND_SHIFT = 24
FOLD_MASK = (1 << KIND_SHIFT) - 1
TABLE_SIZE = 0x10000

# Scripts written without spaces: each character is a token, and phrases and pairs do the rest.
_UNSPACED = ((0x0E00, 0x0F00), (0x1000, 0x10A0), (0x1780, 0x1800), (0x2E80, 0x2FE0), (0x3005, 0x3008))
_KANA = ((0x3041, 0x3097), (0x30A1, 0x30FB), (0x30FC, 0x3100))
_HAN_AND_HANGUL = ((0x3400, 0xA000), (0xAC00, 0xD7A4))
_IDEOGRAPH_EDGES = [edge for edges in (*_UNSPACED, *_KANA, *_HAN_AND_HANGUL) for edge in edges]
_UNASSIGNED = (0xD800, 0xF900)
_LOOKALIKES = str.maketrans(
    "’‘´“”‐‑‒–—―−〜｡､⻑⻣⻭⻘⻩⻄⻝⺠⻤⻯⻲⻫ς",
    "'''\"\"-------~。、長骨歯青黄西食民鬼竜亀斉σ",
)


@cache
def character_table() -> NDArray[np.uint32]:
    """For each code point of the basic plane: its kind in the top byte, its folded form below."""
    table = np.arange(TABLE_SIZE, dtype=np.uint32)
    table |= SYMBOL << KIND_SHIFT
    described = np.ones(TABLE_SIZE, dtype=bool)
    described[slice(*_UNASSIGNED)] = False
    for start, end in _HAN_AND_HANGUL:
        table[start:end] = np.arange(start, end) | (IDEOGRAPH << KIND_SHIFT)
        described[start:end] = False
    codes = np.flatnonzero(described)
    table[codes] = [kind << KIND_SHIFT | folded for kind, folded in map(_describe, map(chr, codes.tolist()))]
    return table


def _describe(character: str) -> tuple[int, int]:
    category = unicodedata.category(character)
    if character in "\n\r\v\f\x1c\x85\u2028\u2029":
        return NEWLINE, 0
    if category in ("Zs", "Cc"):
        return SPACE, 0
    if character in "\u3099\uff9e\u309a\uff9f":
        # A voiced kana is the next code point after its plain form, a half-voiced one the second.
        return VOICING, 1 if character in "\u3099\uff9e" else 2
    if category == "Cf" or "\u0300" <= character < "\u0370" or "\ufe00" <= character < "\ufe10":
        return IGNORED, 0
    if category == "Nd":
        return DIGIT, ord("0") + unicodedata.digit(character)
    if category == "No":
        return SYMBOL, ord(character)
    folded = unicodedata.normalize("NFKC", character.translate(_LOOKALIKES)).casefold()
    if len(folded) in (2, 3) and folded.isascii() and folded.isalpha():
        return LIGATURE, int.from_bytes(folded.encode(), "little")
    if folded == "viii":  # Too long for a ligature, and its first letter alone would make it V.
        return UPPER if character.isupper() else LOWER, ord("ⅷ")
    code = ord(folded) if len(folded) == 1 else ord(character)
    if bisect(_IDEOGRAPH_EDGES, code) % 2:
        return IDEOGRAPH, code
    if category[0] in "LM" or folded.isalpha():
        plain = unicodedata.normalize("NFD", folded)[0]
        return UPPER if character.isupper() else LOWER, ord(plain) if plain.isascii() else code
    return SYMBOL, code
