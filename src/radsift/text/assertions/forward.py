"""The pass through each sentence, and what each role does to the scope that is open."""

from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Ints, compiled, inlined
from radsift.text import codes as c
from radsift.text import tokens as tk
from radsift.text.assertions.backward import fill_field, mark_alternatives, reach_back
from radsift.text.assertions.lookahead import ends_list, is_suffix, looks_back
from radsift.text.assertions.roles import (
    NO_CUE,
    Words,
    is_pause,
    is_predicate,
    is_separator,
    phrase_end,
    status_of,
)
from radsift.text.marks import Marks
from radsift.text.sections import Sentences
from radsift.text.tokens import Tokens


class Assertions(NamedTuple):
    """Per token: its status, and the first token of its cue, or NO_CUE.

    A present token has a cue when it is a landmark inside a scope: "mass" in "no cavity in the mass".
    """

    status: Ints
    cue: Ints


class _State:
    """Where the pass stands in a sentence. Compiled code holds it as a record with these fields."""

    scope: int  # The status that the open cue gives. PRESENT if there is none.
    cue: int
    outer_scope: int  # What a closing bracket goes back to.
    outer_cue: int
    depth: int  # Of brackets.
    floor: int  # How far back a cue may reach.
    claimed: int  # The end of the last backward cue.
    item: int  # The last separator.
    fresh: bool  # No noun yet since the cue or the last conjunction.
    landmark: bool
    verb_before: bool  # The statement had a verb before its cue.
    verb_after: bool


_STATE = np.dtype(list(_State.__annotations__.items()), align=True)


def assert_tokens(tokens: Tokens, marks: Marks, sentences: Sentences) -> Assertions:
    return Assertions(*_assert(tokens.shape, marks.role, marks.hints, sentences.first, sentences.end))


