"""Tokens for any script, as hashes and offsets, for a whole batch in one compiled pass."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Hashes, Ints, compiled, inlined
from radsift.text import characters as ch

# Bits of `Tokens.shape`.
WORD, NUMBER, IDEOGRAPH, CAPITAL, ALL_CAPS, SPACED, NEW_LINE, NEW_PARAGRAPH = (1 << bit for bit in range(8))
CONTENT = WORD | NUMBER | IDEOGRAPH

EDGE = np.uint64(0)
"""The word of the empty token before and after each report, which lets loops look one token past its ends."""

STEM_LETTERS = 6
STEM_MASK = np.uint64(0xFFFFFF0000000000)
ENDING_MASK = np.uint64(0x000000FFFF000000)
ENDINGS = 1 << 16
_WHOLE_SHIFT, _ENDING_SHIFT, _BYTE, _FOUR_LETTERS = map(np.uint64, (40, 24, 8, 0xFFFFFFFF))
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

# What exports leave in place of a line break or a space.
_LINE_MARKUP = ("\\r\\n", "\\n", "\\.br\\", "\\x0d\\", "\\x0a\\", "_x000a_", "<br>", "<br/>", "<br />")
_BLOCK_MARKUP = ("<p>", "</p>", "<div>", "</div>", "<li>", "</li>", "_x000d_\n", "_x000d_")
_SPACE_MARKUP = (
    "&nbsp;",
    "&amp;",
    "&gt;",
    "&lt;",
    "&quot;",
    "<b>",
    "</b>",
    "<i>",
    "</i>",
    "<u>",
    "</u>",
    "<strong>",
    "</strong>",
)
_LINE_MARKUPS = len(_LINE_MARKUP) + len(_BLOCK_MARKUP)
_MARKUP = (
    np.array([*_LINE_MARKUP, *_BLOCK_MARKUP, *_SPACE_MARKUP], dtype="U12").view(np.uint32).reshape(-1, 12)
)
_SPACE, _POINT, _HYPHEN, _RETURN, _FEED, _BACKSLASH, _UNDERSCORE, _ANGLE, _AMPERSAND = map(
    ord, " .-\r\n\\_<&"
)
_KATAKANA_U, _KATAKANA_VU = map(ord, "ウヴ")
_FIRST_RARE_HAN = 0x20000


class Tokens(NamedTuple):
    """Report r has the tokens `bounds[r] : bounds[r + 1] - 1`; an EDGE token follows it.

    `word` is a hash of the folded token. For a word, its STEM_MASK bits depend on the first STEM_LETTERS
    letters alone, and its ENDING_MASK bits on the last four. Saved models hold these hashes.
    `start` and `end` are offsets into the report's own text.
    """

    word: Hashes
    start: Ints
    end: Ints
    shape: Ints
    bounds: Ints


def text_lengths(texts: Sequence[str]) -> Ints:
    return np.fromiter(map(len, texts), dtype=np.int64, count=len(texts))


def tokenize(texts: Sequence[str], lengths: Ints | None = None) -> Tokens:
    """Words, numbers, symbols and single ideographs, with case, width and accents folded."""
    codes = np.frombuffer("\0".join([*texts, "\0"]).encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    lengths = text_lengths(texts) if lengths is None else lengths
    return Tokens(*_tokenize(codes, lengths, ch.character_table(), _MARKUP))


def word_hashes(*words: str) -> Hashes:
    """The hash of each word's first token."""
    tokens = tokenize(words)
    return tokens.word[tokens.bounds[:-1]]


@inlined
def ending_of(word: np.uint64) -> np.uint64:
    """A number below ENDINGS for the last four letters of a word."""
    return (word & ENDING_MASK) >> _ENDING_SHIFT


@inlined
def symbol_hash(code: int) -> np.uint64:
    return np.uint64(code) * MULTIPLIER


@inlined
def _entry(table: Ints, code: int) -> int:
    if code < ch.TABLE_SIZE:
        return np.int64(table[code])  # type: ignore[return-value]
    return (ch.IDEOGRAPH if code >= _FIRST_RARE_HAN else ch.SYMBOL) << ch.KIND_SHIFT | code


@inlined
def _markup_at(codes: Ints, at: int, markup: Ints) -> tuple[int, int]:
    """The length and row of the markup that starts here. The NUL after each report ends any match."""
    for row in range(len(markup)):
        length = 0
        while markup[row, length]:
            code = codes[at + length]
            if markup[row, length] != (code + 32 if 65 <= code <= 90 else code):
                break
            length += 1
        else:
            return length, row
    return 0, 0


