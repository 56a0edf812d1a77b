"""Cues that reach back over words already read. None goes below `floor`."""

from radsift.core.arrays import Ints, inlined
from radsift.text import codes as c
from radsift.text import tokens as tk
from radsift.text.assertions.roles import NO_CUE, REACH, Words, is_pause, is_separator, phrase_end, status_of


@inlined
def reach_back(words: Words, floor: int, cue: int, end: int) -> None:
    """Apply a backward cue to its subject, and to the list that the subject closes."""
    shapes, roles, hints, status, cues, is_landmark = words
    scope = roles[cue] & c.STATUS_MASK
    after = phrase_end(roles, cue)
    is_last = after >= end or not shapes[after] & tk.CONTENT
    fresh, in_list, has_argument, is_place, item_end = True, False, False, False, cue
    has_verb = in_aside = False
    for at in range(cue - 1, max(floor, cue - 2 * REACH) - 1, -1):
        role = roles[at]
        if role == c.INSIDE:
            continue
        has_verb |= role == c.VERB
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
            if role == c.WITH and not (fresh or has_verb):
                return
            if not fresh and _starts_clause(shapes, roles, floor, at, scope, in_list):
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
            if not fresh and (has_argument or scope != c.ABSENT):
                return
            has_argument, is_place = True, False
        elif role == c.OBJECT:
            has_argument, is_place = True, False
        elif role == c.PLACE:
            is_place = not fresh
        elif role != c.VERB and role < c.FORWARD and not hints[at] & (c.FILLER | c.BULLET):
            fresh = False
        if not (is_place or is_landmark[at] or status[at] == c.ABSENT):
            if scope == c.ABSENT or status[at] == c.PRESENT:
                status[at:item_end], cues[at:item_end] = scope, cue
        elif cues[at] == NO_CUE:
            cues[at:item_end] = cue
        if role == c.CHANGE and scope == c.ABSENT:
            return
        item_end = at


@inlined
def _starts_clause(shapes: Ints, roles: Ints, floor: int, separator: int, scope: int, in_list: bool) -> bool:
    """Whether the words before this separator are a statement of their own, beyond a backward cue's reach."""
    role = roles[separator]
    if role == c.OR:
        return False
    if role == c.AND and roles[separator - 1] == c.COMMA and not in_list and scope != c.ABSENT:
        return True
    if scope != c.ABSENT and (role == c.WITH or (role == c.COMMA and not in_list)):
        return True
    is_described = False
    for at in range(separator - 1, max(floor, separator - REACH) - 1, -1):
        if roles[at] in (c.VERB, c.AFFIRMING, c.DENYING):
            return True
        if is_separator(roles[at]) and at < separator - 1:
            break
        is_described |= roles[at] in (c.DESCRIPTOR, c.MODIFIER) or shapes[at] & tk.NUMBER != 0
    return is_described and ((role == c.COMMA and not in_list) or scope == c.UNCERTAIN)


@inlined
def mark_alternatives(words: Words, floor: int, cue: int) -> None:
    """In "atelectasis or pneumonia" neither is certain. In "two or three nodules" the nodules are."""
    shapes, roles, _, status, cues, _ = words
    if roles[cue] == c.OR and (shapes[cue - 1] & tk.NUMBER or roles[cue - 1] not in (c.NO_ROLE, c.COMMA)):
        return
    status[cue], cues[cue] = c.UNCERTAIN, cue
    for at in range(cue - 1, max(floor, cue - REACH) - 1, -1):
        if cues[at] != NO_CUE or not (roles[at] in (c.NO_ROLE, c.DESCRIPTOR, c.MODIFIER) or at == cue - 1):
            return
        status[at], cues[at] = c.UNCERTAIN, cue


@inlined
def fill_field(words: Words, floor: int, colon: int, end: int) -> None:
    """A template's label takes the denial that opens its value: "Effusion: no pleural fluid"."""
    shapes, roles, hints, status, cues, _ = words
    value = colon + 1
    if value >= end:
        return
    denies = status_of(roles[value]) == c.ABSENT
    is_alone = value + 1 == end or roles[value + 1] in (c.COMMA, c.STOP) or hints[value + 1] & c.FULL_STOP
    if not (denies or (hints[value] & c.NO_VALUE and is_alone)):
        return
    first = colon
    while first > max(floor, colon - REACH) and roles[first - 1] != c.COLON:
        first -= 1
        # "Large left effusion: no loculation" describes a finding that is there.
        if roles[first] in (c.DESCRIPTOR, c.AFFIRMING) or shapes[first] & tk.NUMBER:
            return
    for ahead in range(value, min(end, value + REACH)):
        if roles[ahead] == c.CHANGE:
            return
    status[first:colon], cues[first:colon] = c.ABSENT, value
