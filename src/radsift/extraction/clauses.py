"""From phrases to clauses: each thing said, together with the places that it is said of.

"Right hilar, subcarinal and left paratracheal nodes" is three phrases and one clause. A phrase with no head
goes with the next head where heads come last, and elsewhere too if that head is itself preceded by a place.
"""

import numpy as np

from radsift.core.arrays import Ints, compiled, inlined
from radsift.extraction import records as r
from radsift.extraction.records import Clause, Phrase, Table
from radsift.text import codes as c
from radsift.text.sections import Sentences
from radsift.text.tokens import NEW_LINE, NEW_PARAGRAPH

_LONGEST_LIST = 8
# In words, which keeps the time for a report linear.
_LONGEST_CLAUSE = 120
_MODIFIERS = r.SITE | r.SIZE | r.SEVERITY | r.CHANGE


@compiled
def join_clauses(
    words: Table, phrases: Table, sentences: Sentences, shapes: Ints, roles: Ints
) -> tuple[Table, Ints]:
    """The clauses, and the bounds of each report's."""
    clauses, bounds = np.zeros(len(phrases) + 1, r.CLAUSE), np.ones(len(sentences.bounds), np.int64)
    count, first = 0, 1
    for report in range(len(bounds) - 1):
        label_first, label_end, is_inline, seen = 0, 0, False, sentences.bounds[report]
        while first < len(phrases) and phrases[first].sentence < sentences.bounds[report + 1]:
            sentence, end, shared = phrases[first].sentence, first, 0
            while end < len(phrases) and phrases[end].sentence == sentence:
                end, shared = end + 1, shared | phrases[end].kinds & r.SENTENCE_KINDS
            # A label holds to the end of its line. One with a line to itself holds to the end of the
            # paragraph.
            for each in range(seen + 1, sentence + 1):
                if _ends_field(sentences, shapes, roles, each, NEW_LINE if is_inline else NEW_PARAGRAPH):
                    label_first = label_end = 0
            seen, start, kinds = sentence, first, 0
            while start < end and phrases[start].is_label:
                start, kinds = start + 1, kinds | phrases[start].kinds | phrases[start].denied
            # "Chest wall invasion: yes" is a statement.
            if (
                start > first
                and not kinds & (r.HEADS & ~r.THING | r.SIZE | r.MEASURE)
                and _is_place_label(words, phrases[first].first, phrases[start - 1].end)
            ):
                label_first, label_end = phrases[first].first, phrases[start - 1].end
                is_inline = _has_value(sentences, shapes, roles, sentence)
            else:
                start = first
            opened = count + 1
            count = _join(words, phrases, start, end, shared, clauses, count)
            for clause in clauses[opened : count + 1]:
                clause.label_first, clause.label_end = label_first, label_end
                clause.kinds |= shared
            first = end
        bounds[report + 1] = count + 1
    return clauses[: count + 2], bounds


@inlined
def _is_place_label(words: Table, first: int, end: int) -> bool:
    for word in words[first:end]:  # noqa: SIM110
        if word.kind & r.THING and not word.kind & r.NODE:
            return False
    return True


