"""The assertion engine: the status of every token, and the cue that gave it.

One pass runs forwards through each sentence. A forward cue opens a scope that lasts until something ends it.
A backward cue walks back over the words that no earlier one has claimed. Every look ahead or behind is
bounded, so time is linear. The words are all in the language tables; only their roles are here.
"""

from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Flags, Ints, compiled, inlined
from radsift.text import codes as c
from radsift.text import tokens as tk
from radsift.text.marks import Marks
from radsift.text.sections import Sentences
from radsift.text.tokens import Tokens

NO_CUE = 0
_REACH = 48


class Assertions(NamedTuple):
    """Per token: its status, and the first token of its cue, or NO_CUE.

    A present token has a cue when it is a landmark inside a scope: "mass" in "no cavity in the mass".
    """

    status: Ints
    cue: Ints


def assert_tokens(tokens: Tokens, marks: Marks, sentences: Sentences) -> Assertions:
    return Assertions(*_assert(tokens.shape, marks.role, marks.hints, sentences.first, sentences.end))


@inlined
def phrase_end(roles: Ints, at: int) -> int:
    at += 1
    while roles[at] == c.INSIDE:
        at += 1
    return at


@inlined
def _is_separator(role: int) -> bool:
    return c.COMMA <= role <= c.WITH


