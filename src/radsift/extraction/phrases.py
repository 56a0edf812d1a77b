"""Cutting sentences into phrases: at commas, conjunctions and pauses, and between two nouns."""

import numpy as np

from radsift.core.arrays import Ints, compiled, inlined
from radsift.extraction import records as r
from radsift.extraction.records import Table, Word
from radsift.text import codes as c
from radsift.text.sections import Sentences
from radsift.text.tokens import IDEOGRAPH, NUMBER, SPACED, WORD

_LONGEST_LABEL = 12
# In words. The work on a phrase grows with the square of its length.
_LONGEST_PHRASE = 60
_PLAIN = c.FILLER | c.BODY | c.UNFINISHED | c.PLACEHOLDER
_UNREAD = r.IGNORE | r.PAUSE | r.JOINT | r.SPOKEN_COMMA | r.TELLS


@compiled
def cut_phrases(
    words: Table, sentences: Sentences, shapes: Ints, roles: Ints, hints: Ints
) -> tuple[Table, Table]:
    """The words that are read, each with its `gap` and `phrase`, and the phrases."""
    phrases = np.zeros(len(words), r.PHRASE)
    at, kept, count, run = 1, 1, 0, 0
    while at < len(words) - 1:
        sentence = words[at].sentence
        first, end = sentences.first[sentence], sentences.end[sentence]
        colon = _label_end(shapes, roles, first, end)
        run, opener, gap, reached = run + 1, r.START, 0, first
        is_open = is_with = has_verb = False
        for token in range(first, end):
            stop, kinds = at, 0
            while stop < len(words) - 1 and words[stop].sentence == sentence and words[stop].first <= token:
                stop, kinds = stop + 1, kinds | words[stop].kind
            is_covered = (
                token < reached or kinds & (r.IGNORE | r.MEASURE | r.CHANGE | r.JOINT | r.SPOKEN_COMMA) != 0
            )
            role = roles[token] if not is_covered or (token >= reached and _gap(roles[token])) else c.NO_ROLE
            # "A nodule with a cavity lies in the lingula" goes back to the nodule at its verb.
            if role == c.VERB and is_with and not has_verb:
                opener, is_open, gap = r.RESUMED, False, 0
            elif role == c.VERB and is_open:
                phrases[count].has_verb = True
            elif role == c.WITH or _is_pause(role) or kinds & r.PAUSE or token == colon:
                run, opener, is_open, gap = run + 1, r.WITH if role == c.WITH else r.STOP, False, 0
            elif c.COMMA <= role <= c.OR or role == c.VERSUS:
                is_weaker = role == c.COMMA and not is_open
                opener = opener if is_weaker or opener == r.START else min(r.COMMA + role - c.COMMA, r.OR)
                is_open, gap = False, 0
            elif kinds & (r.JOINT | r.SPOKEN_COMMA):
                opener, is_open, gap = r.AND if kinds & r.JOINT else r.COMMA, False, 0
            is_with = role == c.WITH or (is_with and role not in (c.COMMA, c.STOP, c.RELATIVE))
            has_verb |= role == c.VERB
            gap |= _gap(role) | r.STRANGER * (role in (c.VERB, c.TOPIC) and gap & r.UNKNOWN != 0)
            gap |= r.MASKED * (hints[token] & c.PLACEHOLDER != 0 and not role)
            gap |= (r.EXPLAINS | r.BREAK) * (kinds & r.TELLS != 0)
            if not kinds and token >= reached and _is_unknown(shapes, roles, hints, token):
                gap |= r.UNKNOWN
                if is_open and words[kept - 1].end == token:
                    words[kept - 1].gap |= r.UNKNOWN_NEXT
            for each in range(at, stop):
                reached = max(reached, words[each].end * (words[each].kind != 0))
                if not words[each].kind or words[each].kind & _UNREAD:
                    continue
                if not is_open or kept - phrases[count].first >= _LONGEST_PHRASE:
                    count += 1
                    phrase = phrases[count]
                    phrase.first, phrase.sentence, phrase.run = kept, sentence, run
                    phrase.opener, phrase.is_label = opener, token < colon
                    gap |= r.CONJOINED * (opener == r.AND)
                    is_open, opener = True, r.STOP
                words[kept] = words[each]
                words[kept].gap, words[kept].phrase, gap = gap, count, 0
                kept += 1
                phrases[count].end = kept
                phrases[count].kinds |= words[kept - 1].kind
                if words[kept - 1].kind & (r.THING | r.DIAGNOSIS):
                    count = _split(words, phrases, count)
            at = stop
        while at < len(words) - 1 and words[at].sentence == sentence:
            at += 1
    words[kept] = words[0]
    for phrase in phrases[1 : count + 1]:
        phrase.kinds = 0
        for word in words[phrase.first : phrase.end]:
            phrase.kinds |= word.kind if word.status != c.ABSENT else word.kind & r.SENTENCE_KINDS
            phrase.denied |= word.kind if word.status == c.ABSENT else 0
    return words[: kept + 1], phrases[: count + 1]


