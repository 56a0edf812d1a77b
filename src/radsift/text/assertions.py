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
def _cue_status(role: int) -> int:
    """The status that a role gives, or PRESENT if it is no cue."""
    if role >= c.FORWARD:
        return role & c.STATUS_MASK
    return c.ABSENT if role == c.DENYING else c.HISTORICAL if role == c.FORMER else c.PRESENT


@inlined
def is_predicate(role: int) -> bool:
    return role in (c.VERB, c.AFFIRMING) or c.BACKWARD <= role < c.EITHER


@inlined
def _is_pause(shapes: Ints, roles: Ints, at: int) -> bool:
    """A dash between statements, and not the one in "L4-5" or "intra- or extrahepatic"."""
    return bool(roles[at] == c.DASH and shapes[at] & tk.SPACED)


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
        claimed, item, depth = first, first, 0
        for at in range(first, end):
            role = roles[at]
            if role == c.NO_ROLE:
                fresh &= hints[at] & c.FILLER != 0
            elif role == c.INSIDE:
                if at < claimed:
                    continue
            elif (role == c.SUFFIX or role >= c.EITHER) and _is_suffix(shapes, roles, hints, at, end):
                subject = at - 2 if roles[at - 1] == c.DASH else at - 1
                status[subject : at + 1] = c.ABSENT if role == c.SUFFIX else role & c.STATUS_MASK
                cues[subject : at + 1] = at
                continue
            elif role == c.BACKWARD + c.HISTORICAL and is_predicate(roles[phrase_end(roles, at)]):
                # In "the cyst seen a year ago is larger", the date only says which cyst.
                pass
            elif _cue_status(role):
                cue_status = _cue_status(role)
                if role >= c.BACKWARD and (role < c.EITHER or _looks_back(shapes, roles, hints, at, end)):
                    _reach_back(shapes, roles, hints, is_landmark, status, cues, floor, at, end)
                    after = phrase_end(roles, at)
                    status[at:after], cues[at:after], claimed = cue_status, at, after
                    # A hedge that describes the next noun is denied along with it: 転移を疑う所見なし.
                    if not (
                        hints[after - 1] & c.ATTRIBUTIVE and shapes[after] & tk.CONTENT and not roles[after]
                    ):
                        floor = after
                    if scope != cue_status or scope == c.ABSENT:
                        scope, cue = c.PRESENT, NO_CUE
                    landmark = False
                    continue
                # "No opacity to suggest pneumonia" and "evaluate for possible pneumonia" keep the outer cue.
                if cue_status == c.ABSENT or scope == c.PRESENT or scope == c.UNCERTAIN:
                    scope, cue, verb_after = cue_status, at, role < c.FORWARD
                fresh, landmark = True, False
            elif _is_separator(role):
                if scope and not fresh and _ends_list(shapes, roles, at, end, scope, verb_before, verb_after):
                    scope, cue, verb_before = c.PRESENT, NO_CUE, False
                if role == c.OR and not scope and not landmark:
                    _mark_alternatives(shapes, roles, status, cues, floor, at)
                    scope, cue = status[at], cues[at]
                fresh, landmark, item = True, False, at
            elif role in (c.VERB, c.AFFIRMING):
                if roles[cue] == c.FORMER and not fresh and c.AFFIRMING in (role, roles[at + 1]):
                    # "The previous effusion persists."
                    status[cue:at], cues[cue:at] = c.PRESENT, NO_CUE
                # A denial outlasts its own verb, but not "no effusion there is a large mass".
                has_object = roles[phrase_end(roles, at)] in (c.DESCRIPTOR, c.MODIFIER) and role == c.VERB
                if (scope > c.ABSENT or has_object) and not fresh:
                    scope, cue = c.PRESENT, NO_CUE
                verb_after |= scope != c.PRESENT and role == c.VERB and not fresh
                verb_before |= scope == c.PRESENT and role == c.VERB
                landmark &= scope != c.PRESENT or role != c.VERB
            elif (role == c.TOPIC and scope == c.HISTORICAL and not fresh) or (
                role == c.EXCEPTION and scope == c.ABSENT
            ):
                # 2年前に認めた結節は増大 and "no nodules except in the lingula" take their cue back.
                item = max(item, cue)
                status[item:at], cues[item:at], scope, cue = c.PRESENT, NO_CUE, c.PRESENT, NO_CUE
            elif role == c.PREPOSITION:
                landmark |= not fresh or (not scope and at > first)
            elif role == c.DEFINITE:
                # With no scope open, "the" after a noun starts the subject: "on CT the cyst is not seen".
                landmark = (landmark or not fresh) if scope else (landmark and roles[at - 1] != c.NO_ROLE)
            elif role == c.LINK:
                fresh, landmark = True, False
            elif role == c.VERSUS:
                if not scope:
                    _mark_alternatives(shapes, roles, status, cues, floor, at)
                    scope, cue = c.UNCERTAIN, at
                fresh, landmark = True, False
            elif role == c.OPEN:
                if not depth:
                    outer_scope, outer_cue = scope, cue
                depth += 1
            elif role == c.CLOSE:
                depth = max(depth - 1, 0)
                if not depth:
                    scope, cue, outer_scope, outer_cue = outer_scope, outer_cue, c.PRESENT, NO_CUE
            elif role == c.CHANGE:
                # "No change in the effusion" denies the change alone.
                if fresh and scope == c.ABSENT:
                    status[at], cues[at] = scope, cue
                    scope, cue, landmark = c.PRESENT, NO_CUE, True
                    continue
            elif role in (c.STOP, c.CAUSE, c.RELATIVE, c.COLON) or _is_pause(shapes, roles, at):
                if role == c.STOP or not (fresh and scope):
                    if role == c.COLON:
                        _fill_field(shapes, roles, hints, status, cues, floor, at, end)
                    scope, cue, outer_scope, outer_cue = c.PRESENT, NO_CUE, c.PRESENT, NO_CUE
                    fresh, landmark, verb_before = True, False, False
                    floor = at if role in (c.STOP, c.CAUSE) else floor
            elif role == c.NEUTRAL:
                fresh = False
            is_landmark[at] = landmark
            if roles[at - 1] == c.PREFIX and not scope:
                status[at], cues[at] = c.ABSENT, at - 1
            else:
                status[at], cues[at] = c.PRESENT if landmark else scope, cue
    return status, cues


