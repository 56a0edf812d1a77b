"""Cues that reach back over words already read. None goes below `floor`."""

from radsift.core.arrays import Ints, inlined
from radsift.text import codes as c
from radsift.text import tokens as tk
from radsift.text.assertions.roles import (
    NO_CUE,
    REACH,
    Words,
    is_pause,
    is_separator,
    opens_item,
    phrase_end,
    set_status,
    status_of,
)


@inlined
def reach_back(words: Words, floor: int, cue: int, end: int) -> None:
    """Apply a backward cue to its subject, and to the list that the subject closes."""
    shapes, roles, hints, manners, status, cues, is_landmark = words
    scope = roles[cue] & c.STATUS_MASK
    after = phrase_end(roles, cue)
    is_last = after >= end or not shapes[after] & tk.CONTENT
    fresh, in_list, is_place, item_end = True, False, False, cue
    # A topic is within the reach of a denial, and of a cue that has only a place or a manner before it.
    has_argument = manners[cue] & c.PREDICATE != 0
    takes_topic = scope == c.ABSENT or manners[cue] & c.GONE != 0
    has_verb = in_aside = has_noun = False
    for at in range(cue - 1, max(floor, cue - 2 * REACH) - 1, -1):
        role = roles[at]
        if role == c.INSIDE:
            continue
        if hints[at] & c.NOUN and has_noun and _ends_statement(words, floor, at):
            return
        has_noun = (has_noun or hints[at] & c.NOUN != 0) and not is_separator(role)
        has_verb |= role == c.VERB
        if (
            shapes[at + 1] & shapes[at] & tk.IDEOGRAPH
            and shapes[at + 1] & tk.SPACED
            and not fresh
            and _has_side(words, floor, at)
        ):
            return
        if role == c.COMMA and (in_aside or (fresh and has_verb)):
            # "The nodule, which was small, is not seen."
            in_aside = not in_aside
        elif in_aside:
            pass
        elif is_separator(role):
            # Clipped notes change subject at each comma: "adenocarcinoma, margins negative".
            if role == c.COMMA and roles[cue] >= c.EITHER and not (fresh or in_list or has_verb):
                return
            if fresh and not is_last and roles[cue] >= c.EITHER:
                return
            # "Cancer with invasion is suspected" and 浸潤、播種を疑う hedge both.
            is_joint = (
                manners[cue] == c.PROBABLE and roles[cue] < c.EITHER and (role == c.WITH or has_argument)
            )
            if role == c.WITH and not (fresh or has_verb or is_joint):
                return
            if not fresh and _starts_clause(shapes, roles, floor, at, scope, in_list, is_joint):
                return
            in_list, is_place = in_list or role != c.COMMA, False
        elif role in (c.COLON, c.OPEN) or is_pause(shapes, roles, at):
            if not fresh and not (role == c.OPEN and has_argument):
                return
        elif role == c.CLOSE:
            has_argument = True
        elif role in (c.RELATIVE, c.LINK):
            has_own_subject = role == c.RELATIVE and roles[at + 1] != c.VERB
            if not fresh and (scope != c.ABSENT or has_own_subject):
                return
        elif (scope == c.HISTORICAL and role == c.AFFIRMING) or (
            scope == c.HYPOTHETICAL and role in (c.PREPOSITION, c.DEFINITE)
        ):
            return
        elif role == c.TOPIC:
            if not fresh and (has_argument or not takes_topic):
                return
            has_argument, is_place = True, False
        elif role == c.OBJECT:
            has_argument, is_place = True, False
        elif role == c.PLACE:
            is_place, takes_topic = not fresh, takes_topic or fresh
        elif role != c.VERB and role < c.FORWARD and not hints[at] & (c.FILLER | c.BULLET):
            fresh = False
        if not (is_place or is_landmark[at] or status[at] == c.ABSENT):
            # In "cyst or mass is not excluded", the later hedge sets the grade.
            is_alternative = scope == c.UNCERTAIN and roles[cues[at]] == c.OR
            if scope == c.ABSENT or status[at] == c.PRESENT or is_alternative:
                status[at:item_end], cues[at:item_end] = scope, cue
        elif cues[at] == NO_CUE:
            cues[at:item_end] = cue
        if role == c.CHANGE and scope == c.ABSENT:
            return
        item_end = at


@inlined
def _has_side(words: Words, floor: int, last: int) -> bool:
    """Whether the unspaced word that ends here has a side. In clipped notes, that makes it a statement."""
    for at in range(last, max(floor, last - REACH) - 1, -1):
        if words.hints[at] & (c.LEFT | c.RIGHT):
            return True
        if words.roles[at] or words.shapes[at] & tk.SPACED:
            break
    return False


