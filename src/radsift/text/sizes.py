"""Lengths that reports state, in millimetres: "3.2 x 2.1 cm", "a 15-mm nodule", "長径３㎝"."""

from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Floats, Ints
from radsift.core.runs import run_numbers
from radsift.text.corpus import Corpus
from radsift.text.matching import Matcher
from radsift.text.phrases import expand
from radsift.text.tokens import NUMBER, SPACED, word_hashes

# "27mmx34mm" makes one word of the unit and the x.
_UNITS = Matcher(
    [
        expand("mm|mms|mmx|millimet(er|re)(s)?|ミリ(メートル)?|㍉", {}),
        expand("cm|cms|cmx|centimet(er|re)(s)?|センチ(メートル)?|㌢", {}),
    ]
)
_MILLIMETRES = (1.0, 10.0)
_TIMES = frozenset(word_hashes("x", "×", "✕", "*", "by").tolist())
_RANGE = frozenset(word_hashes("-", "~", "to").tolist())
_POWERS = frozenset(word_hashes("2", "3", "²", "³", "^").tolist())
_HYPHEN, _POINT, _COMMA, _OPEN, _CLOSE, _SLASH = word_hashes("-", ".", ",", "(", ")", "/").tolist()
_AXES = frozenset(
    word_hashes("ap", "tr", "tv", "cc", "si", "ml", "trans", "transverse", "craniocaudal").tolist()
)


class Sizes(NamedTuple):
    """In order. Size s is the tokens `first[s] : end[s]`; report r has the sizes `bounds[r] : bounds[r + 1]`.

    "32 x 21 mm" is one size with a `longest` of 32 and a `shortest` of 21. A range counts as its upper end.
    "14/28 mm" is one size too.
    `corpus.spans(first, end)` gives offsets in the text.
    """

    first: Ints
    end: Ints
    longest: Floats
    shortest: Floats
    sentence: Ints
    bounds: Ints


def find_sizes(corpus: Corpus) -> Sizes:
    units, tokens = _UNITS.find(corpus), corpus.tokens
    reports = run_numbers(units.bounds)
    rows: list[tuple[int, int, float, float, int, int]] = []
    columns = (units.first, units.end, units.group, units.sentence, reports)
    for at, end, unit, sentence, report in zip(*(column.tolist() for column in columns), strict=True):
        is_area = tokens.word.item(end) in _POWERS and not tokens.shape[end] & SPACED
        # A line may break between a number and its unit.
        sentence -= bool(sentence and corpus.sentences.end[sentence - 1] == at)
        first, values = _numbers_before(corpus, corpus.texts[report], at, corpus.sentences.first[sentence])
        if not values or (is_area and len(values) == 1 and not _ends_in_x(corpus, report, at)):
            continue
        values = [round(value * _MILLIMETRES[unit], 3) for value in values]
        if rows and rows[-1][4:] == (sentence, report) and _continues(corpus, report, rows[-1][1], first):
            first, _, longest, shortest, _, _ = rows.pop()
            values += [longest, shortest]
        rows.append((first, end, max(values), min(values), sentence, report))
    table = np.array(rows, dtype=np.float64).reshape(-1, 6)
    firsts, ends, sentences, owners = table[:, [0, 1, 4, 5]].astype(np.int64).T
    bounds = np.searchsorted(owners, np.arange(len(corpus) + 1))
    return Sizes(firsts, ends, table[:, 2], table[:, 3], sentences, bounds)


def _numbers_before(corpus: Corpus, text: str, unit: int, floor: int) -> tuple[int, list[float]]:
    """The first token and the values of the numbers that share this unit."""
    words, shapes = corpus.tokens.word, corpus.tokens.shape
    first, values, is_range = unit, [], False
    at = unit - 1 - (words.item(unit - 1) == _HYPHEN)
    while at >= floor and shapes[at] & NUMBER:
        first, value = _number_ending_at(corpus, text, at)
        if value is None:
            return unit, []
        if not is_range:
            values.append(value)
        joint = words.item(first - 1)
        # "S6 - 12 mm" and "from 30 to 12 mm" are no ranges.
        is_range = joint in _RANGE and bool(shapes[first - 2] & NUMBER)
        if is_range and (_number_ending_at(corpus, text, first - 2)[1] or value) >= value:
            break
        if not is_range and joint not in _TIMES and joint != _SLASH:
            break
        at = first - 2
    return first, values


def _number_ending_at(corpus: Corpus, text: str, at: int) -> tuple[int, float | None]:
    """Takes in a decimal comma, as in "3,2", and a bare point, as in ".8"."""
    words, starts, ends, shapes, _ = corpus.tokens
    first, digits = at, text[starts[at] : ends[at]]
    if not shapes[at] & SPACED:
        if words.item(at - 1) == _POINT and shapes[at - 1] & SPACED:
            first, digits = at - 1, "." + digits
        elif words.item(at - 1) == _COMMA and shapes[at - 2] & NUMBER and len(digits) == 1:
            first, digits = at - 2, f"{text[starts[at - 2] : ends[at - 2]]}.{digits}"
    try:
        return first, float(digits.replace("．", "."))
    except ValueError:
        return first, None


def _continues(corpus: Corpus, report: int, end: int, first: int) -> bool:
    """Whether two lengths are sides of one thing: "3 cm x 2 cm", "3 cm (AP) x 2 cm"."""
    between = [word for word in corpus.tokens.word[end:first].tolist() if word not in (_OPEN, _CLOSE, *_AXES)]
    return len(between) == 1 and between[0] in _TIMES if between else _ends_in_x(corpus, report, end - 1)


def _ends_in_x(corpus: Corpus, report: int, at: int) -> bool:
    return corpus.texts[report][corpus.tokens.end[at] - 1] in "xXｘＸ"
