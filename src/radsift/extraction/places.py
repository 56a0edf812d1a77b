"""What each place in a clause is: which organ's, on which side, and whether it is a verb's object."""

from radsift.core.arrays import Ints, compiled, inlined
from radsift.extraction import records as r
from radsift.extraction.concepts import Tables
from radsift.extraction.records import Clause, Table
from radsift.text import codes as c
from radsift.text.sections import Sentences

# In words: how far a place is looked for that settles an ambiguous one.
_REACH = 12
# In tokens.
_LONGEST_TITLE, _LONGEST_SENTENCE = 5, 35


@compiled
def read_places(words: Table, clauses: Table, bounds: Ints, sentences: Sentences, known: Tables) -> None:
    for report in range(len(bounds) - 1):
        region, study_region, study, study_side, section, regions = 0, 0, 0, 0, -1, 0
        is_at_chest, kinds = False, 0
        for at in range(bounds[report], bounds[report + 1]):
            clause = clauses[at]
            if sentences.section[clause.sentence] != section:
                region, section = 0, sentences.section[clause.sentence]
            clause.study = max(study, 0)
            floor = clauses[bounds[report]].first
            if clause.label_end == clause.first:
                _choose_readings(words, clause, clause.label_first, clause.label_end, floor, regions, known)
                _give_sides(words, clause.label_first, clause.label_end, known)
            if (clause.kinds | clause.denied) & r.SITE:
                _choose_readings(words, clause, clause.first, clause.end, floor, regions, known)
                _find_objects(words, clause, known)
                _find_landmarks(words, clause)
                _give_sides(words, clause.first, clause.end, known)
            title_end = _title_end(clause, sentences, report)
            for each in range(
                clause.label_first if clause.label_end == clause.first else clause.first, clause.end
            ):
                word = words[each]
                if (
                    each >= clause.first
                    and word.kind & r.SITE
                    and not word.is_object
                    and is_meant(words, clause, each)
                ):
                    clause.own |= word.kind
                if not word.kind & r.PLACE:
                    continue
                place = known.places[word.value]
                region, regions = place.region or region, regions | 1 << place.region
                is_at_chest |= known.may_be_chest[word.value]
                if word.end <= title_end and (each >= clause.first or section == c.TECHNIQUE):
                    # A study of several regions or of both sides says nothing of any one finding.
                    own = place.region or place.organ * place.is_apart
                    study_region = own if not study_region or study_region == own else -1
                    if place.organ != place.region or place.is_studied:
                        is_same = study > 0 and known.places[study].organ == place.organ
                        study = study if is_same else -1 if study else word.value
                    if place.is_studied and word.side and words[word.side].value == r.BOTH:
                        study_side = -1
                    elif place.is_studied and word.side:
                        is_same = (
                            study_side > 0 and words[words[study_side].side].value == words[word.side].value
                        )
                        study_side = each if is_same or not study_side else -1
            clause.is_astray = regions != 0 and not is_at_chest
            clause.region = study_region if study_region > 0 else region
            clause.study, clause.study_side = max(study, 0), max(study_side, 0)
            if not clause.kinds & r.ADVICE:
                kinds |= clause.kinds
        # An ultrasound's nodule, or one with a BI-RADS category, is not taken for the lung's.
        for clause in clauses[
            bounds[report] : bounds[report + 1] * (kinds & r.NO_LUNG != 0 and not is_at_chest)
        ]:
            clause.is_astray = True


@inlined
def _title_end(clause: Clause, sentences: Sentences, report: int) -> int:
    """Up to which token the clause names the study. Dictation with no full stops begins with it."""
    sentence = clause.sentence
    first, end = sentences.first[sentence], sentences.end[sentence]
    is_first = sentence == sentences.bounds[report]
    if sentences.section[sentence] == c.TECHNIQUE or (
        is_first and not (clause.kinds | clause.denied) & r.HEADS
    ):
        return int(end)
    return int(first + _LONGEST_TITLE) if is_first and end - first > _LONGEST_SENTENCE else 0


