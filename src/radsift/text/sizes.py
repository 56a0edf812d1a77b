"""Lengths that reports state, in millimetres: "3.2 x 2.1 cm", "a 15-mm nodule", "長径３㎝"."""

from functools import cache
from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Floats, Hashes, Ints, compiled, inlined
from radsift.text.corpus import Corpus
from radsift.text.language import BUILT_IN_LANGUAGES, grammar_phrases, optional_table
from radsift.text.lookup import MISSING, Lookup, extend, make_lookup, slot_of
from radsift.text.phrases import phrase_keys
from radsift.text.sections import Sentences
from radsift.text.tokens import CONTENT, NUMBER, SPACED, WORD, Tokens, symbol_hash

# The keys of [sizes] in a language's grammar.toml, as bits.
_SIGNS = (
    "mm",
    "cm",
    "times",
    "range",
    "list",
    "axis",
    "numbered",
    "power",
    "point",
    "leading_point",
    "hundred_and",
    "numeral",
)
(
    _MM,
    _CM,
    _TIMES,
    _RANGE,
    _LIST,
    _AXIS,
    _NUMBERED,
    _POWER,
    _SPOKEN_POINT,
    _LEADING_POINT,
    _HUNDRED_AND,
    _NUMERAL,
) = (1 << bit for bit in range(len(_SIGNS)))
_HYPHEN, _POINT, _COMMA, _OPEN, _CLOSE, _COLON = map(ord, "-.,():")
_MOST_NUMBERS = 8
# In "in 2022 and 17 mm" the year is no size.
_LARGEST_LISTED = 100


class Sizes(NamedTuple):
    """In order. Size s is the tokens `first[s] : end[s]`; report r has the sizes `bounds[r] : bounds[r + 1]`.

    "32 x 21 mm" is one size with a `longest` of 32 and a `shortest` of 21, and so is "14/28 mm". "5 and 7 mm"
    are two. A range counts as its upper end, and has the other in `start`, which is otherwise 0.
    `corpus.spans(first, end)` gives offsets in the text.
    """

    first: Ints
    end: Ints
    longest: Floats
    shortest: Floats
    start: Floats
    sentence: Ints
    bounds: Ints


class _Numbers(NamedTuple):
    """A lookup from the word of a number to its place in `values`."""

    keys: Hashes
    places: Ints
    values: Floats


def find_sizes(corpus: Corpus) -> Sizes:
    if not corpus.apart:
        found, lengths = _find_in(corpus, corpus.sentences, BUILT_IN_LANGUAGES)
    else:
        parts, (first, end, section, bounds) = [], corpus.sentences
        for spelling, own in corpus.by_language():
            sentences = Sentences(first[own], end[own], section[own], np.searchsorted(own, bounds))
            parts.append(_find_in(corpus, sentences, (spelling.folder,) if spelling else BUILT_IN_LANGUAGES))
            parts[-1][0][:, 2] = own[parts[-1][0][:, 2]]
        found, lengths = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(found[:, 2], kind="stable")
        found, lengths = found[order], lengths[order]
    first, end, sentence = np.ascontiguousarray(found.T)
    longest, shortest, start = np.ascontiguousarray(lengths.T).round(3)
    return Sizes(
        first, end, longest, shortest, start, sentence, np.searchsorted(sentence, corpus.sentences.bounds)
    )


def _find_in(corpus: Corpus, sentences: Sentences, folders: tuple[str, ...]) -> tuple[Ints, Floats]:
    """Each size's first token, end and sentence, and its lengths."""
    tokens, signs, numerals = corpus.tokens, _signs(folders), _numerals(folders)
    at, sentence, report = _numbers_with_units(tokens, sentences, signs)
    # Tokens are hashes, so each distinct number is read from the text, once.
    keys, examples = np.unique(tokens.word[at], return_index=True)
    places = zip(
        *(each.tolist() for each in (report[examples], tokens.start[at[examples]], tokens.end[at[examples]])),
        strict=True,
    )
    values = [_value(corpus.texts[row][start:end], numerals) for row, start, end in places]
    return _read(
        tokens, at, sentence, _Numbers(*make_lookup(keys), np.array(values, dtype=np.float64)), signs
    )


