"""The vocabulary's words and the sizes in a batch of reports, in order, with their statuses."""

import numpy as np

from radsift.core.arrays import Hashes, Ints, compiled, inlined
from radsift.extraction import records as r
from radsift.extraction.patterns import BareMentions
from radsift.extraction.records import Table
from radsift.text import codes as c
from radsift.text.assertions import Assertions
from radsift.text.matching import Matches
from radsift.text.sizes import Sizes
from radsift.text.tokens import CAPITAL, NUMBER, SPACED, WORD

# In tokens: between the places of a list, and in brackets after one.
_LIST_GAP, _LONGEST_ASIDE = 2, 6
# Across how many words, and tokens, a "than" can set an explanation aside.
_RIVALS, _RIVAL_GAP = 8, 10
_SPARE_BITS = np.uint64(34)
_LISTED = r.SITE | r.POSITION | r.THING | r.DIAGNOSIS | r.QUALITY | r.SIZE
# "No cavity in the mass" leaves the mass standing, but "no metastasis in the nodes" clears the nodes.
_LANDMARKS = r.THING | r.DIAGNOSIS | r.SIZE | r.TEXTURE


@compiled
def collect_words(
    matches: Matches, kinds: Ints, values: Ints, sizes: Sizes, assertions: Assertions, roles: Ints
) -> Table:
    """Without those that lie inside a longer one. A blank word ends the table."""
    words = np.zeros(len(matches.first) + len(sizes.first) + 2, r.WORD)
    count, at, size, sentence, reached = 1, 0, 0, -1, 0
    while at < len(matches.first) or size < len(sizes.first):
        is_size = size < len(sizes.first) and (
            at == len(matches.first)
            or (sizes.sentence[size], sizes.first[size]) <= (matches.sentence[at], matches.first[at])
        )
        own = sizes.sentence[size] if is_size else matches.sentence[at]
        reached, sentence = reached * (own == sentence), own
        if is_size:
            word = words[count]
            word.first, word.end, word.sentence, word.kind = sizes.first[size], sizes.end[size], own, r.SIZE
            word.status, word.cue = assertions.status[word.first], assertions.cue[word.first]
            word.longest, word.shortest, word.start = (
                sizes.longest[size],
                sizes.shortest[size],
                sizes.start[size],
            )
            count, size, reached = count + 1, size + 1, max(reached, word.end)
            continue
        stop, end = at, 0
        while stop < len(matches.first) and matches.first[stop] == matches.first[at]:
            stop, end = stop + 1, max(end, matches.end[stop])
        for each in range(at, stop):
            if kinds[matches.group[each]] & r.MEASURE and values[matches.group[each]] == r.BECOMES:
                # It counts only between two numbers: "von 5 auf 8 mm", "von 5 mm auf 8 mm".
                words[count - 1].value |= r.BECOMES * (end < reached and words[count - 1].kind == r.SIZE)
                is_between = size < len(sizes.first) and sizes.first[size] == end
                if (
                    is_between
                    and words[count - 1].kind == r.SIZE
                    and words[count - 1].end == matches.first[at]
                ):
                    words[count - 1].value |= r.EARLIER_LAST
        # Of the words on the same tokens, a side comes first: the side of "RUL" before its lobe.
        for is_later in range(2 * (end > reached)):
            for each in range(at, stop):
                kind = kinds[matches.group[each]]
                is_joint = kind & r.MEASURE and values[matches.group[each]] == r.BECOMES
                if matches.end[each] == end and not is_joint and (kind & r.SIDE == 0) == is_later:
                    word = words[count]
                    word.first, word.end, word.sentence = matches.first[each], end, own
                    word.kind, word.value = kind, values[matches.group[each]]
                    word.status, word.cue = matches.status[each], matches.cue[each]
                    is_cleared = (
                        _denies(roles[word.cue]) and word.status == c.PRESENT and word.cue < word.first
                    )
                    if is_cleared and (kind & r.NODE or not kind & _LANDMARKS):
                        word.status = c.ABSENT
                    count += 1
        at, reached = stop, max(reached, end)
    return words[: count + 1]


@inlined
def _denies(role: int) -> bool:
    return role == c.DENYING or (role >= c.FORWARD and role & c.STATUS_MASK == c.ABSENT)


