"""From phrases to clauses: each thing said, together with the places that it is said of.

"Right hilar, subcarinal and left paratracheal nodes" is three phrases and one clause. Places go with the next
head in Japanese, and in English too where that head is itself preceded by a place.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.terms import Phrase, Term

_PLACES = v.SITES | v.SIDE
_LONGEST_LIST = 8


@dataclass(slots=True)
class Clause:
    """`kinds` are those of the terms that are not denied. `label` holds the places of a template's field."""

    terms: list[Term]
    kinds: int
    denied: int
    sentence: int
    run: int
    is_head_final: bool
    label: list[Term]
    links: int

    def all(self, kinds: int) -> list[Term]:
        if not self.kinds & kinds:
            return []
        return [term for term in self.terms if term.kind & kinds and term.certainty]

    def values(self, kinds: int) -> list[str]:
        if not self.kinds & kinds:
            return []
        return [term.value for term in self.terms if term.kind & kinds and term.certainty]

    @property
    def has_growth(self) -> bool:
        """Whether it names a mass or a nodule, and not just an opacity."""
        return any(noun != "vague" for noun in self.values(v.LESION))

    @property
    def names_tumour(self) -> bool:
        return bool(self.kinds & v.CANCER) or "mass" in self.values(v.LESION)

    def add(self, phrase: Phrase) -> None:
        self.terms += phrase.terms
        self.kinds |= phrase.kinds
        self.denied |= phrase.denied


def find_clauses(phrases: list[Phrase]) -> Iterator[Clause]:
    label: list[Term] = []
    field = -1
    for sentence, group in groupby(phrases, attrgetter("sentence")):
        parts = list(group)
        # An organ or "Lymph nodes" heads all the sentences of its field. Other places head only their own.
        label = [term for term in label if term.kind & (v.ORGAN | v.NODE)] if parts[0].field == field else []
        field = parts[0].field
        if parts[0].is_label:
            label, parts = _split_label(parts)
        clauses: list[Clause] = []
        waiting: list[Phrase] = []
        for at, phrase in enumerate(parts):
            neighbour = parts[min(at + 1, len(parts) - 1) if phrase.is_head_final else max(at - 1, 0)]
            # A structure past a pause is no object: "invades the nerve, with a raised diaphragm".
            is_apart = (
                neighbour.run != phrase.run and neighbour.kinds & v.RELATION and phrase.kinds & v.STRUCTURE
            )
            if not (is_apart or _has_head(phrase, parts[at + 1 : at + _LONGEST_LIST])):
                waiting.append(phrase)
                continue
            clause = Clause([], 0, 0, sentence, phrase.run, phrase.is_head_final, label, phrase.links)
            for each in waiting:
                is_ahead = not clauses or _looks_ahead(each, phrase, clauses[-1])
                (clause if is_ahead else clauses[-1]).add(each)
            clause.add(phrase)
            clauses.append(clause)
            waiting = []
        if waiting and not clauses:
            first = waiting[0]
            clauses.append(Clause([], 0, 0, sentence, first.run, first.is_head_final, label, first.links))
        for each in waiting:
            clauses[-1].add(each)
        yield from clauses


def _split_label(parts: list[Phrase]) -> tuple[list[Term], list[Phrase]]:
    """The places of a label, and the phrases to read. "Chest wall invasion: yes" is a statement."""
    label = [phrase for phrase in parts if phrase.is_label]
    terms = [term for phrase in label for term in phrase.terms]
    if any(term.kind & (v.HEADS | v.SIZE | v.MEASURE) & ~v.NODE for term in terms):
        return [], parts
    # Of "Lungs and pleura" the first is the likelier. "Mediastinum and hila" says neither.
    is_mixed = sum(phrase.kinds & v.STATION != 0 for phrase in label) > 1
    places = [] if is_mixed else [term for term in label[0].terms if term.kind & _PLACES]
    return [*places, *(term for term in terms if term.kind & v.NODE)], parts[len(label) :]


def _has_head(phrase: Phrase, rest: list[Phrase]) -> bool:
    kinds = phrase.kinds | phrase.denied
    # "Enlarged right hilar" and "metastatic right hilar" wait for their "and mediastinal nodes".
    if phrase.kinds & v.STATION and not (phrase.is_head_final or phrase.has_subject or phrase.denied):
        adjectives = v.ABNORMAL | v.METASTASIS | v.BENIGN | (v.RELATION if kinds & v.ABNORMAL else 0)
        head = next((each for each in rest if each.kinds & v.HEADS), None)
        if head and head.run == phrase.run and head.kinds & v.NODE and phrase.terms[-1].kind & v.SITES:
            return bool(kinds & v.HEADS & ~adjectives)
    # In "右上葉に35mm、左下葉に12mmの腫瘤" each phrase is a lesion.
    if rest and all(each.kinds & v.LOBE and each.kinds & v.SIZE for each in (phrase, rest[0])):
        return True
    return bool(kinds & v.HEADS or (phrase.has_subject and phrase.terms[0].kind & _PLACES))


def _looks_ahead(phrase: Phrase, head: Phrase, before: Clause) -> bool:
    if phrase.is_head_final:
        return phrase.run == head.run or not phrase.kinds & v.SIZE
    if phrase.run != head.run:
        return False
    kinds, next_kinds = phrase.kinds | phrase.denied, head.kinds | head.denied
    if (before.run < phrase.run and not kinds & v.SIZE) or kinds & v.HEADS:
        return True
    if (
        before.kinds & v.RELATION
        and kinds & v.STRUCTURE
        and not next_kinds & v.NODE
        and not next_kinds & v.RELATION
    ):
        return False
    if not kinds & v.SITES:
        return not kinds & v.SIZE or bool(next_kinds & v.LESION and not next_kinds & v.SIZE)
    shared = v.STATION if next_kinds & v.NODE else v.SITES
    opens_with_place = next(
        (term.kind & v.SITES for term in head.terms if term.kind & (v.SITES | v.HEADS)), 0
    )
    return bool(kinds & shared and opens_with_place and not (next_kinds & v.RELATION and kinds & v.SIZE))