def _value(digits: str, numerals: dict[str, int]) -> float:
    try:
        return float(numerals.get(digits.lower(), digits.replace("．", ".")))
    except ValueError:
        return np.nan


@cache
def _numerals(folders: tuple[str, ...]) -> dict[str, int]:
    tables = (optional_table(language, "grammar").get("numerals", {}) for language in folders)
    return {word: value for table in tables for word, value in table.items()}


@cache
def _signs(folders: tuple[str, ...]) -> Lookup:
    """From each sign to its bits, and from each run that a longer one begins with to 0."""
    bits: dict[int, int] = {}
    for place, name in enumerate(_SIGNS):
        keys, beginnings, _ = phrase_keys(
            [*_numerals(folders)] if name == "numeral" else grammar_phrases("sizes", name, folders)
        )
        bits = dict.fromkeys(beginnings.tolist(), 0) | bits
        bits |= {key: bits.get(key, 0) | 1 << place for key in keys.tolist()}
    return make_lookup(np.array(list(bits), dtype=np.uint64), np.array(list(bits.values())))


@inlined
def _sign_at(words: Hashes, signs: Lookup, first: int) -> tuple[int, int]:
    """The bits and the end of the longest sign that starts here."""
    key, bits, end = words[first], 0, first
    for at in range(first + 1, len(words)):
        entry = signs.values[slot_of(signs.keys, signs.values, key)]
        if entry == MISSING:
            break
        if entry:
            bits, end = entry, at
        key = extend(key, words[at])
    return bits, end


@inlined
def _unit_after(tokens: Tokens, signs: Lookup, end: int) -> tuple[int, int]:
    words = tokens.word
    # "4.7 (CC) cm"
    has_axis = words[end] == symbol_hash(_OPEN) and _sign_at(words, signs, end + 1)[0] & _AXIS != 0
    at = end + 3 if has_axis and words[end + 2] == symbol_hash(_CLOSE) else end
    bits, after = _sign_at(words, signs, at + (words[at] == symbol_hash(_HYPHEN)))
    return (bits, after) if bits & (_MM | _CM) else (0, end)


@inlined
def _unit_before(tokens: Tokens, signs: Lookup, at: int) -> int:
    """As in "mm 47 x 35"."""
    bits = _sign_at(tokens.word, signs, at - 1)[0]
    is_free = at > 1 and tokens.shape[at] & SPACED and not tokens.shape[at - 2] & NUMBER
    return bits if bits in (_MM, _CM) and is_free and not _is_number(tokens, signs, at - 2) else 0


@inlined
def _is_number(tokens: Tokens, signs: Lookup, at: int) -> bool:
    if tokens.shape[at] & WORD:
        return max(signs.values[slot_of(signs.keys, signs.values, tokens.word[at])], 0) & _NUMERAL != 0
    return bool(tokens.shape[at] & NUMBER != 0)


@inlined
def _spoken_number(tokens: Tokens, numbers: _Numbers, signs: Lookup, at: int) -> tuple[float, int]:
    """As in "twenty five", "six point two" and "one hundred and ten"."""
    value, last = 0.0, np.inf
    scale = 0.1 if at > 2 and _sign_at(tokens.word, signs, at - 2)[0] & _LEADING_POINT else 1.0
    while True:
        place = numbers.places[slot_of(numbers.keys, numbers.places, tokens.word[at])]
        bits = _sign_at(tokens.word, signs, at)[0]
        if scale == 1 and bits & _SPOKEN_POINT:
            scale, last, at = 0.1, np.inf, at + 1
            continue
        if place == MISSING:
            return value, at
        number = numbers.values[place]
        if number == 100 and scale == 1 and tokens.shape[at] & WORD:
            value, at = max(value, 1) * 100, at + (bits & _HUNDRED_AND != 0)
        elif scale < 1:
            value += number * scale / (10 if number >= 10 else 1)  # "two point twenty five"
            scale *= 0.1
        elif number < (last if last >= 100 else 10 * (last >= 20)):
            value += number
        else:
            return value, at
        last, at = number, at + 1