@inlined
def is_meant(words: Table, clause: Clause, at: int) -> bool:
    """A denied word counts only in a denial: not the "right" of "left, not right, effusion"."""
    if words[at].status != c.ABSENT:
        return True
    return bool(words[clause.noun].status == c.ABSENT if clause.noun else not clause.kinds & r.HEADS)


@inlined
def _choose_readings(
    words: Table, clause: Clause, first: int, stop: int, floor: int, regions: int, known: Tables
) -> None:
    """Of a phrase's places in several organs, keep those of the organ that the report is at."""
    at = first
    while at < stop:
        end, organs, first_place = at, 0, 0
        while end < stop and words[end].first == words[at].first:
            if words[end].kind & r.PLACE:
                organs += (
                    not first_place
                    or known.places[words[end].value].organ != known.places[words[first_place].value].organ
                )
                first_place = first_place or end
            end += 1
        if organs > 1:
            best, best_score = 0, -1 << 30
            for each in range(at, end):
                score = (
                    _support(words, clause, floor, each, regions, known)
                    if words[each].kind & r.PLACE
                    else best_score
                )
                best, best_score = (each, score) if score > best_score else (best, best_score)
            organ = known.places[words[best].value].organ
            for word in words[at:end]:
                if word.kind & r.PLACE and known.places[word.value].organ != organ:
                    word.kind = r.POSITION
                    word.value = 0
        at = end


@inlined
def _support(words: Table, clause: Clause, floor: int, at: int, regions: int, known: Tables) -> int:
    """A near place of the same organ counts most, then the study, the `regions` named, and the order."""
    word = words[at]
    place = known.places[word.value]
    score = (
        2
        if clause.study and known.places[clause.study].organ == place.organ
        else place.region and regions >> place.region & 1
    )
    if words[at - 1].kind & r.SIDE and words[at - 1].end == word.first and not place.is_sided:
        return int(-len(known.places) - word.value)
    for other in range(max(at - _REACH, floor), min(at + _REACH, len(words))):
        each = words[other]
        is_own = each.sentence == word.sentence
        is_last = each.sentence == word.sentence - 1 and each.status != c.ABSENT
        is_ambiguous = words[other - 1].kind & r.PLACE and words[other - 1].first == each.first
        is_ambiguous |= (
            other + 1 < len(words)
            and words[other + 1].kind & r.PLACE
            and words[other + 1].first == each.first
        )
        if each.kind & r.PLACE and not is_ambiguous and (is_own or is_last):
            near = known.places[each.value]
            likeness = (
                2 if near.organ == place.organ else near.region == place.region and word.kind & r.STATION != 0
            )
            score = max(score, likeness * (4 * _REACH * is_own + _REACH - abs(other - at) + 1))
    for each in words[clause.label_first : clause.label_end if at >= clause.first else 0]:
        if each.kind & r.PLACE and known.within[word.value, each.value]:
            score = max(score, 3 * _REACH)
    return int(score * len(known.places) - word.value)


