"""Cues that outlast their clause: a relative, a guideline or an earlier study, and the head of a list."""

from radsift.core.arrays import inlined
from radsift.text import codes as c
from radsift.text import tokens as tk
from radsift.text.assertions.roles import NO_CUE, REACH, Words, phrase_end, set_status, status_of

_LONGEST_OWNER = 6
_LONGEST_HEAD = 3


@inlined
def carry_on(words: Words, first: int, lasting: int, end: int) -> None:
    """What follows "her mother" or "guidelines" is not about this study, until the text comes back to it."""
    cue, is_particular = NO_CUE, False
    for at in range(lasting, end):
        role, hints = words.roles[at], words.hints[at]
        if words.manners[at] & c.LASTING:
            cue = NO_CUE if _is_still_there(words, at, end) else at
            if words.manners[at] & c.AROUND:
                _claim_subject(words, first, at, end)
        elif hints & c.THIS_STUDY and role != c.INSIDE:
            cue = NO_CUE
        # A guideline speaks of "a nodule", but is applied to "the nodule" or "a new nodule".
        is_particular &= not (words.hints[at - 1] & c.NOUN and not hints & c.NOUN) and role < c.COMMA
        is_particular |= (hints & c.NEWS != 0 and hints & c.ANOTHER != 0) or (
            role == c.DEFINITE and _is_general(words, cue, at)
        )
        if (is_particular or not cue) and words.manners[words.cues[at]] & c.LASTING and role != c.INSIDE:
            set_status(words, at, at + 1, c.PRESENT, NO_CUE)
        elif cue and not is_particular and words.status[at] in (c.PRESENT, c.UNCERTAIN):
            set_status(words, at, at + 1, status_of(words.roles[cue]), cue)


@inlined
def _is_general(words: Words, cue: int, definite: int) -> bool:
    """Whether "the" leaves the cue's topic. A relative or an earlier study may have "the same disease"."""
    is_owned = words.manners[cue] & c.AROUND and words.roles[definite - 1] != c.COMMA
    return status_of(words.roles[cue]) == c.HYPOTHETICAL and not is_owned


@inlined
def _is_still_there(words: Words, cue: int, end: int) -> bool:
    """As in "the last CT showed a cyst, which is unchanged"."""
    is_affirmed = False
    for at in range(cue, min(end, cue + REACH)):
        is_affirmed |= words.roles[at] == c.AFFIRMING and words.hints[at] & c.NEWS != 0
    return is_affirmed and status_of(words.roles[cue]) == c.HISTORICAL


@inlined
def _claim_subject(words: Words, first: int, cue: int, end: int) -> None:
    """The disease may come first: "cancer in her older sister", "melanoma (father, 52)"."""
    roles, at = words.roles, cue - 1
    while at > max(first, cue - _LONGEST_OWNER) and roles[at] in (
        c.NO_ROLE,
        c.DEFINITE,
        c.MODIFIER,
        c.INSIDE,
    ):
        if words.hints[at] & c.NOUN:
            return
        at -= 1
    if roles[at] == c.PREPOSITION and roles[at + 1] == c.INSIDE and at - 2 > first:
        at -= 2 * (roles[at - 2] == c.PREPOSITION)  # "in both of the brothers"
    is_last = True
    for after in range(phrase_end(roles, cue), min(end, cue + REACH)):
        is_last &= (
            not words.shapes[after] & tk.WORD
            or roles[after] in (c.PREPOSITION, c.AND)
            or roles[after] > c.FORWARD
        )
    if at <= first or not (
        roles[at] == c.PREPOSITION or (is_last and roles[at] in (c.COMMA, c.OPEN, c.DASH))
    ):
        return
    start = at - 1
    while start > max(first, at - REACH) and roles[start - 1] not in (c.STOP, c.COMMA, c.CAUSE, c.COLON):
        start -= 1
    for token in range(start, at):
        if words.status[token] == c.PRESENT:
            set_status(words, token, token + 1, status_of(roles[cue]), cue)


@inlined
def list_head(words: Words, first: int, end: int) -> int:
    """The cue of a line such as "No evidence of:" or "Resolved:", whose items stand on the lines below."""
    roles = words.roles
    for at in range(first, min(end, first + _LONGEST_HEAD)):
        if roles[at] >= c.FORWARD:
            after = phrase_end(roles, at)
            after += roles[after] == c.COLON
            is_head = words.shapes[after] & tk.NEW_LINE and not words.shapes[after - 1] & tk.CONTENT
            return (
                at
                if is_head and not words.hints[after - 1] & c.FULL_STOP and words.shapes[at] & tk.CONTENT
                else NO_CUE
            )
        if words.shapes[at] & tk.CONTENT and roles[at] not in (c.VERB, c.INSIDE):
            break
    return NO_CUE


@inlined
def take_item(words: Words, head: int, previous_end: int, first: int, end: int) -> bool:
    """Give a sentence the status of the list's head, if it is a bare item on the next line."""
    gap = 0
    for at in range(previous_end, first + 1):
        gap |= words.shapes[at]
    if gap & (tk.NEW_LINE | tk.NEW_PARAGRAPH) != tk.NEW_LINE or first - previous_end > _LONGEST_HEAD:
        return False
    for at in range(previous_end, end):
        role = words.roles[at]
        is_heading = at < first and words.shapes[at] & (tk.WORD | tk.IDEOGRAPH)
        if is_heading or role in (c.VERB, c.AFFIRMING, c.COLON, c.STOP) or status_of(role):
            return False
    # With no bullet or number, only a short line is an item.
    if first == previous_end and words.hints[end - 1] & c.FULL_STOP:
        return False
    set_status(words, first, end, status_of(words.roles[head]), head)
    return True
