"""What the next words say about a cue or a separator: which way it faces, and whether a list goes on."""

from radsift.core.arrays import Ints, inlined
from radsift.text import codes as c
from radsift.text import tokens as tk
from radsift.text.assertions.roles import REACH, Words, is_separator, opens_item, phrase_end, status_of

_LONGEST_SUBJECT = 8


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
    is_answer = hints[at - 1] & c.NOUN and status_of(roles[at]) == c.ABSENT and not hints[at] & c.UNFINISHED
    is_opened = (opens_item(words, after) and role != c.DEFINITE) or hints[at] & c.PLACEHOLDER
    if is_answer and is_opened and not shapes[at] & tk.CAPITAL:
        # Dictation: "pneumothorax none left effusion".
        return True
    if role == c.PREPOSITION:
        # "Pneumonia is likely in the left base", but "an opacity, likely in keeping with scar".
        before = roles[at - 1]
        return bool(before == c.COLON or (before != c.COMMA and not shapes[at] & tk.CAPITAL))
    if role in (c.OR, c.COLON, c.OPEN):
        return False
    if role == c.FORWARD + c.ABSENT and after > at + 1:
        # "A tear is difficult to exclude without contrast."
        return True
    return role in (c.STOP, c.COMMA, c.AND, c.WITH, c.CLOSE, c.DASH) or hints[after] & c.FULL_STOP != 0


@inlined
def ends_list(
    words: Words, at: int, end: int, scope: int, cue: int, verb_before: bool, verb_after: bool
) -> bool:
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
    is_alternative = roles[cue] == c.OR and separator != c.COMMA
    if is_alternative or (opener == c.DEFINITE and separator == c.COMMA and scope == c.UNCERTAIN):
        return True
    is_gone = words.manners[cue] & c.GONE != 0
    if is_gone and (separator == c.WITH or words.hints[item] & c.ARRIVAL or opener == c.CHANGE):
        return True
    if opener in (c.DESCRIPTOR, c.DEFINITE) and scope == c.ABSENT and not (is_gone and opener == c.DEFINITE):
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
        affirms |= in_item and (role == c.AFFIRMING or (has_verb and words.hints[ahead] & c.STATE != 0))
        # Where the grade follows its noun: "pas d'épanchement, cardiomégalie modérée".
        is_last = ahead + 1 == end or words.hints[ahead + 1] & c.FULL_STOP != 0
        affirms |= in_item and separator == c.COMMA and role == c.DESCRIPTOR and is_last
    is_described = opener in (c.DESCRIPTOR, c.MODIFIER, c.DEFINITE) or shapes[item] & tk.NUMBER != 0
    if is_gone:
        # What has gone was there, so it has a side: "removal of the tube and left line".
        return bool(verb_after or affirms or has_verb or (is_described and in_item and separator == c.COMMA))
    if scope == c.ABSENT:
        is_described &= in_item or separator != c.COMMA
    else:
        is_described = (opener == c.DESCRIPTOR and scope != c.HYPOTHETICAL) or (is_described and has_verb)
    # After "no enhancement in the liver", only "or" would show that the list goes on.
    affirms |= separator == c.COMMA and words.is_landmark[at - 1] and scope == c.ABSENT and in_item
    return verb_after or affirms or is_described or (has_verb and (verb_before or scope != c.ABSENT))


@inlined
def runs_on(words: Words, at: int, end: int, is_closed: bool) -> bool:
    """Whether a new statement starts straight after a noun, as in dictation: "no effusion small nodule".

    The statement before `is_closed` when it could hardly go on, so that any noun phrase starts another.
    """
    shapes, roles, hints = words.shapes, words.roles, words.hints
    is_opened = opens_item(words, at) or (is_closed and not roles[at] and not hints[at] & c.FILLER)
    if not (shapes[at] & tk.SPACED and shapes[at] & tk.CONTENT) or (roles[at] and not is_opened):
        return bool(roles[at] == c.AFFIRMING and not hints[at] & c.FILLER)
    if hints[at] & c.OPENER and not roles[at + 1]:
        return True
    has_noun = has_verb = False
    for ahead in range(at, min(end, at + _LONGEST_SUBJECT)):
        role, is_state = roles[ahead], hints[ahead] & c.STATE != 0
        if ahead > at and (role == c.AFFIRMING or (is_state and not has_noun) or has_verb):
            return bool(is_opened or is_state or role in (c.AFFIRMING, c.DESCRIPTOR, c.PREPOSITION))
        if role == c.VERB:
            has_verb = True
        elif role == c.OR:
            return False
        elif (role > c.DEFINITE and role not in (c.DASH, c.INSIDE)) or c.STOP <= role <= c.LINK:
            break
        elif has_noun and not is_opened:
            # An item of a list without commas. If a statement starts, it starts after this one.
            return bool(is_state and not hints[ahead + 1] & c.NOUN)
        has_noun |= hints[ahead] & c.NOUN != 0
    return bool(is_opened and (has_noun or roles[at] in (c.DESCRIPTOR, c.DEFINITE)))


@inlined
def hedged_quality_end(words: Words, floor: int, cue: int) -> int:
    """The end of "benign" in "a likely benign nodule", whose hedge goes no further. Otherwise 0."""
    roles, hints = words.roles, words.hints
    first = at = phrase_end(roles, cue)
    if not hints[cue] & c.ADVERB:
        return 0
    while hints[at] & c.QUALITY or (at > first and roles[at] == c.INSIDE) or roles[at] == c.PREFIX:
        at += 1
    # After a noun, as in "a lesion, likely benign cyst", the hedge offers a diagnosis of that noun.
    before = cue - 1 - (roles[cue - 1] in (c.COMMA, c.DASH, c.OPEN))
    is_offered = before >= floor and (hints[before] & c.NOUN or roles[before] in (c.VERB, c.LINK))
    is_offered |= before >= floor and before < cue - 1 and not roles[before] and not hints[before] & c.QUALITY
    return at if at > first and not is_offered else 0


@inlined
def _lists_definites(roles: Ints, separator: int) -> bool:
    for at in range(separator - 1, max(separator - REACH, 0), -1):
        if roles[at] >= c.FORWARD:
            return bool(roles[phrase_end(roles, at)] == c.DEFINITE)
    return False