@compiled
def _numbers_with_units(tokens: Tokens, sentences: Sentences, signs: Lookup) -> tuple[Ints, Ints, Ints]:
    """The token, sentence and report of every number in a sentence that has a length."""
    found, count = np.empty((len(tokens.word) + len(sentences.first), 3), np.int32), 0
    for report in range(len(sentences.bounds) - 1):
        for sentence in range(sentences.bounds[report], sentences.bounds[report + 1]):
            kept, before = 0, count
            for at in range(sentences.first[sentence], sentences.end[sentence]):
                if _is_number(tokens, signs, at) and count < len(found):
                    found[count, 0], found[count, 1], found[count, 2] = at, sentence, report
                    count += 1
                    has_unit = _unit_after(tokens, signs, at + 1)[0] or _unit_before(tokens, signs, at)
                    kept |= has_unit
            count = count if kept else before
    return found[:count, 0].copy(), found[:count, 1].copy(), found[:count, 2].copy()


@inlined
def _number_at(tokens: Tokens, numbers: _Numbers, signs: Lookup, at: int) -> tuple[float, int]:
    """Its value and end. Takes in a decimal comma, as in "3,25 cm", and a bare point, as in ".8"."""
    words, shapes = tokens.word, tokens.shape
    place = numbers.places[slot_of(numbers.keys, numbers.places, words[at])]
    if place == MISSING:
        return np.nan, at + 1
    is_dictated = _sign_at(words, signs, at + 1)[0] & _SPOKEN_POINT and _is_number(tokens, signs, at + 2)
    if shapes[at] & WORD or is_dictated:
        return _spoken_number(tokens, numbers, signs, at)
    value = numbers.values[place]
    if words[at - 1] == symbol_hash(_POINT) and shapes[at - 1] & SPACED and not shapes[at] & SPACED:
        return value / 10.0 ** (tokens.end[at] - tokens.start[at]), at + 1
    if words[at + 1] == symbol_hash(_COMMA) and shapes[at + 2] & (NUMBER | SPACED) == NUMBER:
        digits = tokens.end[at + 2] - tokens.start[at + 2]
        place = numbers.places[slot_of(numbers.keys, numbers.places, words[at + 2])]
        # "5,10 mm" is a list, as nobody measures to a hundredth of a millimetre.
        is_decimal = digits == 1 or (digits == 2 and not _unit_after(tokens, signs, at + 3)[0] & _MM)
        if is_decimal and place != MISSING:
            return value + numbers.values[place] / 10.0**digits, at + 3
    return value, at + 1


@inlined
def _joint_after(tokens: Tokens, signs: Lookup, end: int) -> tuple[int, int]:
    """What joins a number to the next, past any name of an axis, and where that one starts."""
    words, at = tokens.word, end
    while at - end < 3 and (
        words[at] == symbol_hash(_OPEN)
        or words[at] == symbol_hash(_CLOSE)
        or _sign_at(words, signs, at)[0] & _AXIS
    ):
        at += 1
    bits, after = _sign_at(words, signs, at)
    if not bits and words[at] == symbol_hash(_COMMA):
        bits, after = _LIST, at + 1
    bits &= _TIMES if at > end else _TIMES | _RANGE | _LIST
    return (bits, after) if bits and _is_number(tokens, signs, after) else (0, end)


@inlined
def _is_numbering(tokens: Tokens, signs: Lookup, at: int) -> bool:
    """Whether a number is that of an image or a segment: "image 45", "S6", "3:45"."""
    is_after_colon = tokens.word[at - 1] == symbol_hash(_COLON) and not tokens.shape[at] & SPACED
    for first in range(max(at - 4, 0), at):
        bits, end = _sign_at(tokens.word, signs, first)
        if bits & _NUMBERED and end == at:
            return True
    follows_date = at > 3 and tokens.shape[at - 4] & NUMBER and not tokens.shape[at - 3] & (CONTENT | SPACED)
    is_dated = follows_date and tokens.word[at - 3] != symbol_hash(_COMMA)  # "2022/3/1: 8 x 6 mm"
    return bool(is_after_colon and tokens.shape[at - 2] & NUMBER and not is_dated)