@inlined
def _ends_field(sentences: Sentences, shapes: Ints, roles: Ints, sentence: int, gap: int) -> bool:
    if sentences.section[sentence] != sentences.section[sentence - 1]:
        return True
    first = sentences.first[sentence]
    for at in range(max(sentences.end[sentence - 1], first - _LONGEST_LIST), first + 1):
        if shapes[at] & gap:
            return True
    for at in range(first + 1, min(sentences.end[sentence], first + _LONGEST_LIST // 2)):
        if roles[at] == c.COLON:
            return True
    return False


@inlined
def _has_value(sentences: Sentences, shapes: Ints, roles: Ints, sentence: int) -> bool:
    """Whether anything follows the label's colon on its line."""
    for at in range(sentences.first[sentence], sentences.end[sentence]):
        if roles[at] == c.COLON:
            return not shapes[at + 1] & NEW_LINE
    return False


@inlined
def _join(words: Table, phrases: Table, first: int, end: int, shared: int, clauses: Table, count: int) -> int:
    """Make the clauses of one sentence. Returns the new count."""
    opened, waiting = count, first
    for at in range(first, end + 1):
        is_foreign = at < end and _is_foreign(words, phrases[at], shared)
        if at < end and not (is_foreign or _has_head(words, phrases, at, first, end, shared)):
            continue
        ahead = at
        while ahead > waiting and at < end and not is_foreign:
            if count > opened and not _looks_ahead(
                words, phrases[ahead - 1], phrases[at], clauses[count], shared
            ):
                break
            ahead -= 1
        for each in range(waiting, min(at + 1, end)):
            is_new = each == ahead or (
                each < ahead and (count == opened or _is_apart(phrases[each], clauses[count]))
            )
            count += is_new or phrases[each].end - clauses[count].first > _LONGEST_CLAUSE
            _add(words, clauses[count], phrases[each])
        clauses[count].is_foreign |= is_foreign
        waiting = at + 1
    return count


@inlined
def _add(words: Table, clause: Clause, phrase: Phrase) -> None:
    if not clause.first:
        clause.first, clause.sentence, clause.opener = phrase.first, phrase.sentence, phrase.opener
    if not (clause.kinds | clause.denied) & r.HEADS:
        clause.run = phrase.run
    clause.end, clause.kinds, clause.denied = (
        phrase.end,
        clause.kinds | phrase.kinds,
        clause.denied | phrase.denied,
    )
    for at in range(phrase.first, phrase.end):
        if words[at].kind & r.THING and _rank(words[at].kind, words[at].status) >= _rank(
            words[clause.noun].kind, words[clause.noun].status
        ):
            clause.noun = at


@inlined
def _rank(kind: int, status: int) -> int:
    """Of the nouns in "an area of consolidation" or "a mass lesion", the most telling one leads."""
    if not kind:
        return 0
    return 8 * (status != c.ABSENT) + (
        5 if kind & r.NODE else 4 if kind & r.GROWTH else 1 if kind & r.LESION else 2
    )


@inlined
def is_denial(clause: Clause) -> bool:
    return bool(clause.denied & r.HEADS and not clause.kinds & r.HEADS)


@inlined
def _is_apart(phrase: Phrase, before: Clause) -> bool:
    """Whether a phrase with no head is none of the last clause's: "a nodule without fat, measuring 6 mm"."""
    is_measure = before.opener == r.STOP and phrase.opener == r.COMMA and phrase.denied & r.MEASURE
    if before.is_foreign or (is_denial(before) and (phrase.kinds & _MODIFIERS or is_measure)):
        return True
    # "A nodule in the lingula; none on the right."
    is_bare_site = phrase.kinds & r.SITE and not phrase.kinds & (r.SIZE | r.HEAD_LAST | r.SEVERITY)
    if (
        phrase.opener == r.STOP
        and is_bare_site
        and before.kinds & (r.THING | r.DIAGNOSIS)
        and before.kinds & r.SITE
    ):
        return True
    return before.opener in (r.WITH, r.SPLIT) and before.noun != 0 and not phrase.kinds & r.SITE


@inlined
def _is_foreign(words: Table, phrase: Phrase, shared: int) -> bool:
    """Whether its words belong to a noun that the vocabulary lacks: "... and mild vascular congestion"."""
    if (phrase.kinds | phrase.denied) & (r.HEADS | r.TEXTURE | r.IT | r.LARGEST) or phrase.is_label:
        return False
    first, gaps = words[phrase.first], 0
    if phrase.opener == r.START and phrase.kinds & r.PLACE:
        return False
    if shared & r.HEAD_LAST or (first.gap & r.STRANGER and phrase.opener != r.RESUMED):
        return bool(first.gap & r.STRANGER != 0)
    for word in words[phrase.first : phrase.end]:
        gaps |= word.gap
        if gaps & (r.PREPOSITION | r.VERB) or word.kind & (r.MEASURE | r.COUNT | r.STATION):
            return False
        if word.gap & r.UNKNOWN_NEXT and word.kind & (_MODIFIERS | r.POSITION) and phrase.opener != r.START:
            return True
    return False


@inlined
def _has_head(words: Table, phrases: Table, at: int, first: int, end: int, shared: int) -> bool:
    phrase = phrases[at]
    kinds = phrase.kinds | phrase.denied
    if phrase.opener == r.RESUMED or (
        kinds & r.TEXTURE
        and kinds & r.PLACE
        and not kinds & r.SIZE
        and at > first
        and phrases[at - 1].kinds & r.PLACE
        and phrases[at - 1].kinds & r.THING
    ):
        return True
    # "It measures 19 mm with surrounding edema" does not measure the edema.
    is_said = phrase.has_verb or words[phrase.first].gap & r.VERB
    if is_said and kinds & r.SIZE and at + 1 < end and phrases[at + 1].opener == r.WITH:
        is_thing = phrases[at + 1].kinds & r.THING and not phrases[at + 1].kinds & r.LESION
        if is_thing and not _follows_noun(phrases, at, first):
            return True
    # "Nodes at 2R and 4R are involved", "nodes in the hilum and near the aorta".
    before, opening = phrases[max(at - 1, first)], words[phrase.first].kind
    is_listed = (
        at > first
        and phrase.opener in (r.AND, r.COMMA)
        and _ends_in_place(words, before)
        and not before.has_verb
    )
    is_beside = phrase.opener == r.AND and at > first and _ends_in_place(words, before) and kinds & r.BESIDE
    if (
        (is_beside or (is_listed and opening & r.SITE and phrase.has_verb))
        and not kinds & (r.THING | r.DIAGNOSIS | r.NORMAL)
        and _follows_noun(phrases, at, first)
    ):
        return False
    # A place past a pause is no object: "invades the nerve, with a raised diaphragm".
    neighbour = phrases[min(at + 1, end - 1) if shared & r.VERB_LAST else max(at - 1, first)]
    if (
        neighbour.run != phrase.run
        and neighbour.kinds & r.RELATION
        and phrase.kinds & r.PLACE
        and not kinds & r.SIZE
    ):
        return True
    # "Enlarged right hilar" waits for its "and mediastinal nodes", and "calcified" for its ", round nodule".
    if kinds & r.HEADS and not (kinds & r.THING or shared & r.HEAD_LAST or phrase.has_verb or phrase.denied):
        head = at + 1
        while head < min(end - 1, at + _LONGEST_LIST) and not phrases[head].kinds & r.THING:
            head += 1
        last = words[phrase.end - 1]
        if head < end and phrases[head].run == phrase.run and phrases[head].kinds & r.THING:
            if (
                last.kind & r.STATION
                and phrases[head].kinds & r.NODE
                and (kinds & r.QUALITY or not kinds & r.RELATION)
            ):
                return False
            is_adjective = last.kind & r.QUALITY and not (
                kinds & r.SITE or last.gap & (r.VERB | r.UNKNOWN_NEXT)
            )
            if is_adjective and head == at + 1 and (at == first or phrase.opener == r.WITH):
                return False
    is_statement = (
        phrase.has_verb and words[phrase.first].kind & r.SITE and not words[phrase.first].gap & r.PREPOSITION
    )
    return bool(kinds & r.HEADS or is_statement)


@inlined
def _follows_noun(phrases: Table, at: int, first: int) -> bool:
    """Whether the last head before a phrase is a noun that is still waiting for its verb."""
    for each in range(at - 1, max(first, at - _LONGEST_LIST) - 1, -1):
        if phrases[each].kinds & r.HEADS:
            return bool(phrases[each].kinds & (r.THING | r.DIAGNOSIS) != 0)
    return False


@inlined
def _ends_in_place(words: Table, part: Phrase | Clause) -> bool:
    return bool(words[part.end - 1].kind & (r.SITE | r.POSITION) != 0)


@inlined
def _looks_ahead(words: Table, phrase: Phrase, head: Phrase, before: Clause, shared: int) -> bool:
    kinds, next_kinds = phrase.kinds | phrase.denied, head.kinds | head.denied
    if (kinds & (r.CHANGE | r.RELATION) and not kinds & r.SITE) or (phrase.has_verb and kinds & r.SITE):
        return bool(phrase.opener in (r.WITH, r.STOP) and phrase.run == head.run and not shared & r.HEAD_LAST)
    if shared & r.HEAD_LAST:
        return phrase.run == head.run or not kinds & r.SIZE
    if phrase.run != head.run or head.opener == r.RESUMED:
        return False
    if (before.run < phrase.run and not kinds & r.SIZE) or kinds & r.HEADS:
        return True
    if before.kinds & r.RELATION and kinds & r.PLACE and not next_kinds & (r.NODE | r.RELATION):
        return False
    opening = 0
    for word in words[head.first : head.end]:
        if word.kind & (r.HEADS | r.SITE):
            opening = word.kind & r.SITE
            break
    if not kinds & r.SITE:
        is_adjective = head.opener == r.COMMA and not kinds & (r.MEASURE | r.IT)
        return bool(next_kinds & r.THING and is_adjective and not kinds & next_kinds & (r.SIZE | r.SEVERITY))
    for word in words[phrase.first : phrase.end]:
        if word.gap & r.PREPOSITION or (word.kind & r.SIDE and word.value == r.BOTH and not kinds & r.PLACE):
            return False
    if next_kinds & r.NODE:
        return bool(opening and (kinds & r.STATION or not kinds & r.PLACE))
    # "Opacities in the lingula and the middle lobe, right effusion": the list was closed by its "and".
    if _ends_in_place(words, before) and (phrase.opener == r.AND or head.opener == r.COMMA):
        return False
    return bool(opening and not (next_kinds & r.RELATION and kinds & r.SIZE))
