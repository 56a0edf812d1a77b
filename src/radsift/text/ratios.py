"""The value that a report gives a ratio: "60%", "0.6", "0,6" or "16/28"."""

import re

from radsift.text import codes
from radsift.text.corpus import Corpus
from radsift.text.tokens import NUMBER

_REACH = 8
_NUMBER = r"\d+(?:[.,．]\d+)?"
_VALUE = re.compile(rf"({_NUMBER})(?:\s*(?:[a-z]m)?\s*[/:／]\s*({_NUMBER}))?(\s*[%％])?", re.IGNORECASE)
# A larger number with no sign is a percentage or, below the next one, no ratio: a date, a size.
_LARGEST_FRACTION, _PERCENTAGES = 1, (25, 100)


def stated_ratio(corpus: Corpus, report: int, start: int, stop: int) -> tuple[float | None, int, int]:
    """The value that follows a ratio's name at the token `start`, with its first token and its end."""
    tokens, near = corpus.tokens, slice(start, min(stop, start + _REACH))
    columns = (each[near].tolist() for each in (corpus.marks.role, corpus.marks.hints, tokens.shape))
    for at, (role, hints, shape) in enumerate(zip(*columns, strict=True), start):
        if role in (codes.AND, codes.WITH) or hints & codes.NOUN:
            break
        if shape & NUMBER and (found := _VALUE.match(corpus.texts[report], tokens.start[at])):
            value, divisor = (float(re.sub("[,．]", ".", part or "1")) for part in found.groups()[:2])
            value /= divisor or float("nan")
            if found[3] or _PERCENTAGES[0] <= value <= _PERCENTAGES[1]:
                value /= 100
            end = at + int(tokens.end[at:stop].searchsorted(found.end())) + 1
            return (value, at, min(end, stop)) if value <= _LARGEST_FRACTION else (None, start, start)
    return None, start, start
