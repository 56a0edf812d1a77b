"""Splitting reports into sentences and the headings between them."""

from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Ints, compiled
from radsift.text import codes
from radsift.text import tokens as tk
from radsift.text.breaks import is_break, skip_list_marks
from radsift.text.headings import heading_end, is_field, report_heading_end
from radsift.text.marks import Marks
from radsift.text.tokens import Tokens

NO_HEADING, FIELD = -1, -2
"""In place of a section: a plain sentence, and one that opens with an unknown heading such as "Lungs:"."""


class Pieces(NamedTuple):
    """Sentences and headings in order. Report r has the pieces `bounds[r] : bounds[r + 1]`."""

    first: Ints
    end: Ints
    heading: Ints
    bounds: Ints


def split(tokens: Tokens, marks: Marks) -> Pieces:
    return Pieces(*_split(tokens, marks))


@compiled
def _split(tokens: Tokens, marks: Marks) -> tuple[Ints, Ints, Ints, Ints]:
    words, shapes, roles, hints, headings = tokens.word, tokens.shape, marks.role, marks.hints, marks.heading
    firsts, ends = np.empty(len(words), np.int32), np.empty(len(words), np.int32)
    kinds = np.empty(len(words), np.int8)
    bounds = np.zeros(len(tokens.bounds), np.int64)
    count = 0
    for report in range(len(bounds) - 1):
        at, stop = tokens.bounds[report], tokens.bounds[report + 1] - 1
        while at < stop:
            at = skip_list_marks(tokens, marks, at, stop)
            if at == stop:
                break
            first, after_heading = at, heading_end(tokens, marks, at, True) if headings[at] else 0
            heading = headings[first] - 1
            if not after_heading and shapes[first] & tk.NEW_LINE:
                heading, after_heading = report_heading_end(tokens, marks, first)
            if after_heading:
                kinds[count], at = heading, after_heading
            else:
                kinds[count], colon = NO_HEADING, 0
                for at in range(first + 1, stop + 1):
                    # Most tokens fail this one cheap test.
                    if not (
                        shapes[at] & (tk.NEW_LINE | tk.CAPITAL)
                        | headings[at]
                        | hints[at - 1] & codes.FULL_STOP
                        | (roles[at] == codes.COLON)
                    ):
                        continue
                    if at == stop or is_break(tokens, marks, first, at, colon):
                        break
                    if roles[at] == codes.COLON and not shapes[at + 1] & shapes[at - 1] & tk.NUMBER:
                        if not colon and is_field(tokens, marks, first):
                            kinds[count] = FIELD
                        colon = at
            firsts[count], ends[count] = first, at
            count += 1
        bounds[report + 1] = count
    return firsts[:count], ends[:count], kinds[:count], bounds
