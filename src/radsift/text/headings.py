"""Telling headings and the labels of a template's fields from the same words in a sentence."""

from radsift.core.arrays import inlined
from radsift.text import codes
from radsift.text import tokens as tk
from radsift.text.marks import Marks
from radsift.text.tokens import Tokens

_MAX_FIELD_WORDS, _MAX_FIELD_IDEOGRAPHS = 5, 12
_MAX_DECORATION, _MAX_REMARK = 8, 20


@inlined
def heading_end(tokens: Tokens, marks: Marks, at: int, opens_sentence: bool) -> int:
    """Where the known heading at this token ends, or 0 if its words are only part of a sentence."""
    shapes, roles = tokens.shape, marks.role
    after = end = at + int(marks.heading_length[at])
    bracketed = _is_ornament(tokens, marks, at - 1) and _is_ornament(tokens, marks, after)
    bracketed &= not shapes[at] & tk.SPACED and not shapes[after] & tk.SPACED
    after = end = _after_remark(tokens, marks, after)
    while end - after < _MAX_DECORATION and not shapes[end] & (tk.CONTENT | tk.NEW_LINE):
        if roles[end] == codes.COLON:
            # In mid-sentence "given the history: ..." is prose, and a left-out section must not start there.
            is_body = marks.heading[at] - 1 < codes.INDICATION and not shapes[at] & tk.IDEOGRAPH
            stands_out = shapes[at] & tk.CAPITAL or (shapes[at] & tk.IDEOGRAPH and shapes[at] & tk.SPACED)
            return end + 1 if opens_sentence or is_body or stands_out or shapes[at] & tk.NEW_LINE else 0
        end += 1
    if bracketed and (opens_sentence or shapes[at] & tk.IDEOGRAPH):
        return after + 1
    if not opens_sentence and (
        not shapes[at] & tk.NEW_LINE or shapes[at] & (tk.WORD | tk.CAPITAL) == tk.WORD
    ):
        return 0
    if shapes[end] & tk.NEW_LINE:
        # Alone on its line, unless it is the last word of a wrapped sentence.
        return 0 if marks.hints[after] & codes.FULL_STOP and not opens_sentence else end
    shouted = shapes[at] & tk.ALL_CAPS and shapes[end] & (tk.CAPITAL | tk.ALL_CAPS) == tk.CAPITAL
    spaced_off = shapes[after] & (tk.IDEOGRAPH | tk.SPACED) == tk.IDEOGRAPH | tk.SPACED
    closed = roles[after] == codes.DASH or (roles[after] == codes.CLOSE and shapes[at] & tk.IDEOGRAPH)
    return end if shouted or closed or (spaced_off and shapes[at] & tk.IDEOGRAPH) else 0


@inlined
def _after_remark(tokens: Tokens, marks: Marks, at: int) -> int:
    """Pass over the date or author in "ADDENDUM (3 May, 10:15):"."""
    if marks.role[at] != codes.OPEN:
        return at
    for end in range(at + 1, at + _MAX_REMARK):
        if tokens.shape[end] & tk.NEW_LINE:
            break
        if marks.role[end] == codes.CLOSE:
            return end + 1 if marks.role[end + 1] == codes.COLON else at
    return at


@inlined
def report_heading_end(tokens: Tokens, marks: Marks, first: int) -> tuple[int, int]:
    """The heading and end of a label that names a whole report, as in "Overnight resident wet read:"."""
    heading = 0
    for at in range(first, first + _MAX_FIELD_IDEOGRAPHS):
        if at > first and (tokens.shape[at] & tk.NEW_LINE or marks.hints[at] & codes.FULL_STOP):
            break
        if marks.role[at] == codes.COLON and not tokens.shape[at + 1] & tokens.shape[at - 1] & tk.NUMBER:
            return heading, at + 1 if heading else 0
        if marks.role[at] in (codes.VERB, codes.COMMA) or marks.hints[at] & codes.NOUN:
            break
        if not heading and marks.heading[at] > codes.PRELIMINARY:
            heading = marks.heading[at] - 1
    return 0, 0


@inlined
def is_field(tokens: Tokens, marks: Marks, first: int) -> bool:
    """Whether a short label and a colon start here."""
    shapes = tokens.shape
    longest = _MAX_FIELD_IDEOGRAPHS if shapes[first] & tk.IDEOGRAPH else _MAX_FIELD_WORDS
    for at in range(first + 1, first + longest + 1):
        if shapes[at] & tk.NEW_LINE or marks.hints[at] & codes.FULL_STOP:
            return False
        if marks.role[at] == codes.COLON:
            return not shapes[at + 1] & shapes[at - 1] & tk.NUMBER
        if marks.heading[at] and shapes[at] & tk.CAPITAL and heading_end(tokens, marks, at, False):
            return False
    return False


@inlined
def _is_ornament(tokens: Tokens, marks: Marks, at: int) -> bool:
    """A bracket, star or the like."""
    if tokens.shape[at] & tk.CONTENT or marks.hints[at] & codes.FULL_STOP:
        return False
    return marks.role[at] in (codes.NO_ROLE, codes.OPEN, codes.CLOSE)
