"""A batch's terms, cut into phrases on arrays and then handed out as objects, a report at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from radsift.core.arrays import Flags, Ints
from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.certainty import find_certainty
from radsift.rules.staging.spots import Spots, covered, find_spots
from radsift.text import codes as c
from radsift.text.corpus import Corpus
from radsift.text.tokens import IDEOGRAPH

_LIST_ROLES = (c.COMMA, c.AND, c.OR, c.VERSUS)
_PAUSE_ROLES = (c.STOP, c.WITH, c.FORWARD + c.ABSENT, c.EITHER + c.ABSENT)
_LONGEST_LABEL = 12
# In tokens. The work on a phrase grows with the square of its length.
_LONGEST_PHRASE = 200
_SIGNS = v.CANCER | v.METASTASIS | v.STATED
_UNREAD = v.HEDGE | v.OPEN | v.PAUSE | v.IGNORE | v.LINKS | v.THAN


@dataclass(slots=True)
class Term:
    """The tokens `first : end`. A size has its `longest` and `shortest` side in mm."""

    kind: int
    value: str
    first: int
    end: int
    certainty: int
    phrase: int
    longest: float
    shortest: float


@dataclass(slots=True)
class Phrase:
    """The terms between two separators. `kinds` are those asserted and `denied` the others.

    `run` changes at each pause stronger than a comma or "and". `field` changes at each label or section.
    `links` are the kinds of word that tie its sentence to an earlier one.
    """

    terms: list[Term]
    kinds: int
    denied: int
    sentence: int
    run: int
    field: int
    is_label: bool
    is_head_final: bool
    has_subject: bool
    links: int


def find_phrases(corpus: Corpus, needs_tumour: bool) -> Iterator[list[Phrase]]:
    """Each report's phrases, in order. With `needs_tumour`, a report with no sign of one has none."""
    spots = find_spots(corpus)
    roles = np.where(covered(spots, len(corpus.marks.role), inner=True), c.NO_ROLE, corpus.marks.role)
    roles[spots.first[spots.kind & (v.HEDGE | v.IGNORE) != 0]] = c.NO_ROLE
    is_pause = np.isin(roles, _PAUSE_ROLES)
    is_pause[corpus.sentences.first] = is_pause[spots.first[spots.kind & v.PAUSE != 0]] = True
    label_ends, fields = _labels(corpus, roles)
    is_pause[label_ends] = True
    is_start, places = is_pause | np.isin(roles, _LIST_ROLES), np.arange(len(roles))
    token_phrase = np.cumsum((places - np.maximum.accumulate(places * is_start)) % _LONGEST_PHRASE == 0)
    phrase = token_phrase[spots.first]
    certainty = find_certainty(corpus, spots, phrase)

    links = np.zeros(len(corpus.sentences.first), dtype=np.int64)
    np.bitwise_or.at(links, spots.sentence, spots.kind & v.LINKS)
    is_read = spots.kind & _UNREAD == 0
    if needs_tumour:
        is_read &= _may_have_tumour(corpus, spots, certainty)
    spots, phrase, certainty = spots.take(is_read), phrase[is_read], certainty[is_read]
    columns = (spots.kind, spots.value, spots.first, spots.end, certainty, phrase, *spots[-2:])
    # Made as they are needed: a whole batch of them would keep the garbage collector busy.
    terms = map(Term, *(column.tolist() for column in columns))
    starts = np.flatnonzero(np.diff(phrase, prepend=-1))
    sentence, first = spots.sentence[starts], spots.first[starts]
    ideographs = np.cumsum(corpus.tokens.shape & IDEOGRAPH != 0)
    is_japanese = ideographs[corpus.sentences.end - 1] > ideographs[corpus.sentences.first - 1]
    verbs = np.append(np.flatnonzero(roles == c.VERB), len(roles) - 1)
    next_verb = verbs[np.searchsorted(verbs, first)]
    about = (
        np.bitwise_or.reduceat(spots.kind * (certainty != v.DENIED), starts),
        np.bitwise_or.reduceat(spots.kind * (certainty == v.DENIED), starts),
        sentence,
        np.cumsum(is_pause)[first],
        fields[sentence],
        first < label_ends[sentence],
        is_japanese[sentence],
        (roles[next_verb] == c.VERB) & (token_phrase[next_verb] == phrase[starts]),
        links[sentence],
    )
    pieces = (list(islice(terms, count)) for count in np.diff(starts, append=len(phrase)).tolist())
    phrases = map(Phrase, pieces, *(column.tolist() for column in about))
    for count in np.diff(np.searchsorted(sentence, corpus.sentences.bounds)).tolist():
        yield list(islice(phrases, count))


def _may_have_tumour(corpus: Corpus, spots: Spots, certainty: Ints) -> Flags:
    """Per spot: whether its report asserts a word for a tumour, or a length that a nodule could count by."""
    is_sign = (spots.kind & _SIGNS != 0) | (spots.value == "mass") | (spots.value == "spiculated")
    is_sign |= spots.longest >= v.data("tables")["size"]["unexplained"]
    reports = corpus.sentence_reports()[spots.sentence]
    return np.isin(reports, reports[is_sign & (certainty != v.DENIED) | (spots.kind & v.SPECIAL != 0)])


def _labels(corpus: Corpus, roles: Ints) -> tuple[Ints, Ints]:
    """Per sentence: the colon of its label, as in "Liver: ...", or 0; and the number of its field."""
    first, end, section, _ = corpus.sentences
    colons = np.append(np.flatnonzero(roles == c.COLON), len(roles))
    colon = colons[np.searchsorted(colons, first)]
    has_label = colon < np.minimum(end, first + _LONGEST_LABEL)
    return colon * has_label, np.cumsum(has_label | (np.diff(section, prepend=section[:1]) != 0))
