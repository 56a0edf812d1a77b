"""Tick boxes, which overrule what the words beside them would say as prose.

An option that is not ticked is absent. A label takes the status of its ticked answer: "Effusion: ☐ Yes ☒ No".
"""

import numpy as np

from radsift.core.arrays import Ints, compiled, inlined
from radsift.text import codes as c
from radsift.text import tokens as tk
from radsift.text.assertions.roles import NO_CUE, REACH, Words, phrase_end, set_status, status_of

_BOX = c.TICKED | c.UNTICKED
_UNANSWERED = -1


@compiled
def read_boxes(words: Words, bounds: Ints) -> None:
    for report in range(len(bounds) - 1):
        first, end = bounds[report], bounds[report + 1] - 1
        boxes = first + np.flatnonzero(words.manners[first:end] & _BOX)
        # Squares are bullets too. They are boxes only where both kinds occur.
        has_both = len(boxes) > 0 and words.manners[boxes].min() != words.manners[boxes].max()
        _read_report(words, boxes if has_both else boxes[words.hints[boxes] & c.BULLET == 0], first)


@inlined
def _read_report(words: Words, boxes: Ints, floor: int) -> None:
    label = label_end = floor
    answer, has_answers, follows = _UNANSWERED, False, False
    for box in boxes:
        after = phrase_end(words.roles, box)
        before = _piece_start(words, floor, box)
        if (before == floor and floor == label_end) or not _is_in_box(words, before - 1):
            follows = before < box and _ends_in_box(words, box)
        first, end = _option_before(words, before, box) if follows else (after, _option_end(words, after))
        text_end = first if follows else box
        if floor < text_end:
            # Words since the last option are a new label, even from the line above.
            start = _piece_start(words, floor, text_end if before < text_end else text_end - 1)
            if _has_content(words, start, text_end):
                label, label_end, answer, has_answers = start, text_end, _UNANSWERED, False
        status = _bare_status(words, first, end)
        has_answers |= status != c.PRESENT
        if words.manners[box] & c.UNTICKED:
            set_status(words, first, end, c.ABSENT, box)
        else:
            for at in range(first, end):
                if not first <= words.cues[at] < end:
                    set_status(words, at, at + 1, c.PRESENT, NO_CUE)
            if answer != c.PRESENT and (status != c.PRESENT or has_answers or answer == _UNANSWERED):
                answer = status
                _answer_label(words, label, label_end, status, first)
        if answer == _UNANSWERED and has_answers:
            _answer_label(words, label, label_end, c.HYPOTHETICAL, box)
        floor = max(after, end)


@inlined
def _answer_label(words: Words, first: int, end: int, status: int, cue: int) -> None:
    for at in range(first, end):
        # A label's own cue stands, as in "History of stroke: ☒ Yes", unless the answer is no.
        is_own = first <= words.cues[at] < end and words.shapes[words.cues[at]] & tk.CONTENT
        if status != c.PRESENT or not is_own:
            set_status(words, at, at + 1, status, cue if status else NO_CUE)


@inlined
def _is_in_box(words: Words, at: int) -> bool:
    """Whether this token is part of a box that the next one follows on the same line."""
    is_joined = not words.shapes[at + 1] & tk.NEW_LINE
    while words.roles[at] == c.INSIDE:
        at -= 1
    return bool(is_joined and words.manners[at] & _BOX)


@inlined
def _is_boundary(words: Words, at: int) -> bool:
    """Whether a line or a sentence starts at this token."""
    is_stopped = words.hints[at - 1] & c.FULL_STOP and not words.manners[at] & _BOX
    return bool(words.shapes[at] & tk.NEW_LINE or (is_stopped and words.roles[at - 1] < c.FORWARD))


@inlined
def _piece_start(words: Words, floor: int, at: int) -> int:
    """Where the line or sentence that holds this token starts."""
    lowest = max(floor, at - REACH)
    while at > lowest and not _is_boundary(words, at):
        at -= 1
    return at


@inlined
def _ends_in_box(words: Words, box: int) -> bool:
    """Whether the boxes of this line stand after their options: "Yes ☐ No ☒"."""
    last, at = box, box + 1
    while not _is_boundary(words, at) and at < box + REACH:
        if words.manners[at] & _BOX or (words.shapes[at] & tk.CONTENT and words.roles[at] != c.INSIDE):
            last = at
        at += 1
    return bool(words.manners[last] & _BOX)


@inlined
def _option_before(words: Words, first: int, box: int) -> tuple[int, int]:
    """The words that a box follows, without their label: after a colon, or a closing "yes" or "no"."""
    at = box - 1
    while words.roles[at] == c.INSIDE and at > first:
        at -= 1
    if words.roles[at] >= c.BACKWARD or words.roles[at] == c.STOP:
        return at, box
    for at in range(box - 2, first, -1):
        if words.roles[at] == c.COLON:
            return at + 1, box
    return first, box


@inlined
def _option_end(words: Words, first: int) -> int:
    """An option runs to the next box or line, but not into the label of the next question."""
    at = first
    while not (_is_boundary(words, at) or words.manners[at] & _BOX):
        if words.roles[at] == c.COLON and words.manners[at + 1] & _BOX:
            return phrase_end(words.roles, first)
        at += 1
    return at


@inlined
def _has_content(words: Words, first: int, end: int) -> bool:
    """Whether these tokens can be a label. A finished sentence is none."""
    is_finished = words.hints[end - 1] & c.FULL_STOP and words.roles[end - 1] < c.FORWARD
    while first < end and not words.shapes[first] & tk.CONTENT:
        first += 1
    return bool(first < end and not is_finished)


@inlined
def _bare_status(words: Words, first: int, end: int) -> int:
    """The status of an option that is nothing but a cue, such as "no" or "possible". Otherwise PRESENT."""
    if first == end:
        return c.PRESENT
    for at in range(phrase_end(words.roles, first), end):
        if words.shapes[at] & tk.CONTENT and not words.roles[at]:
            return c.PRESENT
    return c.ABSENT if words.hints[first] & c.NO_VALUE else status_of(words.roles[first])