@inlined
def _label_end(shapes: Ints, roles: Ints, first: int, end: int) -> int:
    for at in range(first + 1, min(end, first + _LONGEST_LABEL)):
        if roles[at] == c.OPEN:
            break
        if roles[at] == c.COLON and not (
            shapes[at - 1] & shapes[at + 1] & NUMBER and not shapes[at + 1] & SPACED
        ):
            return at
    return 0


@inlined
def _is_pause(role: int) -> bool:
    return role in (c.STOP, c.FORWARD + c.ABSENT, c.EITHER + c.ABSENT)


@inlined
def _is_unknown(shapes: Ints, roles: Ints, hints: Ints, at: int) -> bool:
    """Of a script without spaces, only the last letter before a topic marker is surely part of a noun."""
    is_word = shapes[at] & WORD or (shapes[at] & IDEOGRAPH and roles[at + 1] == c.TOPIC)
    return bool(is_word and roles[at] == c.NO_ROLE and not hints[at] & _PLAIN)


@inlined
def _gap(role: int) -> int:
    if role in (c.PREPOSITION, c.PLACE):
        return r.PREPOSITION | r.BREAK
    if role == c.LINK or role in (c.FORWARD + c.UNCERTAIN, c.EITHER + c.UNCERTAIN):
        return r.EXPLAINS | r.BREAK
    if role == c.VERB:
        return r.VERB | r.BREAK
    if role in (c.DEFINITE, c.TOPIC):
        return r.DEFINITE | r.BREAK if role == c.DEFINITE else r.TOPIC
    return r.BREAK if role in (c.CAUSE, c.RELATIVE, c.OPEN, c.COLON, c.DASH, c.DENYING) else 0


@inlined
def is_vague(word: Word) -> bool:
    """A noun such as "opacity" or "focus", which other words go on to specify."""
    return word.kind & (r.LESION | r.GROWTH) == r.LESION


@inlined
def _split(words: Table, phrases: Table, count: int) -> int:
    """Give the last word a phrase of its own, if it names a second thing. Returns the new count."""
    phrase = phrases[count]
    last = phrase.end - 1
    noun = 0
    for at in range(phrase.first, last):
        if words[at].kind & r.THING or (words[at].kind & r.DIAGNOSIS and not words[noun].kind & r.THING):
            noun = at
    if not noun or words[noun].end >= words[last].first + (words[last].kind & r.TRANSITIVE != 0):
        return count
    is_head_last = phrase.kinds & r.HEAD_LAST != 0
    cut, between = 0, 0
    for at in range(noun + 1, last + 1):
        between |= words[at].kind * (at < last)
        if is_head_last:
            is_said = (
                words[at - 1].kind & (r.RELATION | r.CHANGE | r.QUALITY)
                or words[at - 1].end == words[noun].end
            )
            cut = at if is_said or (words[at - 1].kind & r.SIZE and words[noun + 1].gap & r.TOPIC) else cut
        elif words[at].gap & r.BREAK or words[at - 1].kind & (r.RELATION | r.NEAR):
            cut = at
        elif cut and words[at - 1].kind & r.PLACE and words[at].gap & (r.UNKNOWN | r.MASKED):
            # The place before it was the first noun's: "opacity at the bases XXXX to atelectasis".
            cut = at if words[cut].gap & r.PREPOSITION else cut
    if words[noun].kind & words[last].kind & r.NODE:
        return count
    is_apart = between & (r.SITE | r.SIZE | r.SEVERITY) or (words[noun].kind | words[last].kind) & r.NODE
    if not cut and is_apart and not is_vague(words[noun]):
        cut = noun + 1
    before, after = 0, 0
    for at in range(phrase.first, last if cut else 0):
        before, after = before | words[at].kind * (at < cut), after | words[at].kind * (at >= cut)
    if not words[noun].kind & words[last].kind & r.THING:
        # A diagnosis stays with its noun, unless each has a place: "右上葉の肺癌と肝転移".
        cut *= before & r.PLACE != 0 and after & r.PLACE != 0
    elif not after & r.SITE and (is_vague(words[last]) or (is_head_last and is_vague(words[noun]))):
        cut *= words[last].gap & r.EXPLAINS != 0 or (words[noun].kind ^ words[last].kind) & r.LESION != 0
    if words[last].kind & r.EFFECT:
        is_placed = not is_head_last and words[cut].gap & r.PREPOSITION
        cut = last if words[last].kind & r.TRANSITIVE or is_placed else cut or noun + 1
    if not cut:
        return count
    phrases[count + 1] = phrase
    second = phrases[count + 1]
    phrase.end, second.first, second.opener, second.has_verb = cut, cut, r.SPLIT, False
    second.kinds = after | words[last].kind | phrase.kinds & r.SENTENCE_KINDS
    for at in range(cut, second.end):
        words[at].phrase = count + 1
    return count + 1