@inlined
def _read_word(codes: Ints, first: int, table: Ints) -> tuple[np.uint64, int, int]:
    """The hash, shape and end of the word that starts here."""
    at, entry = first, _entry(table, codes[np.uint64(first)])
    shape = WORD | (CAPITAL if entry >> ch.KIND_SHIFT == ch.UPPER else 0)
    whole = stem = ending = np.uint64(0)
    letters, all_kinds = 0, entry
    while entry >> ch.KIND_SHIFT <= ch.IGNORED:
        if entry >> ch.KIND_SHIFT <= ch.UPPER:
            letter, at = np.uint64(entry & ch.FOLD_MASK), at + 1
            all_kinds &= entry
            entry = _entry(table, codes[np.uint64(at)])
        elif entry & ch.FOLD_MASK:
            # A ligature holds its letters a byte each.
            letter, entry = np.uint64(entry & 0xFF), entry & ~ch.FOLD_MASK | (entry & ch.FOLD_MASK) >> 8
        else:
            at += 1
            entry = _entry(table, codes[np.uint64(at)])
            continue
        whole, ending = (whole + letter) * MULTIPLIER, (ending << _BYTE) ^ letter
        stem = whole if letters < STEM_LETTERS else stem
        letters += 1
    shape |= ALL_CAPS if all_kinds >> ch.KIND_SHIFT == ch.UPPER and letters > 1 else 0
    ending = ((ending & _FOUR_LETTERS) * MULTIPLIER) >> _ENDING_SHIFT
    return (stem & STEM_MASK) | (ending & ENDING_MASK) | ((whole * MULTIPLIER) >> _WHOLE_SHIFT), shape, at


@compiled
def _tokenize(codes: Ints, lengths: Ints, table: Ints, markup: Ints) -> tuple[Hashes, Ints, Ints, Ints, Ints]:
    # Room for a token per character. Pages that are never written cost nothing.
    words = np.empty(len(codes) + 1, np.uint64)
    starts = np.empty(len(codes) + 1, np.int32)
    ends = np.empty(len(codes) + 1, np.int32)
    shapes = np.empty(len(codes) + 1, np.uint8)
    bounds = np.empty(len(lengths) + 1, np.int64)
    words[0], starts[0], ends[0], shapes[0] = EDGE, 0, 0, NEW_LINE
    count, origin = 1, 0
    for report in range(len(lengths)):
        bounds[report] = count
        at, stop, gap = origin, origin + lengths[report], SPACED | NEW_LINE
        while at < stop:
            first, entry = at, _entry(table, codes[np.uint64(at)])
            kind, folded = entry >> ch.KIND_SHIFT, entry & ch.FOLD_MASK
            word = np.uint64(0)
            if kind <= ch.LIGATURE:
                word, shape, at = _read_word(codes, at, table)
            elif kind == ch.DIGIT:
                shape = NUMBER
                while kind == ch.DIGIT or (
                    folded == _POINT and _entry(table, codes[at + 1]) >> ch.KIND_SHIFT == ch.DIGIT
                ):
                    word = (word + np.uint64(folded)) * MULTIPLIER
                    at += 1
                    entry = _entry(table, codes[at])
                    kind, folded = entry >> ch.KIND_SHIFT, entry & ch.FOLD_MASK
            elif kind == ch.IDEOGRAPH:
                at += 1
                following = _entry(table, codes[at])
                if following >> ch.KIND_SHIFT == ch.VOICING:
                    folded = _KATAKANA_VU if folded == _KATAKANA_U else folded + (following & ch.FOLD_MASK)
                    at += 1
                word, shape = symbol_hash(folded), IDEOGRAPH
            else:
                length = 1
                if kind == ch.NEWLINE:
                    # Windows line ends, also when a second conversion has doubled the return.
                    if codes[at] == _RETURN and (
                        codes[at + 1] == _FEED or (codes[at + 1] == _RETURN and codes[at + 2] == _FEED)
                    ):
                        kind = ch.SPACE
                elif folded in (_BACKSLASH, _UNDERSCORE, _ANGLE, _AMPERSAND):
                    found, row = _markup_at(codes, at, markup)
                    if found:
                        length, kind = found, ch.NEWLINE if row < _LINE_MARKUPS else ch.SPACE
                elif folded == _HYPHEN and not gap and shapes[count - 1] & WORD:
                    # "ground-glass" and "ground glass" are the same words.
                    is_joining = _entry(table, codes[at + 1]) >> ch.KIND_SHIFT <= ch.LIGATURE
                    kind = ch.IGNORED if is_joining else kind
                at += length
                if kind != ch.SYMBOL:
                    if kind == ch.NEWLINE:
                        gap |= SPACED | NEW_LINE | (NEW_PARAGRAPH if gap & NEW_LINE else 0)
                    gap |= SPACED if kind == ch.SPACE else 0
                    continue
                word, shape = symbol_hash(folded), 0
            words[count], shapes[count] = word, shape | gap
            starts[count], ends[count] = first - origin, at - origin
            # Taking the usual single space here spares the loop a turn that it cannot predict.
            is_spaced = codes[np.uint64(at)] == _SPACE
            count, at, gap = count + 1, at + is_spaced, SPACED * is_spaced
        words[count], starts[count], ends[count], shapes[count] = EDGE, stop - origin, stop - origin, NEW_LINE
        count, origin = count + 1, stop + 1
    bounds[-1] = count
    return words[:count], starts[:count], ends[:count], shapes[:count], bounds
