"""What the next words say about a cue or a separator: which way it faces, and whether a list goes on."""

from radsift.core.arrays import Ints, inlined
from radsift.text import codes as c
from radsift.text import tokens as tk
from radsift.text.assertions.roles import REACH, Words, is_separator, phrase_end, status_of


@inlined
def is_suffix(words: Words, at: int, end: int) -> bool:
    """As in "HER2-negative carcinoma" and "pain free", but not "free fluid"."""
    shapes, roles = words.shapes, words.roles
    if shapes[at] & tk.SPACED:
        return bool(roles[at] == c.SUFFIX and shapes[at - 1] & tk.WORD and looks_back(words, at, end))
    is_hyphenated = shapes[at - 1] & tk.WORD or (roles[at - 1] == c.DASH and not shapes[at - 1] & tk.SPACED)
    return bool(
        shapes[at] & tk.WORD and is_hyphenated and (roles[at] == c.SUFFIX or shapes[at + 1] & tk.WORD)
    )


@inlined
def looks_back(words: Words, at: int, end: int) -> bool:
    """Whether a cue that can face either way has nothing after it to apply to."""
    shapes, roles, hints = words.shapes, words.roles, words.hints
    after = phrase_end(roles, at)
    while after < min(end, at + REACH) and hints[after] & c.FILLER and roles[after] == c.NO_ROLE:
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
        before = roles[at - 1]
        return bool(before == c.COLON or (before != c.COMMA and not shapes[at] & tk.CAPITAL))
    if role in (c.OR, c.COLON, c.OPEN):
        return False
    return role in (c.STOP, c.COMMA, c.AND, c.WITH, c.CLOSE, c.DASH) or hints[after] & c.FULL_STOP != 0


@inlined
def ends_list(words: Words, at: int, end: int, scope: int, verb_before: bool, verb_after: bool) -> bool:
    """Whether a new statement starts after this separator, rather than the next item of a list."""
    shapes, roles = words.shapes, words.roles
    separator, item = roles[at], phrase_end(roles, at)
    if separator == c.OR or item >= end:
        return False
    if is_separator(roles[item]):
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
    for ahead in range(item, min(end, item + REACH)):
        role = roles[ahead]
        if role == c.OR and not has_verb:
            return False
        if role in (c.STOP, c.COLON, c.RELATIVE) or status_of(role):
            has_verb |= in_item and c.BACKWARD <= role < c.EITHER and role & c.STATUS_MASK != scope
            affirms |= has_verb
            break
        if is_separator(role):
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
    for at in range(separator - 1, max(separator - REACH, 0), -1):
        if roles[at] >= c.FORWARD:
            return bool(roles[phrase_end(roles, at)] == c.DEFINITE)
    return False
