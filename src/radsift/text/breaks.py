"""Where one sentence ends and the next starts: at a full stop, a line break, a capital or a list mark."""

from radsift.core.arrays import inlined
from radsift.text import codes
from radsift.text import tokens as tk
from radsift.text.headings import heading_end, is_field
from radsift.text.marks import Marks, starts_own_line
from radsift.text.tokens import EDGE, Tokens, symbol_hash

# A line this long was probably broken by the width of the page. An ideograph is about three letters' worth.
_WRAPPED_LINE, _WRAPPED_IDEOGRAPHS = 40, 20
_MAX_LINE_TOKENS = 60
_POINT, _QUESTION = map(ord, ".?")


@inlined
def is_break(tokens: Tokens, marks: Marks, first: int, at: int, colon: int) -> bool:
    """Whether the sentence that began at `first` ends before this token. `colon` is its latest, or 0."""
    shapes, hints = tokens.shape, marks.hints
    if hints[at - 1] & codes.FULL_STOP and _is_full_stop(tokens, marks, at - 1):
        return True
    if marks.heading[at] and marks.role[at] != codes.INSIDE and heading_end(tokens, marks, at, False):
        # The last word of an unknown heading, as in "Bone Findings:", is not a heading of its own.
        is_label_end = (
            at - first == 1 and not shapes[at] & tk.NEW_LINE and marks.heading[at] - 1 == codes.FINDINGS
        )
        return not (
            is_label_end and marks.role[first] == codes.NO_ROLE and not hints[first] & codes.PLACEHOLDER
        )
    if shapes[at] & tk.NEW_LINE:
        return not _is_wrapped(tokens, marks, first, at)
    if not shapes[at] & tk.CAPITAL:
        return False
    # Run-together templates ("Effusion: none Pneumothorax: small") and list items.
    if colon and at > colon + 1 and is_field(tokens, marks, at):
        return not shapes[at] & shapes[at - 1] & tk.ALL_CAPS or marks.role[at - 1] >= codes.FORWARD
    # A missing full stop: "No pneumothorax Small effusion", "COMPARISON: None Large mass".
    follows_word = shapes[at - 1] & (tk.WORD | tk.CAPITAL) == tk.WORD or (
        marks.role[at - 1] == codes.EITHER + codes.ABSENT and hints[at - 1] & codes.PLACEHOLDER
    )
    if follows_word and not hints[at - 1] & codes.UNFINISHED and _opens_statement(tokens, marks, at):
        # A table's row with nothing between its cells: "Pleural effusion Absent".
        is_value = (
            marks.role[at] >= codes.EITHER
            and hints[at - 1] & codes.NOUN
            and not _continues_line(shapes[at + 1])
        )
        return not (is_value or shapes[at] & tk.ALL_CAPS) and shapes[at] & tk.SPACED != 0
    is_bullet = hints[at - 1] & codes.BULLET and marks.role[at - 1] != codes.DASH and at - 2 != colon
    return bool(is_bullet and shapes[at - 1] & shapes[at] & tk.SPACED)


@inlined
def skip_list_marks(tokens: Tokens, marks: Marks, at: int, stop: int) -> int:
    """Pass over bullets, stray stops and numbering, so that a sentence starts at its first word."""
    words, shapes = tokens.word, tokens.shape
    while at < stop and not shapes[at] & (tk.WORD | tk.IDEOGRAPH):
        if marks.role[at + 1] == codes.INSIDE and shapes[at + 1] & tk.WORD:
            break
        if shapes[at] & tk.NUMBER:
            if not _is_numbering(tokens, marks, at):
                break
        elif words[at] == symbol_hash(_QUESTION) and shapes[at + 1] & tk.CONTENT:
            break
        at += 1
    return at


@inlined
def _is_numbering(tokens: Tokens, marks: Marks, at: int) -> bool:
    return bool(
        tokens.shape[at] & tk.NUMBER != 0
        and tokens.end[at] - tokens.start[at] <= 2
        and (tokens.word[at + 1] == symbol_hash(_POINT) or marks.role[at + 1] == codes.CLOSE)
    )


@inlined
def _continues_line(shape: int) -> bool:
    return shape & tk.CONTENT != 0 and not shape & tk.NEW_LINE


@inlined
def _opens_statement(tokens: Tokens, marks: Marks, at: int) -> bool:
    role, is_letter = marks.role[at], tokens.end[at] - tokens.start[at] == 1
    return not is_letter and (
        role in (codes.DESCRIPTOR, codes.MODIFIER, codes.DEFINITE, codes.VERB) or role >= codes.EITHER
    )