@compiled
def _read(
    tokens: Tokens, starts: Ints, sentences: Ints, numbers: _Numbers, signs: Lookup
) -> tuple[Ints, Floats]:
    found, lengths = np.empty((len(starts), 3), np.int32), np.empty((len(starts), 3))
    firsts, ends = np.empty(_MOST_NUMBERS, np.int64), np.empty(_MOST_NUMBERS, np.int64)
    joints, units = np.empty(_MOST_NUMBERS, np.int64), np.empty(_MOST_NUMBERS, np.int64)
    values, is_listed = np.empty(_MOST_NUMBERS), np.empty(_MOST_NUMBERS, np.bool_)
    count, reached = 0, 0
    for place in range(len(starts)):
        at = int(starts[place])
        if place and sentences[place] == sentences[place - 1] and at < reached:
            continue
        # A chain of numbers and what joins them. Those with no unit take that of the next.
        links, joint = 0, _LIST
        while joint and links < _MOST_NUMBERS:
            values[links], end = _number_at(tokens, numbers, signs, at)
            unit, end = _unit_after(tokens, signs, end)
            is_bare_point = values[links] < 1 and tokens.word[at - 1] == symbol_hash(_POINT)
            firsts[links], ends[links], units[links] = at - is_bare_point, end, unit
            is_numbering = not unit and _is_numbering(tokens, signs, at)
            joint, at = _joint_after(tokens, signs, end)
            if unit & _TIMES and tokens.shape[end] & NUMBER:
                joint, at = _TIMES, end
            elif unit and _sign_at(tokens.word, signs, end)[0] & _POWER and not tokens.shape[end] & SPACED:
                # "120 mm3" is a volume, but "12 x 10 mm2" still gives two sides.
                units[links] *= links > 0 and joints[links - 1] == _TIMES
            joint *= not is_numbering and (not unit or joint == _TIMES)
            joints[links], is_listed[links] = joint, tokens.shape[at - 1] & CONTENT != 0
            links, reached = links + 1, end
        if not units[links - 1] and (links == 1 or joints[0] == _TIMES):
            units[links - 1] = _unit_before(tokens, signs, firsts[0])
            firsts[0] -= units[links - 1] != 0
        for link in range(links - 2, -1, -1):
            # "4, 5 and 7 mm" is a list. In "of 2019, 7 mm" the comma joins nothing.
            is_listed[link] |= link + 2 < links and joints[link + 1] == _LIST and is_listed[link + 1]
            if not units[link] and (
                joints[link] != _LIST or (is_listed[link] and values[link] < _LARGEST_LISTED)
            ):
                units[link] = units[link + 1]
        count = _add_chain(
            found, lengths, count, firsts, ends, joints, units, values, links, sentences[place]
        )
    return found[:count], lengths[:count]


@inlined
def _add_chain(
    found: Ints, lengths: Floats, count: int, firsts: Ints, ends: Ints, joints: Ints, units: Ints,
    values: Floats, links: int, sentence: int,
) -> int:  # fmt: skip
    joint = 0
    for link in range(links):
        value = values[link] * (10.0 if units[link] & _CM else 1.0)
        if not (units[link] and value >= 0 and count < len(found) + (joint != 0)):
            joint = 0
            continue
        if joint == _TIMES:
            row = count - 1
            lengths[row, 0], lengths[row, 1] = max(lengths[row, 0], value), min(lengths[row, 1], value)
        elif joint == _RANGE:
            row = count - 1
            lengths[row, 0], lengths[row, 1], lengths[row, 2] = value, value, lengths[row, 0]
        else:
            row, count = count, count + 1
            found[row, 0], found[row, 2] = firsts[link], sentence
            lengths[row, 0], lengths[row, 1], lengths[row, 2] = value, value, 0.0
        found[row, 1], joint = ends[link], joints[link] & ~_LIST
    return count