@inlined
def _is_suffix(shapes: Ints, roles: Ints, hints: Ints, at: int, end: int) -> bool:
    """As in "HER2-negative carcinoma" and "pain free", but not "free fluid"."""
    if shapes[at] & tk.SPACED:
        return bool(
            roles[at] == c.SUFFIX and shapes[at - 1] & tk.WORD and _looks_back(shapes, roles, hints, at, end)
        )
    is_hyphenated = shapes[at - 1] & tk.WORD or (roles[at - 1] == c.DASH and not shapes[at - 1] & tk.SPACED)
    return bool(
        shapes[at] & tk.WORD and is_hyphenated and (roles[at] == c.SUFFIX or shapes[at + 1] & tk.WORD)
    )


@inlined
def _looks_back(shapes: Ints, roles: Ints, hints: Ints, at: int, end: int) -> bool:
    """Whether a cue that can face either way has nothing after it to apply to."""
    after = phrase_end(roles, at)
    while after < min(end, at + _REACH) and hints[after] & c.FILLER and roles[after] == c.NO_ROLE:
        after += 1
    if after >= end:
        return True
    role = roles[after]
    if not shapes[at] & tk.CONTENT and shapes[at - 1] & tk.CONTENT:
        # A sign belongs to the word before it, unless it is a query sign ("?fracture") or gets an answer.
        is_query = shapes[at] & tk.SPACED and after == at + 1 and not shapes[after] & tk.SPACED
        is_answered = (role >= c.EITHER or role == c.STOP) and not shapes[after + 1] & tk.CONTENT
        return not (is_query or (is_answered and shapes[after] & tk.CONTENT))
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
        if role in (c.STOP, c.COLON, c.RELATIVE) or _cue_status(role):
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
        is_described = (opener == c.DESCRIPTOR and scope != c.HYPOTHETICAL) or (is_described and has_verb)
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
    has_verb = in_aside = False
    for at in range(cue - 1, max(floor, cue - 2 * _REACH) - 1, -1):
        role = roles[at]
        if role == c.INSIDE:
            continue
        has_verb |= role == c.VERB
        if role == c.COMMA and (in_aside or (fresh and has_verb)):
            # "The nodule, which was small, is not seen."
            in_aside = not in_aside
        elif in_aside:
            pass
        elif _is_separator(role):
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
        elif role in (c.COLON, c.OPEN) or _is_pause(shapes, roles, at):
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
    shapes: Ints, roles: Ints, hints: Ints, status: Ints, cues: Ints, floor: int, colon: int, end: int
) -> None:
    """A template's label takes the denial that opens its value: "Effusion: no pleural fluid"."""
    value = colon + 1
    if value >= end:
        return
    denies = _cue_status(roles[value]) == c.ABSENT
    is_alone = value + 1 == end or roles[value + 1] in (c.COMMA, c.STOP) or hints[value + 1] & c.FULL_STOP
    if not (denies or (hints[value] & c.NO_VALUE and is_alone)):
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