@inlined
def _is_full_stop(tokens: Tokens, marks: Marks, at: int) -> bool:
    words, shapes, roles = tokens.word, tokens.shape, marks.role
    following = shapes[at + 1]
    if roles[at + 1] in (codes.INSIDE, codes.CLOSE, codes.COMMA) or (
        roles[at + 1] in (codes.TOPIC, codes.OBJECT) and shapes[at - 1] & tk.WORD
    ):
        return bool(following & tk.NEW_LINE)
    if following & tk.NEW_LINE and not marks.hints[at] & codes.ABBREVIATION:
        return True
    if words[at] == symbol_hash(_QUESTION) and marks.hints[at + 1] & (codes.NO_VALUE | codes.YES_VALUE):
        return False
    # "Effusion? No" and "Effusion ..... none" are one statement each.
    is_answered = (
        following & tk.WORD and roles[at + 1] != codes.NO_ROLE and not _continues_line(shapes[at + 2])
    )
    if words[at] == words[at + 1] or (is_answered and words[at] == words[at - 1]):
        return bool(following & tk.SPACED and not is_answered)
    if words[at] == symbol_hash(_QUESTION):
        is_query_sign = shapes[at] & tk.SPACED and not following & tk.SPACED
        return bool(following & (tk.CAPITAL | tk.IDEOGRAPH | tk.NUMBER)) and not (
            is_answered or is_query_sign
        )
    if words[at] != symbol_hash(_POINT):
        return True
    if roles[at] == codes.INSIDE:
        return False
    if marks.hints[at] & codes.ABBREVIATION:
        # An abbreviation may end its sentence too: "Erguss re. Kein Pneumothorax."
        # Between two nouns only a verb shows it: "Erguss bds. Infiltrate sind", but "Fraktur li. Radius".
        follows_noun = shapes[at - 2] & tk.WORD and shapes[at - 2] & (tk.CAPITAL | tk.SPACED) != tk.SPACED
        is_plain = roles[at - 2] == roles[at - 1] == codes.NO_ROLE
        is_subject = follows_noun and is_plain and roles[at + 2] == codes.VERB
        is_capital = following & (tk.CAPITAL | tk.ALL_CAPS) == tk.CAPITAL
        return is_capital and bool(is_subject or _opens_statement(tokens, marks, at + 1))
    if following & tk.NUMBER and shapes[at] & tk.SPACED and not following & tk.SPACED:
        return False
    is_initial = shapes[at - 1] & tk.CAPITAL and tokens.end[at - 1] - tokens.start[at - 1] == 1
    is_lower = following & (tk.WORD | tk.CAPITAL) == tk.WORD
    if is_initial and not following & tk.SPACED and tokens.end[at + 1] - tokens.start[at + 1] == 1:
        return not following & tk.CAPITAL  # "E.T. tube"
    if marks.hints[at - 1] & codes.ABBREVIATION:
        is_joined = following & ~shapes[at - 1] & tk.ALL_CAPS and not _closes_measure(tokens, marks, at)
        return not (is_lower or is_joined)
    return not (is_lower and is_initial)


@inlined
def _closes_measure(tokens: Tokens, marks: Marks, stop: int) -> bool:
    """Whether a size ends its statement: "nodule measures 6 mm. LLL clear", but not "a 6 mm. LLL nodule"."""
    if not tokens.shape[stop - 2] & tk.NUMBER:
        return False
    before = stop - 3
    if before > 1 and tokens.shape[before - 1] & tk.NUMBER and tokens.word[before] != EDGE:
        before -= 2  # "6 x 4 mm"
    role, is_article = marks.role[before], tokens.end[before] - tokens.start[before] <= 1
    is_listed = codes.DESCRIPTOR <= role <= codes.DEFINITE or role in (codes.AND, codes.WITH)
    return role == codes.COLON or not (is_article or is_listed)


@inlined
def _is_wrapped(tokens: Tokens, marks: Marks, first: int, at: int) -> bool:
    """Whether the line break before this token falls inside a sentence."""
    shapes, roles, hints = tokens.shape, marks.role, marks.hints
    shape, previous = shapes[at], at - 1
    if roles[at] == codes.INSIDE:
        return True
    if hints[at] & codes.BULLET and roles[previous] == codes.COLON:
        return bool(roles[at + 1] >= codes.EITHER and not _continues_line(shapes[at + 2]))
    if hints[at] & codes.BULLET or (roles[at] == codes.OPEN and shapes[at + 1] & tk.IDEOGRAPH):
        return False
    is_lower = shape & (tk.WORD | tk.CAPITAL) == tk.WORD
    if (
        _is_numbering(tokens, marks, at)
        and shapes[at + 2] & tk.CONTENT
        and not hints[previous] & codes.UNFINISHED
    ):
        return False
    if is_field(tokens, marks, at) and not (is_lower and shapes[first] & tk.CAPITAL):
        return False
    if roles[previous] == codes.COLON:
        return True
    is_field_value = roles[previous - 1] == codes.COLON or roles[previous - 1] == codes.DASH
    is_field_value |= (
        roles[previous] >= codes.EITHER
        and roles[previous - 1] == codes.NO_ROLE
        and starts_own_line(shape)
        and previous > first
    )
    if hints[previous] & codes.UNFINISHED and not (is_field_value and not is_lower):
        return True
    if is_lower and shapes[previous] & tk.NUMBER and hints[at] & codes.ABBREVIATION:
        return True
    if hints[previous] & codes.FINISHED:
        return False
    if roles[at] in (codes.OR, codes.COMMA, codes.CLOSE, codes.TOPIC, codes.OBJECT, codes.PLACE):
        return True
    if is_lower and shapes[first] & tk.CAPITAL:
        is_list_item = (
            shapes[first] & tk.NEW_LINE and tokens.end[previous] - tokens.start[first] < _WRAPPED_LINE // 2
        )
        return not (is_list_item and _opens_statement(tokens, marks, at))
    if shape & tk.NEW_PARAGRAPH or shape & (tk.CAPITAL | tk.ALL_CAPS) == tk.CAPITAL:
        return False
    # Case says nothing here. Wrapped prose has long lines, and full stops further on.
    line = previous
    while not shapes[line] & tk.NEW_LINE and previous - line < _MAX_LINE_TOKENS:
        line -= 1
    wrapped = _WRAPPED_IDEOGRAPHS if (shapes[previous] | shape) & tk.IDEOGRAPH else _WRAPPED_LINE
    if tokens.end[previous] - tokens.start[line] < wrapped:
        return False
    for ahead in range(at, at + 2 * _MAX_LINE_TOKENS):
        if tokens.word[ahead] == EDGE or shapes[ahead] & tk.NEW_PARAGRAPH:
            return False
        if hints[ahead] & codes.FULL_STOP:
            return True
    return True