@compiled
def _assert(shapes: Ints, roles: Ints, hints: Ints, firsts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    status, cues = np.zeros(len(roles), np.uint8), np.zeros(len(roles), np.int32)
    is_landmark = np.zeros(len(roles), np.bool_)
    for sentence in range(len(firsts)):
        first, end = firsts[sentence], ends[sentence]
        scope, cue, outer_scope, outer_cue = c.PRESENT, NO_CUE, c.PRESENT, NO_CUE
        # floor: how far back a cue may reach. fresh: no noun yet since the cue or the last conjunction.
        floor, fresh, landmark, verb_before, verb_after = first, True, False, False, False
        for at in range(first, end):
            role = roles[at]
            if role == c.NO_ROLE:
                fresh &= hints[at] & c.FILLER != 0
            elif role == c.INSIDE:
                pass
            elif role >= c.FORWARD or role == c.DENYING:
                cue_status = c.ABSENT if role == c.DENYING else role & c.STATUS_MASK
                if role >= c.BACKWARD and (role < c.EITHER or _looks_back(shapes, roles, hints, at, end)):
                    _reach_back(shapes, roles, hints, is_landmark, status, cues, floor, at, end)
                    floor, scope, cue, landmark = phrase_end(roles, at), c.PRESENT, NO_CUE, False
                    status[at:floor], cues[at:floor] = cue_status, at
                    continue
                # "No opacity to suggest pneumonia" and "evaluate for possible pneumonia" keep the outer cue.
                if cue_status == c.ABSENT or scope == c.PRESENT or scope == c.UNCERTAIN:
                    scope, cue, verb_after = cue_status, at, role == c.DENYING
                fresh, landmark = True, False
            elif _is_separator(role):
                if scope and not fresh and _ends_list(shapes, roles, at, end, scope, verb_before, verb_after):
                    scope, cue, verb_before = c.PRESENT, NO_CUE, False
                if role == c.OR and not scope and not landmark:
                    _mark_alternatives(shapes, roles, status, cues, floor, at)
                    scope, cue = status[at], cues[at]
                fresh, landmark = True, False
            elif role in (c.VERB, c.AFFIRMING):
                if scope > c.ABSENT and not fresh:
                    scope, cue = c.PRESENT, NO_CUE
                verb_after |= scope != c.PRESENT and role == c.VERB and not fresh
                verb_before |= scope == c.PRESENT and role == c.VERB
                landmark &= scope != c.PRESENT or role != c.VERB
            elif role in (c.DEFINITE, c.PREPOSITION):
                landmark |= not fresh or (role == c.PREPOSITION and scope == c.PRESENT and at > first)
            elif role == c.LINK:
                fresh, landmark = True, False
            elif role == c.VERSUS:
                if not scope:
                    _mark_alternatives(shapes, roles, status, cues, floor, at)
                    scope, cue = c.UNCERTAIN, at
                fresh, landmark = True, False
            elif role == c.OPEN:
                outer_scope, outer_cue = scope, cue
            elif role == c.CLOSE:
                scope, cue = outer_scope, outer_cue
            elif role == c.CHANGE:
                # "No change in the effusion" denies the change alone.
                if fresh and scope == c.ABSENT:
                    status[at], cues[at] = scope, cue
                    scope, cue = c.PRESENT, NO_CUE
                    continue
            elif role in (c.STOP, c.CAUSE, c.RELATIVE, c.COLON, c.DASH):
                if role == c.STOP or not (fresh and scope):
                    if role == c.COLON:
                        _fill_field(shapes, roles, status, cues, floor, at, end)
                    scope, cue, outer_scope, outer_cue = c.PRESENT, NO_CUE, c.PRESENT, NO_CUE
                    fresh, landmark, verb_before = True, False, False
                    floor = at if role in (c.STOP, c.CAUSE) else floor
            elif role == c.NEUTRAL:
                fresh = False
            is_landmark[at] = landmark
            if at < floor and role == c.INSIDE:
                continue
            if roles[at - 1] == c.PREFIX and not scope:
                status[at], cues[at] = c.ABSENT, at - 1
            else:
                status[at], cues[at] = c.PRESENT if landmark else scope, cue
    return status, cues


@inlined
def _looks_back(shapes: Ints, roles: Ints, hints: Ints, at: int, end: int) -> bool:
    """Whether a cue that can face either way has nothing after it to apply to."""
    after = phrase_end(roles, at)
    while after < min(end, at + _REACH) and hints[after] & c.FILLER and roles[after] == c.NO_ROLE:
        after += 1
    if after >= end:
        return True
    role = roles[after]
    if role == c.PREPOSITION:
        # "Pneumonia is likely in the left base", but "an opacity, likely in keeping with scar".
        return (roles[at - 1] != c.COMMA and at > 0 and not shapes[at] & tk.CAPITAL) or roles[
            at - 1
        ] == c.COLON
    if role in (c.OR, c.COLON, c.OPEN):
        return False
    return role in (c.STOP, c.COMMA, c.AND, c.WITH, c.CLOSE, c.DASH) or hints[after] & c.FULL_STOP != 0


@inlined
def _ends_list(
    shapes: Ints, roles: Ints, at: int, end: int, scope: int, verb_before: bool, verb_after: bool
) -> bool:
    """Whether a new statement starts after this separator, rather than the next item of a list."""
    separator, item = roles[at], phrase_end(roles, at)
    if separator == c.OR or item >= end:
        return False
    if _is_separator(roles[item]):
        if roles[item] == c.OR:
            return False
        separator, item = roles[item], phrase_end(roles, item)
    opener = roles[item] if item < end else c.NO_ROLE
    if opener in (c.AFFIRMING, c.VERB) or opener >= c.FORWARD or (separator == c.WITH and scope != c.ABSENT):
        return True
    if opener in (c.DESCRIPTOR, c.DEFINITE) and scope == c.ABSENT:
        # "Resolution of the effusion and the edema" lists definite things from the start.
        return not (opener == c.DEFINITE and separator == c.AND and _lists_definites(roles, at))
    has_verb, affirms, in_item = False, False, True
    for ahead in range(item, min(end, item + _REACH)):
        role = roles[ahead]
        if role == c.OR and not has_verb:
            return False
        if role in (c.STOP, c.COLON, c.RELATIVE) or role >= c.FORWARD or role == c.DENYING:
            has_verb |= in_item and c.BACKWARD <= role < c.EITHER and role & c.STATUS_MASK != scope
            affirms |= has_verb
            break
        if _is_separator(role):
            if has_verb:
                break
            in_item = False
        has_verb |= role == c.VERB and in_item
        affirms |= role == c.AFFIRMING and in_item
    is_described = opener in (c.DESCRIPTOR, c.MODIFIER, c.DEFINITE) or shapes[item] & tk.NUMBER != 0
    if scope == c.ABSENT:
        is_described &= in_item or separator != c.COMMA
    else:
        is_described = (opener == c.DESCRIPTOR and scope == c.UNCERTAIN) or (is_described and has_verb)
    return verb_after or affirms or is_described or (has_verb and (verb_before or scope != c.ABSENT))


@inlined
def _lists_definites(roles: Ints, separator: int) -> bool:
    for at in range(separator - 1, max(separator - _REACH, 0), -1):
        if roles[at] >= c.FORWARD:
            return bool(roles[phrase_end(roles, at)] == c.DEFINITE)
    return False


@inlined
def _reach_back(
    shapes: Ints,
    roles: Ints,
    hints: Ints,
    is_landmark: Flags,
    status: Ints,
    cues: Ints,
    floor: int,
    cue: int,
    end: int,
) -> None:
    """Apply a backward cue to its subject, and to the list that the subject closes."""
    scope = roles[cue] & c.STATUS_MASK
    after = phrase_end(roles, cue)
    is_last = after >= end or not shapes[after] & tk.CONTENT
    fresh, in_list, has_argument, is_place, item_end = True, False, False, False, cue
    for at in range(cue - 1, floor - 1, -1):
        role = roles[at]
        if role == c.INSIDE:
            continue
        if _is_separator(role):
            if fresh and not is_last and roles[cue] >= c.EITHER:
                return
            if not fresh and _starts_clause(shapes, roles, floor, at, scope, in_list):
                return
            in_list, is_place = in_list or role != c.COMMA, False
        elif role in (c.COLON, c.DASH, c.OPEN):
            if not fresh and not (role == c.OPEN and has_argument):
                return
        elif role == c.CLOSE:
            has_argument = True
        elif role in (c.RELATIVE, c.LINK):
            if scope != c.ABSENT and not fresh:
                return
        elif role == c.TOPIC:
            if not fresh and (has_argument or scope != c.ABSENT):
                return
            has_argument, is_place = True, False
        elif role == c.OBJECT:
            has_argument, is_place = True, False
        elif role == c.PLACE:
            is_place = not fresh
        elif role != c.VERB and role < c.FORWARD and not hints[at] & c.FILLER:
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
    for at in range(separator - 1, max(floor, separator - _REACH) - 1, -1):
        if roles[at] in (c.VERB, c.AFFIRMING) or roles[at] == c.DENYING:
            return True
        if _is_separator(roles[at]) and at < separator - 1:
            break
        is_described |= roles[at] in (c.DESCRIPTOR, c.MODIFIER) or shapes[at] & tk.NUMBER != 0
    return is_described and ((role == c.COMMA and not in_list) or scope == c.UNCERTAIN)


@inlined
def _mark_alternatives(shapes: Ints, roles: Ints, status: Ints, cues: Ints, floor: int, cue: int) -> None:
    """In "atelectasis or pneumonia" neither is certain. In "two or three nodules" the nodules are."""
    if roles[cue] == c.OR and (shapes[cue - 1] & tk.NUMBER or roles[cue - 1] not in (c.NO_ROLE, c.COMMA)):
        return
    status[cue], cues[cue] = c.UNCERTAIN, cue
    for at in range(cue - 1, max(floor, cue - _REACH) - 1, -1):
        if cues[at] != NO_CUE or not (roles[at] in (c.NO_ROLE, c.DESCRIPTOR, c.MODIFIER) or at == cue - 1):
            return
        status[at], cues[at] = c.UNCERTAIN, cue


@inlined
def _fill_field(
    shapes: Ints, roles: Ints, status: Ints, cues: Ints, floor: int, colon: int, end: int
) -> None:
    """A template's label takes the denial that opens its value: "Effusion: no pleural fluid"."""
    value = colon + 1
    if value >= end or not (
        roles[value] == c.DENYING or (roles[value] >= c.FORWARD and roles[value] & c.STATUS_MASK == c.ABSENT)
    ):
        return
    first = colon
    while first > max(floor, colon - _REACH) and roles[first - 1] != c.COLON:
        first -= 1
        # "Large left effusion: no loculation" describes a finding that is there.
        if roles[first] in (c.DESCRIPTOR, c.AFFIRMING) or shapes[first] & tk.NUMBER:
            return
    for ahead in range(value, min(end, value + _REACH)):
        if roles[ahead] == c.CHANGE:
            return
    status[first:colon], cues[first:colon] = c.ABSENT, value
