"""The tables that the passes share. Compiled code holds each class as a record with these fields.

Row 0 of a table is blank, so that 0 can stand for "none" in any field that names a row.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radsift.text import codes as c

Table = NDArray[Any]

# A word's kind is a set of bits, so that all the kinds in a phrase or a clause are one number.
KINDS = (
    *("side", "place", "position", "thing", "diagnosis", "quality", "texture", "relation", "remark", "term"),
    *("size", "measure", "count", "change", "severity", "than", "pause", "ignore", "joint", "comma"),
    *("another", "near", "also", "alike", "largest", "inside", "it", "respectively", "advice", "correction"),
    *("sequence", "narrowing", "beside", "cancer", "spread", "lesion", "growth", "node", "normal", "station"),
    *(
        "plural",
        "head_last",
        "verb_last",
        "listed",
        "before_place",
        "before_noun",
        "effect",
        "transitive",
        "tells",
        "shift",
        "echo",
        "no_lung",
        "state",
        "hyphenated",
        "concludes",
    ),
)
(
    SIDE, PLACE, POSITION, THING, DIAGNOSIS, QUALITY, TEXTURE, RELATION, REMARK, TERM,
    SIZE, MEASURE, COUNT, CHANGE, SEVERITY, THAN, PAUSE, IGNORE, JOINT, SPOKEN_COMMA,
    ANOTHER, NEAR, ALSO, ALIKE, LARGEST, INSIDE, IT, RESPECTIVELY, ADVICE, CORRECTION,
    SEQUENCE, NARROWING, BESIDE, CANCER, SPREAD, LESION, GROWTH, NODE, NORMAL, STATION,
    PLURAL, HEAD_LAST, VERB_LAST, LISTED, BEFORE_PLACE, BEFORE_NOUN, EFFECT, TRANSITIVE, TELLS, SHIFT,
    ECHO, NO_LUNG, STATE, HYPHENATED, CONCLUDES,
) = (1 << bit for bit in range(len(KINDS)))  # fmt: skip
HEADS = THING | DIAGNOSIS | QUALITY | RELATION | REMARK
CONCEPTS = HEADS | TEXTURE | TERM
SITE = SIDE | PLACE
# These hold for the whole of their sentence.
SENTENCE_KINDS = ALSO | ALIKE | INSIDE | RESPECTIVELY | ADVICE | CORRECTION | SEQUENCE | HEAD_LAST | VERB_LAST

# The values of each kind of word that is no place or concept.
SIDES = ("", "left", "right", "bilateral", "same", "opposite")
NO_SIDE, LEFT, RIGHT, BOTH, SAME, OPPOSITE = range(len(SIDES))
CHANGES = ("", "new", "worse", "stable", "better", "resolved")
NO_CHANGE, NEW, WORSE, STABLE, BETTER, RESOLVED = range(len(CHANGES))
SEVERITIES = ("", "mild", "moderate", "severe")
NO_SEVERITY, MILD, MODERATE, SEVERE = range(len(SEVERITIES))
COUNTS = ("", "one", "many", "station", "stations")
UNCOUNTED, ONE, MANY, ONE_STATION, MANY_STATIONS = range(len(COUNTS))
POSITIONS = ("any", "ordinal")
ORDINAL = POSITIONS.index("ordinal")
THANS = ("neither", "before", "after")
NEITHER, BEFORE, AFTER = range(len(THANS))
MEASURES = (
    *("dimension", "earlier", "earlier_next", "earlier_last", "now", "other_next", "other_last", "depth"),
    *("span", "solid", "solid_word", "whole", "including", "itself", "solid_and_whole", "short"),
    *("over", "under", "just_over", "just_under", "becomes"),
)
(
    DIMENSION, EARLIER, EARLIER_NEXT, EARLIER_LAST, NOW, OTHER_NEXT, OTHER_LAST, DEPTH,
    SPAN, SOLID, SOLID_WORD, WHOLE, INCLUDING, ITSELF, SOLID_AND_WHOLE, SHORT,
    OVER, UNDER, JUST_OVER, JUST_UNDER, BECOMES,
) = (1 << bit for bit in range(len(MEASURES)))  # fmt: skip

# What stands between a word and the one before it. UNKNOWN_NEXT is about the token after it, and a STRANGER
# is an unknown word that is the subject of a verb or a topic.
PREPOSITION, VERB, DEFINITE, TOPIC, EXPLAINS, BREAK, UNKNOWN, UNKNOWN_NEXT, CONJOINED, STRANGER, MASKED = (
    1 << bit for bit in range(11)
)
# What opens a phrase.
START, COMMA, AND, OR, WITH, STOP, SPLIT, RESUMED = range(8)
# What a size measures.
CURRENT, PRIOR, SOLID_PART, THICKNESS, SOMETHING_ELSE = range(5)
# How a clause is tied to its subject.
OPENS, DESCRIBES, NAMES_AGAIN, EXPLAINS_IT = range(4)


# By section and status. Outside the body of a report nothing is present or uncertain: a history is
# historical.
STATUS_IN = np.tile(np.arange(len(c.STATUSES), dtype=np.int32), (len(c.SECTIONS), 1))
STATUS_IN[c.INDICATION :, [c.PRESENT, c.UNCERTAIN]] = c.HYPOTHETICAL
STATUS_IN[[c.HISTORY, c.EARLIER_REPORT], c.PRESENT] = c.HISTORICAL


class Word:
    """A phrase of the vocabulary, or a size, on the tokens `first : end`."""

    first: int
    end: int
    sentence: int
    kind: int
    value: int  # A place, a concept or one of the values above. For a size, the MEASURES next to it.
    status: int
    cue: int
    gap: int
    phrase: int
    side: int  # For a place: the word that gives its side.
    verb: int  # For a place: the nearest relation.
    is_object: bool  # For a place or a side: it is the verb's, and not where the subject lies.
    level: int  # For a place such as "L4-5": a number that no other level has.
    role: int  # For a size.
    longest: float
    shortest: float
    start: float  # Of a range.
    term: int  # For a term of the user's: its place among the bare mentions, from 1.
    row: int  # For a concept: its first mention.


class Phrase:
    """The words `first : end`, between two separators."""

    first: int
    end: int
    sentence: int
    run: int  # Changes at each pause that is stronger than a comma or "and".
    opener: int
    kinds: int  # Of the words that are not denied.
    denied: int
    has_verb: bool
    is_label: bool


class Clause:
    """The words `first : end`: one thing said, with the places that it is said of."""

    first: int
    end: int
    sentence: int
    run: int
    opener: int
    kinds: int  # With the SENTENCE_KINDS of its sentence.
    denied: int
    is_foreign: bool  # It is about something that the vocabulary lacks.
    label_first: int  # The words of the label that it stands under, as in "Liver: ...".
    label_end: int
    noun: int
    own: int  # The kinds of its sides and places that are no objects.
    region: int  # The part of the body that the report is at.
    is_astray: bool  # Its report has named places, and so far none in the chest; or it cannot show the lung.
    study: int  # The organ that the study is of, if it is of one.
    study_side: int  # The word for the place of a one-sided study.
    subject: int  # The clause that brought up what this one is about. Itself, if it OPENS.
    link: int
    is_firm: bool
    is_aside: bool
    is_definite: bool
    noun_from: int  # The clauses that lend it a noun, places, or just a side.
    places_from: int
    side_from: int
    change_from: int  # A word of a neighbour: "the effusion and the atelectasis are unchanged".
    first_row: int  # The mentions of its noun.
    end_row: int


class Mention:
    """A concept at one site. Each field that ends in `_at` is the word that gives the attribute."""

    first: int
    end: int
    sentence: int
    section: int
    concept: int
    finding: int  # The concept that `radsift extract` lists it as, if any.
    rule: int  # That made the finding.
    like: int  # For a term of the user's: the finding that the same words make.
    status: int
    cue: int
    kind: int  # Of its own word.
    term: int
    clause: int
    run: int
    context: int  # The kinds in its clause.
    subject: int  # The mention that it is said of, or itself.
    link: int
    is_firm: bool
    is_definite: bool  # "The nodule", which the reader already knows of.
    is_told: bool  # It is put forward as an explanation: "in keeping with scar".
    is_narrowed: bool  # It is only of some kind: "no other nodule", "no large effusion".
    place: int
    other_place: int  # A second organ: "a pleural nodule in the left lung".
    setting: int  # Where it is taken to lie, when it names no place.
    level: int
    site_first: int  # Words.
    site_last: int
    side: int
    side_at: int
    size_at: int
    prior_at: int
    solid_at: int  # A size, or the word for a solid part that is denied.
    short_at: int
    is_size_firm: bool
    change_at: int
    severity_at: int
    count: int
    measures: int  # The MEASURES that are said of it.
    words_first: int  # Its share of its clause's words.
    words_end: int
    lesion: int  # The first mention of the same finding in the same place.
    last_section: int  # Where the lesion is last mentioned again.
    overruled_by: int
    rival: int  # A denial of this claim, or a claim that this denies.
    guess_about: int  # The lesion that it is a finer name for, but less certain or one of several.
    is_doubtful: bool


def layout(record: type, wide: Sequence[str] = ()) -> np.dtype[Any]:
    """Whole numbers take four bytes, but for the sets of kinds and the other `wide` fields."""
    wide = (*wide, "kind", "kinds", "denied", "own", "context")
    fields = [
        (name, np.int32 if kind is int and name not in wide else kind)
        for name, kind in record.__annotations__.items()
    ]
    return np.dtype(fields, align=True)


WORD, PHRASE, CLAUSE, MENTION = map(layout, (Word, Phrase, Clause, Mention))