@compiled
def confirm_words(
    words: Table, places: Table, concepts: Table, shapes: Ints, roles: Ints, hints: Ints
) -> None:
    """Blank the kind of each word that counts only next to another, where that one is missing.

    A thing that stays in view is present, however old it is called.
    """
    for at in range(1, len(words) - 1):
        word, after = words[at], words[at + 1]
        if word.kind & (r.BEFORE_PLACE | r.BEFORE_NOUN):
            wanted = r.PLACE | r.POSITION | r.SIDE * (after.end == words[min(at + 2, len(words) - 1)].end)
            wanted |= r.THING if word.kind & r.BEFORE_NOUN else 0
            # "Both the lungs", "R squamous temporal bone".
            is_adjective = word.kind & r.BEFORE_NOUN and shapes[word.end] & WORD and not roles[word.end]
            slack = roles[word.end] == c.DEFINITE or (is_adjective != 0 and after.sentence == word.sentence)
            is_next = after.first - word.end <= slack and after.kind & wanted
            word.kind *= is_next != 0 and not after.kind & r.LISTED * (word.kind & r.BEFORE_NOUN != 0)
        elif word.kind & r.HYPHENATED:
            # "Magen-Ca." and "Magen Ca." are carcinomas, and "Magen ca. 3 cm" is not.
            last = word.end - 1 - (not shapes[word.end - 1] & WORD)
            is_noun = shapes[last] & CAPITAL and not shapes[word.end] & NUMBER
            word.kind *= bool(shapes[last - 1] & WORD and (is_noun or not shapes[last] & SPACED))
        elif word.kind & r.THING and word.status == c.HISTORICAL and roles[word.cue] == c.FORMER:
            word.status = c.PRESENT if concepts[word.value].is_lasting else word.status
        elif word.kind & r.THAN:
            _set_aside(words, at)
        elif word.kind & r.JOINT:
            before = words[at - 1]
            is_between = before.end == word.first and after.first == word.end
            word.kind *= (
                is_between
                and before.kind & _LISTED != 0
                and after.kind & (_LISTED & ~r.QUALITY | r.SEVERITY) != 0
            )
        elif word.kind & r.LISTED and word.kind & r.STATION:
            before = words[at - 1]
            # A sentence starts after its bullet, so "#7" at the start of one is a bare number.
            is_marked = (
                hints[word.first - 1] & c.BULLET
                and not shapes[word.first] & SPACED
                and not roles[word.first - 1]
            )
            # "4R (SUV 7.8) and 7"
            gap = _LIST_GAP + _LONGEST_ASIDE * (
                roles[word.first - 2] == c.CLOSE and c.COMMA <= roles[word.first - 1] <= c.OR
            )
            before = words[at - 2] if at > 1 and gap > _LIST_GAP and not before.kind & r.STATION else before
            is_listed = before.kind & r.STATION and word.first - before.end <= gap
            word.kind *= bool(is_marked or (is_listed and before.sentence == word.sentence))
        elif word.kind & r.LISTED:
            is_listed = False
            for other in words[at + 1 : at + 6]:
                if other.kind & r.PLACE and other.first > word.end:
                    is_near = other.first - word.end <= 2 * _LIST_GAP
                    is_listed = is_near and places[other.value].organ == places[word.value].organ
                    break
            word.kind *= is_listed and c.COMMA <= roles[word.end] <= c.OR


@inlined
def _set_aside(words: Table, at: int) -> None:
    """Of two explanations, one is rejected: "more likely adenoma than metastasis", "炎症より肺癌"."""
    than, sides = words[at], 0
    near = words[max(at - _RIVALS, 0) : at + _RIVALS + 1]
    for word in near:
        if word.kind & r.DIAGNOSIS and word.sentence == than.sentence:
            sides |= r.BEFORE if word.first < than.first else r.AFTER
    for word in near if sides == r.BEFORE | r.AFTER else near[:0]:
        is_rejected = than.value == (r.BEFORE if word.first < than.first else r.AFTER)
        if word.kind & r.DIAGNOSIS and is_rejected and abs(word.first - than.first) <= _RIVAL_GAP:
            word.kind = r.IGNORE
    than.kind = 0


@compiled
def mark_levels(words: Table, places: Table, hashes: Hashes, shapes: Ints) -> None:
    """A level is known by its first vertebra, so "L4-5" and "L4/L5" are one."""
    for word in words:
        if word.kind & r.PLACE and places[word.value].is_numbered:
            for token in range(word.end - 1, word.first - 1, -1):
                if shapes[token] & NUMBER:
                    word.level = 1 + (hashes[token] >> _SPARE_BITS)


@compiled
def add_terms(words: Table, terms: BareMentions, order: Ints, first_concept: int) -> Table:
    """With the user's own terms among them, each where its noun stands: `order` sorts them by their ends."""
    merged, at = np.zeros(len(words) + len(order), r.WORD), 1
    for count in range(len(order)):
        each = order[count]
        while at < len(words) - 1 and (words[at].sentence, words[at].first) < (
            terms.sentence[each],
            terms.end[each],
        ):
            merged[at + count] = words[at]
            at += 1
        word = merged[at + count]
        word.first, word.end, word.sentence = terms.first[each], terms.end[each], terms.sentence[each]
        word.status, word.cue, word.term = terms.status[each], terms.cue[each], each + 1
        word.kind, word.value = r.TERM | r.THING, terms.finding[each] + first_concept
        # One that the vocabulary knows too takes no part in its clause.
        for other in range(at - 1, 0, -1):
            if words[other].sentence != word.sentence or words[other].end <= word.first:
                break
            word.kind = r.TERM if words[other].kind & r.CONCEPTS else word.kind
    for rest in range(at, len(words)):
        merged[rest + len(order)] = words[rest]
    return merged
