"""The pass through each sentence, and what each role does to the scope that is open."""

from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Ints, compiled, inlined
from radsift.text import codes as c
from radsift.text import tokens as tk
from radsift.text.assertions.backward import fill_field, is_bare_denial, mark_alternatives, reach_back
from radsift.text.assertions.boxes import read_boxes
from radsift.text.assertions.lasting import carry_on, list_head, take_item
from radsift.text.assertions.lookahead import (
    ends_list,
    hedged_quality_end,
    is_suffix,
    looks_back,
    runs_on,
)
from radsift.text.assertions.roles import (
    NO_CUE,
    REACH,
    Words,
    is_pause,
    is_predicate,
    is_separator,
    opens_item,
    phrase_end,
    set_status,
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
    spent: int  # The last cue that "change" took, or that reached back.
    until: int  # Where a hedge on one word ends.
    lasting: int  # The first cue that lasts beyond its clause.
    fresh: bool  # No noun yet since the cue or the last conjunction.
    landmark: bool
    has_noun: bool  # The cue has been applied to a noun since the last separator.
    in_subject: bool  # Between "whether" and its verb.
    verb_before: bool  # The statement had a verb before its cue.
    verb_after: bool


_STATE = np.dtype(list(_State.__annotations__.items()), align=True)


def assert_tokens(tokens: Tokens, marks: Marks, sentences: Sentences) -> Assertions:
    size = len(marks.role)
    status, cues, is_landmark = np.zeros(size, np.uint8), np.zeros(size, np.int32), np.zeros(size, np.bool_)
    words = Words(tokens.shape, marks.role, marks.hints, marks.manner, status, cues, is_landmark)
    _assert(words, sentences.first, sentences.end)
    if marks.manner.max() >= c.TICKED:
        read_boxes(words, tokens.bounds)
    return Assertions(status, cues)


@compiled
def _assert(words: Words, firsts: Ints, ends: Ints) -> None:
    states = np.zeros(len(firsts), _STATE)
    head = NO_CUE
    for sentence in range(len(firsts)):
        first, end = firsts[sentence], ends[sentence]
        if _may_have_cue(words, first, end):
            _read_sentence(words, states[sentence], first, end)
        if not (head and take_item(words, head, ends[sentence - 1], first, end)):
            head = list_head(words, first, end)


@inlined
def _may_have_cue(words: Words, first: int, end: int) -> bool:
    """Half of all sentences have none. This tells without a branch, and all their words are present."""
    found = np.uint32(words.roles[first - 1] == c.PREFIX)
    for at in range(np.uint64(first), np.uint64(end)):
        role = words.roles[at]
        found |= (role >= c.DENYING) & (role != c.INSIDE) | words.manners[at] | words.hints[at] & c.NO_VALUE
    return bool(found)


@inlined
def _read_sentence(words: Words, state: _State, first: int, end: int) -> None:
    state.floor = state.claimed = state.item = first
    state.fresh = True
    for at in range(first, end):
        if state.scope and (at == state.until or _starts_statement(words, state, first, at, end)):
            state.scope, state.cue, state.landmark, state.verb_before = c.PRESENT, NO_CUE, False, False
        if words.roles[at] == c.NO_ROLE:
            state.fresh &= words.hints[at] & c.FILLER != 0
        elif _follow_role(words, state, first, at, end):
            continue
        words.is_landmark[at] = state.landmark
        if words.roles[at - 1] == c.PREFIX and not state.scope:
            words.status[at], words.cues[at] = c.ABSENT, at - 1
        else:
            words.status[at], words.cues[at] = c.PRESENT if state.landmark else state.scope, state.cue
    if state.lasting:
        carry_on(words, first, state.lasting, end)


@inlined
def _starts_statement(words: Words, state: _State, first: int, at: int, end: int) -> bool:
    """Whether the open scope ends here though no punctuation says so, as in dictation."""
    shapes, roles, hints, before = words.shapes, words.roles, words.hints, words.hints[at - 1]
    is_dictated = (
        not hints[end - 1] & c.FULL_STOP and shapes[first] & (tk.CAPITAL | tk.ALL_CAPS) != tk.CAPITAL
    )
    is_after_head = before & c.NOUN != 0 or (
        roles[state.cue] == c.DENYING and (before & c.STATE != 0 or is_dictated)
    )
    state.has_noun = not state.fresh and (state.has_noun or is_after_head)
    if not state.has_noun or state.in_subject or before & c.UNFINISHED:
        return False
    if roles[state.cue] == c.FORMER and roles[at] == c.AFFIRMING:
        return False
    if is_dictated and state.scope == c.ABSENT and status_of(roles[at]) == c.UNCERTAIN:
        # Not "no opacity suspicious for pneumonia".
        return bool(words.manners[at] != c.PROBABLE or roles[at] >= c.EITHER or hints[at] & c.ADVERB)
    is_closed = before & c.SEEN != 0
    is_closed |= is_dictated and before & c.NOUN != 0 and roles[state.item] == c.OR and not hints[at] & c.NOUN
    is_closed |= is_dictated and before & c.STATE != 0 and roles[state.cue] == c.DENYING
    is_placed: bool = (
        is_after_head or is_closed or (is_dictated and not state.landmark and opens_item(words, at))
    )
    return is_placed and runs_on(words, at, end, is_closed)


@inlined
def _follow_role(words: Words, state: _State, first: int, at: int, end: int) -> bool:
    """Move the state past a token with a role. True if that has also settled the token's own status."""
    roles, role = words.roles, words.roles[at]
    if role == c.INSIDE:
        return at < state.claimed
    if (role == c.SUFFIX or role >= c.EITHER) and is_suffix(words, at, end):
        subject = at - 2 if roles[at - 1] == c.DASH else at - 1
        set_status(words, subject, at + 1, c.ABSENT if role == c.SUFFIX else role & c.STATUS_MASK, at)
        return True
    if status_of(role):
        return _at_cue(words, state, at, end)
    if role == c.CHANGE and _takes_scope(words, state, at):
        # "No change in the effusion" denies the change alone.
        set_status(words, at, at + 1, state.scope, state.cue)
        if state.scope == c.ABSENT:
            state.spent, state.scope, state.cue = state.cue, c.PRESENT, NO_CUE
        state.fresh, state.landmark = False, True
        return True
    if words.manners[at] & c.NAMESAKE and not state.scope:
        state.claimed = phrase_end(roles, at)
        set_status(words, at, state.claimed, c.HYPOTHETICAL, at)
        return True
    if (
        role in (c.STOP, c.LINK, c.DASH)
        and not words.shapes[at] & tk.CONTENT
        and is_bare_denial(words, phrase_end(roles, at), end)
    ):
        # A table's row, or an arrow: "Effusion | no".
        fill_field(words, max(state.floor, state.item), at, end)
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
        set_status(words, state.item, at, c.PRESENT, NO_CUE)
        state.scope, state.cue = c.PRESENT, NO_CUE
    elif role == c.PREPOSITION:
        state.landmark |= not state.fresh or (not state.scope and at > first)
    elif role == c.DEFINITE and state.scope:
        state.landmark |= not state.fresh or state.in_subject
    elif role == c.DEFINITE:
        # With no scope open, "the" after a noun starts the subject: "on CT the cyst is not seen".
        state.landmark &= roles[at - 1] != c.NO_ROLE
    elif role in (c.LINK, c.VERSUS):
        if role == c.VERSUS and not state.scope:
            mark_alternatives(words, state.floor, at)
            state.scope, state.cue = c.UNCERTAIN, at
        state.fresh, state.landmark = True, False
    elif words.manners[at] & c.ECHO:
        # "The effusion has resolved, as has the edema."
        state.scope, state.cue, state.fresh, state.landmark = (
            status_of(roles[state.spent]),
            state.spent,
            True,
            False,
        )
    elif role == c.NEUTRAL:
        state.fresh = False
    return False


@inlined
def _takes_scope(words: Words, state: _State, at: int) -> bool:
    """Whether a word such as "change" takes the open cue, or one yet to come, for itself."""
    has_object = words.shapes[at] & tk.WORD != 0 and words.roles[at + 1] == c.INSIDE
    if not state.scope:
        return bool(has_object)
    return bool(state.fresh and (state.scope == c.ABSENT or (state.scope == c.UNCERTAIN and has_object)))


@inlined
def _at_cue(words: Words, state: _State, at: int, end: int) -> bool:
    """True for a backward cue, which settles its own tokens."""
    roles, role = words.roles, words.roles[at]
    status, after = status_of(role), phrase_end(roles, at)
    if (
        not words.shapes[at] & tk.CONTENT
        and status == c.UNCERTAIN
        and words.hints[after] & (c.NO_VALUE | c.YES_VALUE)
    ):
        # "Fracture? N"
        fill_field(words, state.floor, at, min(end, after + 1))
        return False
    if role == c.BACKWARD + c.HISTORICAL and is_predicate(roles[after]):
        # In "the cyst seen a year ago is larger", the date only says which cyst.
        return False
    state.landmark = False
    if role < c.BACKWARD or (role >= c.EITHER and not looks_back(words, at, end)):
        # "No opacity to suggest pneumonia" and "evaluate for possible pneumonia" keep the outer cue.
        # So does "may suggest", which is no firmer than "may".
        is_stacked = status == state.scope == c.UNCERTAIN and state.fresh and state.item < state.cue
        is_stacked &= words.manners[at] == c.PROBABLE
        # "One cannot be sure that there is no tear" denies nothing.
        is_stacked |= (
            state.scope == c.UNCERTAIN and words.hints[phrase_end(roles, state.cue) - 1] & c.CLAUSE != 0
        )
        if not is_stacked and (status == c.ABSENT or state.scope in (c.PRESENT, c.UNCERTAIN)):
            state.until = hedged_quality_end(words, state.floor, at) if not state.scope else 0
            state.scope, state.cue, state.verb_after = status, at, role < c.FORWARD
            state.in_subject = status == c.UNCERTAIN and words.hints[after - 1] & c.CLAUSE != 0
        if words.manners[at] & c.LASTING and not state.lasting:
            state.lasting = at
        state.fresh = True
        return False
    reach_back(words, state.floor, at, end)
    set_status(words, at, after, status, at)
    state.spent, state.claimed = at, after
    # A hedge that describes the next noun is denied along with it: 転移を疑う所見なし.
    if not (words.hints[after - 1] & c.ATTRIBUTIVE and words.shapes[after] & tk.CONTENT and not roles[after]):
        state.floor = after
    if state.scope != status or state.scope == c.ABSENT:
        state.scope, state.cue = c.PRESENT, NO_CUE
    return True


@inlined
def _at_separator(words: Words, state: _State, at: int, end: int) -> None:
    has_item = state.scope != c.PRESENT and not state.fresh
    if has_item and ends_list(words, at, end, state.scope, state.cue, state.verb_before, state.verb_after):
        state.scope, state.cue, state.verb_before = c.PRESENT, NO_CUE, False
    if words.roles[at] == c.OR and not state.scope and state.spent >= state.claimed:
        # "No growth of the nodule or new lesion."
        if words.hints[at + 1] & c.ANOTHER:
            state.scope, state.cue = status_of(words.roles[state.spent]), state.spent
    elif words.roles[at] == c.OR and not state.scope and not state.landmark:
        mark_alternatives(words, state.floor, at)
        state.scope, state.cue = words.status[at], words.cues[at]
    state.fresh, state.landmark, state.item = True, False, at


@inlined
def _at_verb(words: Words, state: _State, at: int) -> None:
    roles, is_verb = words.roles, words.roles[at] == c.VERB
    if words.manners[at] == c.UNLIKELY:
        # "The probability of malignancy is low."
        for token in range(max(state.floor, at - REACH), at):
            words.cues[token] = at if words.status[token] == c.UNCERTAIN else words.cues[token]
    if state.in_subject:
        state.in_subject, state.landmark, state.fresh = False, False, True
    if roles[state.cue] == c.FORMER and not state.fresh and c.AFFIRMING in (roles[at], roles[at + 1]):
        # "The previous effusion persists."
        set_status(words, state.cue, at, c.PRESENT, NO_CUE)
    # A denial outlasts its own verb, but not "no effusion there is a large mass".
    has_object = is_verb and roles[phrase_end(roles, at)] in (c.DESCRIPTOR, c.MODIFIER)
    is_there = (
        is_verb
        and words.hints[at] & c.THIS_STUDY
        and words.shapes[at] & tk.CAPITAL
        and roles[at + 1] == c.INSIDE
    )
    if ((state.scope > c.ABSENT or has_object) and not state.fresh) or (is_there and state.scope == c.ABSENT):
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
    hedge = at + 1 + (words.roles[at + 1] == c.VERB)
    is_qualified = role == c.RELATIVE and words.roles[at - 1] != c.COMMA and not state.landmark
    if is_qualified and state.scope == c.ABSENT and status_of(words.roles[hedge]) == c.UNCERTAIN:
        # "No lesion that might be a metastasis."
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
        state.landmark &= state.scope != c.PRESENT
        return
    state.depth = max(state.depth - 1, 0)
    if not state.depth:
        state.scope, state.cue = state.outer_scope, state.outer_cue
        state.outer_scope, state.outer_cue = c.PRESENT, NO_CUE