@inlined
def _find_objects(words: Table, clause: Clause, known: Tables) -> None:
    """Give each place its verb. What a lesion invades or touches is not where it lies."""
    if not (clause.kinds | clause.denied) & r.RELATION:
        return
    is_verb_last, noun, last_place = clause.kinds & r.VERB_LAST != 0, clause.noun, 0
    for at in range(clause.first, clause.end):
        noun = noun or at * (words[at].kind & r.DIAGNOSIS != 0)
        last_place = at if words[at].kind & r.PLACE else last_place
    is_placed = has_object = is_free = False
    for at in range(clause.first, clause.end):
        word, before, after = words[at], 0, 0
        if word.kind & r.RELATION:
            has_object = is_free = False
        if not word.kind & (r.SITE | r.POSITION):
            continue
        for each in range(clause.first, clause.end):
            if words[each].kind & r.RELATION:
                before, after = (each, after) if words[each].first <= word.first else (before, after or each)
        is_inside = before != 0 and words[before].end >= word.end
        # In "chest wall invasion" a noun follows its object, as a verb does in Japanese.
        is_compound = after != 0 and words[after].first == word.end and at == last_place
        word.verb = (
            after if after and not is_inside and (is_verb_last or is_compound or not before) else before
        )
        verb = words[word.verb]
        place = words[at + 1] if word.kind & r.SIDE else word
        is_station = place.kind & r.PLACE != 0 and known.places[place.value].implies_nodes
        # Nodes are named for what they lie beside, and "metastases involving the liver" lie in it.
        if (
            (clause.kinds & r.NODE and verb.kind & r.BESIDE)
            or (is_station and not noun and clause.kinds & r.QUALITY)
            or (clause.kinds & r.SPREAD and not clause.noun and known.holds[verb.value])
        ):
            word.is_object = False
        elif is_inside or not noun:
            word.is_object = True
        elif word.verb == after:
            # Before the verb: the subject's own place, or the object of "the rib is invaded by the mass".
            is_next = words[after].first - word.end <= 2 or (
                words[at + 1].kind & r.SITE and words[after].first - words[at + 1].end <= 2
            )
            word.is_object = (noun < at and (is_verb_last or is_compound)) or (
                noun > after and (is_next or not is_verb_last)
            )
        elif not is_verb_last:
            # "A mass abutting the pleura in the left upper lobe" still says where the mass is.
            is_free |= has_object and word.gap & r.PREPOSITION != 0 and not is_placed
            word.is_object = not is_free and noun < before
        is_placed |= word.kind & r.PLACE != 0 and not word.is_object
        has_object |= word.kind & r.PLACE != 0 and word.is_object


@inlined
def _find_landmarks(words: Table, clause: Clause) -> None:
    """The place that a distance is measured from: "3 cm above the carina"."""
    is_landmark = False
    for at in range(clause.first + 1, clause.end if clause.kinds & r.SIZE else 0):
        word, before = words[at], words[at - 1]
        if word.kind & (r.SITE | r.POSITION):
            is_landmark &= word.first - before.end <= 2 and not (
                word.gap & r.PREPOSITION and before.kind & r.PLACE
            )
            word.is_object |= is_landmark
        elif word.first != before.first:
            is_landmark = False
        is_distance = word.kind & r.MEASURE and word.value == r.OTHER_LAST and not clause.kinds & r.HEAD_LAST
        is_landmark |= bool(is_distance and (before.kind & r.SIZE or words[at - 2].kind & r.SIZE))


@inlined
def _give_sides(words: Table, first: int, end: int, known: Tables) -> None:
    """A side holds for the places listed after it, or else for those before: "the hilum on the right"."""
    waiting, carried, start = 0, 0, first
    for at in range(first, end + 1):
        if at == end or words[at].phrase != words[start].phrase:
            # "The upper lobe of the left lung" has one side throughout.
            own = waiting or carried * (carried >= start)
            for word in words[start:at] if own else words[:0]:
                is_open = not word.side or word.side < start
                if word.kind & r.PLACE and is_open and word.is_object == words[own].is_object:
                    word.side = own
            for word in words[first:at] if at == end and waiting else words[:0]:
                word.side = word.side or waiting * (word.kind & r.PLACE != 0)
            carried, waiting, start = waiting or carried, 0, at
        if at == end:
            break
        word = words[at]
        if word.kind & r.SIDE:
            waiting = at
        elif word.kind & r.PLACE:
            # In "left axillary and mediastinal nodes" the mediastinum has no side.
            word.side = waiting or carried * (not known.places[word.value].is_midline)
            carried, waiting = word.side, 0
    for word in words[first:end]:
        if word.kind & r.PLACE and not known.places[word.value].is_sided:
            word.side = 0