@inlined
def _ends_statement(words: Words, floor: int, noun: int) -> bool:
    """Whether this noun closes a statement with no punctuation: "small effusion pneumothorax not seen"."""
    shapes, roles = words.shapes, words.roles
    if opens_item(words, noun + 1):
        return True
    if roles[noun + 1] or not shapes[noun + 1] & tk.WORD or not words.hints[noun + 1] & (c.NOUN | c.QUALITY):
        return False
    at = noun - 1
    while at > floor and (roles[at] == c.MODIFIER or (not roles[at] and shapes[at] & tk.WORD)):
        at -= 1
    is_described = roles[at] in (c.DESCRIPTOR, c.AFFIRMING) or shapes[at] & tk.NUMBER != 0
    return bool(at >= floor and is_described and roles[at - 1] not in (c.DEFINITE, c.INSIDE))


@inlined
def _starts_clause(
    shapes: Ints, roles: Ints, floor: int, separator: int, scope: int, in_list: bool, is_joint: bool
) -> bool:
    """Whether the words before this separator are a statement of their own, beyond a backward cue's reach."""
    role = roles[separator]
    if role == c.OR:
        return False
    if role == c.AND and roles[separator - 1] == c.COMMA and not in_list and scope != c.ABSENT:
        return True
    if scope != c.ABSENT and not is_joint and (role == c.WITH or (role == c.COMMA and not in_list)):
        return True
    is_described = False
    for at in range(separator - 1, max(floor, separator - REACH) - 1, -1):
        if roles[at] in (c.VERB, c.AFFIRMING, c.DENYING):
            return True
        if is_separator(roles[at]) and at < separator - 1:
            break
        is_described |= roles[at] in (c.DESCRIPTOR, c.MODIFIER) or shapes[at] & tk.NUMBER != 0
        is_described |= is_joint and roles[at] in (c.PLACE, c.PREPOSITION)
    return is_described and ((role == c.COMMA and not in_list) or scope == c.UNCERTAIN)


@inlined
def mark_alternatives(words: Words, floor: int, cue: int) -> None:
    """In "atelectasis or pneumonia" neither is certain. In "two or three nodules" the nodules are."""
    shapes, roles, _, _, status, cues, _ = words
    if roles[cue] == c.OR and (shapes[cue - 1] & tk.NUMBER or roles[cue - 1] not in (c.NO_ROLE, c.COMMA)):
        return
    status[cue], cues[cue] = c.UNCERTAIN, cue
    for at in range(cue - 1, max(floor, cue - REACH) - 1, -1):
        if cues[at] != NO_CUE or not (roles[at] in (c.NO_ROLE, c.DESCRIPTOR, c.MODIFIER) or at == cue - 1):
            return
        status[at], cues[at] = c.UNCERTAIN, cue


@inlined
def is_bare_denial(words: Words, value: int, end: int) -> bool:
    """Whether a field's whole value is "no", "none", "0" or the like."""
    roles, after = words.roles, phrase_end(words.roles, value)
    if value >= end or not (status_of(roles[value]) == c.ABSENT or words.hints[value] & c.NO_VALUE):
        return False
    is_closed = (
        roles[after] in (c.COMMA, c.STOP, c.OPEN) or words.hints[after] & (c.FULL_STOP | c.BULLET) != 0
    )
    is_closed &= words.shapes[after + 1] & (tk.NUMBER | tk.SPACED) != tk.NUMBER  # "0,56"
    return bool(after >= end or words.shapes[after] & tk.NEW_LINE or (is_closed and roles[after] != c.DASH))


@inlined
def fill_field(words: Words, floor: int, colon: int, end: int) -> None:
    """A template's label takes the denial that opens its value: "Effusion: no pleural fluid"."""
    shapes, roles = words.shapes, words.roles
    value = phrase_end(roles, colon)
    if value >= end or not (status_of(roles[value]) == c.ABSENT or is_bare_denial(words, value, end)):
        return
    first, in_brackets = colon, False
    while first > max(floor, colon - REACH) and (in_brackets or roles[first - 1] != c.COLON):
        first -= 1
        in_brackets = roles[first] == c.CLOSE or (in_brackets and roles[first] != c.OPEN)
        # "Large left effusion: no loculation" describes a finding that is there.
        if not in_brackets and (roles[first] in (c.DESCRIPTOR, c.AFFIRMING) or shapes[first] & tk.NUMBER):
            if not is_bare_denial(words, value, end):
                return
            break
    for ahead in range(value, min(end, value + REACH)):
        if roles[ahead] == c.CHANGE:
            return
    set_status(words, first, colon, c.ABSENT, value)