@compiled
def _assert(shapes: Ints, roles: Ints, hints: Ints, firsts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    status, cues = np.zeros(len(roles), np.uint8), np.zeros(len(roles), np.int32)
    words = Words(shapes, roles, hints, status, cues, np.zeros(len(roles), np.bool_))
    states = np.zeros(len(firsts), _STATE)
    for sentence in range(len(firsts)):
        _read_sentence(words, states[sentence], firsts[sentence], ends[sentence])
    return status, cues


@inlined
def _read_sentence(words: Words, state: _State, first: int, end: int) -> None:
    state.floor = state.claimed = state.item = first
    state.fresh = True
    for at in range(first, end):
        if words.roles[at] == c.NO_ROLE:
            state.fresh &= words.hints[at] & c.FILLER != 0
        elif _follow_role(words, state, first, at, end):
            continue
        words.is_landmark[at] = state.landmark
        if words.roles[at - 1] == c.PREFIX and not state.scope:
            words.status[at], words.cues[at] = c.ABSENT, at - 1
        else:
            words.status[at], words.cues[at] = c.PRESENT if state.landmark else state.scope, state.cue


@inlined
def _follow_role(words: Words, state: _State, first: int, at: int, end: int) -> bool:
    """Move the state past a token with a role. True if that has also settled the token's own status."""
    roles, role = words.roles, words.roles[at]
    if role == c.INSIDE:
        return at < state.claimed
    if (role == c.SUFFIX or role >= c.EITHER) and is_suffix(words, at, end):
        subject = at - 2 if roles[at - 1] == c.DASH else at - 1
        _set(words, subject, at + 1, c.ABSENT if role == c.SUFFIX else role & c.STATUS_MASK, at)
        return True
    if status_of(role):
        return _at_cue(words, state, at, end)
    if role == c.CHANGE and state.fresh and state.scope == c.ABSENT:
        # "No change in the effusion" denies the change alone.
        _set(words, at, at + 1, c.ABSENT, state.cue)
        state.scope, state.cue, state.landmark = c.PRESENT, NO_CUE, True
        return True
    if is_separator(role):
        _at_separator(words, state, at, end)
    elif role in (c.VERB, c.AFFIRMING):
        _at_verb(words, state, at)
    elif role in (c.STOP, c.CAUSE, c.RELATIVE, c.COLON) or is_pause(words.shapes, roles, at):
        _at_stop(words, state, at, end)
    elif role in (c.OPEN, c.CLOSE):
        _at_bracket(state, role)
    elif (role == c.TOPIC and state.scope == c.HISTORICAL and not state.fresh) or (
        role == c.EXCEPTION and state.scope == c.ABSENT
    ):
        # 2年前に認めた結節は増大 and "no nodules except in the lingula" take their cue back.
        state.item = max(state.item, state.cue)
        _set(words, state.item, at, c.PRESENT, NO_CUE)
        state.scope, state.cue = c.PRESENT, NO_CUE
    elif role == c.PREPOSITION:
        state.landmark |= not state.fresh or (not state.scope and at > first)
    elif role == c.DEFINITE and state.scope:
        state.landmark |= not state.fresh
    elif role == c.DEFINITE:
        # With no scope open, "the" after a noun starts the subject: "on CT the cyst is not seen".
        state.landmark &= roles[at - 1] != c.NO_ROLE
    elif role in (c.LINK, c.VERSUS):
        if role == c.VERSUS and not state.scope:
            mark_alternatives(words, state.floor, at)
            state.scope, state.cue = c.UNCERTAIN, at
        state.fresh, state.landmark = True, False
    elif role == c.NEUTRAL:
        state.fresh = False
    return False


@inlined
def _set(words: Words, first: int, end: int, status: int, cue: int) -> None:
    words.status[first:end], words.cues[first:end] = status, cue


@inlined
def _at_cue(words: Words, state: _State, at: int, end: int) -> bool:
    """True for a backward cue, which settles its own tokens."""
    roles, role = words.roles, words.roles[at]
    status, after = status_of(role), phrase_end(roles, at)
    if role == c.BACKWARD + c.HISTORICAL and is_predicate(roles[after]):
        # In "the cyst seen a year ago is larger", the date only says which cyst.
        return False
    state.landmark = False
    if role < c.BACKWARD or (role >= c.EITHER and not looks_back(words, at, end)):
        # "No opacity to suggest pneumonia" and "evaluate for possible pneumonia" keep the outer cue.
        if status == c.ABSENT or state.scope == c.PRESENT or state.scope == c.UNCERTAIN:
            state.scope, state.cue, state.verb_after = status, at, role < c.FORWARD
        state.fresh = True
        return False
    reach_back(words, state.floor, at, end)
    _set(words, at, after, status, at)
    state.claimed = after
    # A hedge that describes the next noun is denied along with it: 転移を疑う所見なし.
    if not (words.hints[after - 1] & c.ATTRIBUTIVE and words.shapes[after] & tk.CONTENT and not roles[after]):
        state.floor = after
    if state.scope != status or state.scope == c.ABSENT:
        state.scope, state.cue = c.PRESENT, NO_CUE
    return True


@inlined
def _at_separator(words: Words, state: _State, at: int, end: int) -> None:
    has_item = state.scope != c.PRESENT and not state.fresh
    if has_item and ends_list(words, at, end, state.scope, state.verb_before, state.verb_after):
        state.scope, state.cue, state.verb_before = c.PRESENT, NO_CUE, False
    if words.roles[at] == c.OR and not state.scope and not state.landmark:
        mark_alternatives(words, state.floor, at)
        state.scope, state.cue = words.status[at], words.cues[at]
    state.fresh, state.landmark, state.item = True, False, at


@inlined
def _at_verb(words: Words, state: _State, at: int) -> None:
    roles, is_verb = words.roles, words.roles[at] == c.VERB
    if roles[state.cue] == c.FORMER and not state.fresh and c.AFFIRMING in (roles[at], roles[at + 1]):
        # "The previous effusion persists."
        _set(words, state.cue, at, c.PRESENT, NO_CUE)
    # A denial outlasts its own verb, but not "no effusion there is a large mass".
    has_object = is_verb and roles[phrase_end(roles, at)] in (c.DESCRIPTOR, c.MODIFIER)
    if (state.scope > c.ABSENT or has_object) and not state.fresh:
        state.scope, state.cue = c.PRESENT, NO_CUE
    if is_verb and state.scope:
        state.verb_after |= not state.fresh
    elif is_verb:
        state.verb_before, state.landmark = True, False


@inlined
def _at_stop(words: Words, state: _State, at: int, end: int) -> None:
    role = words.roles[at]
    if role != c.STOP and state.fresh and state.scope:
        return
    if role == c.COLON:
        fill_field(words, state.floor, at, end)
    state.scope, state.cue, state.outer_scope, state.outer_cue = c.PRESENT, NO_CUE, c.PRESENT, NO_CUE
    state.fresh, state.landmark, state.verb_before = True, False, False
    if role in (c.STOP, c.CAUSE):
        state.floor = at


@inlined
def _at_bracket(state: _State, role: int) -> None:
    if role == c.OPEN:
        if not state.depth:
            state.outer_scope, state.outer_cue = state.scope, state.cue
        state.depth += 1
        return
    state.depth = max(state.depth - 1, 0)
    if not state.depth:
        state.scope, state.cue = state.outer_scope, state.outer_cue
        state.outer_scope, state.outer_cue = c.PRESENT, NO_CUE
