"""The passes from a `Corpus` to `Mentions`."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from radsift.core.arrays import Ints
from radsift.extraction import records as r
from radsift.extraction.clauses import join_clauses
from radsift.extraction.concepts import catalogue
from radsift.extraction.lesions import join_lesions, overrule
from radsift.extraction.lists import share_in_lists
from radsift.extraction.measures import read_measures
from radsift.extraction.mentions import Mentions
from radsift.extraction.phrases import cut_phrases
from radsift.extraction.places import read_places
from radsift.extraction.records import Table
from radsift.extraction.rows import make_rows
from radsift.extraction.subjects import link_subjects
from radsift.extraction.vocabulary import Vocabulary
from radsift.extraction.words import add_terms, collect_words, confirm_words
from radsift.text import codes as c
from radsift.text.corpus import Corpus
from radsift.text.language import BUILT_IN_LANGUAGES, Language, entries
from radsift.text.sizes import find_sizes

# What a user's language table says of sides, and of denials that are only of some kind.
_HINTS = {"left": (r.SIDE, r.LEFT), "right": (r.SIDE, r.RIGHT), "another": (r.ANOTHER, 0)}


class Reader:
    """Reads the built-in concepts, and `terms` more findings whose words the caller has found."""

    def __init__(self, terms: int = 0, tables: Sequence[Language] = ()) -> None:
        self.catalogue = catalogue(terms)
        hints = [entry for table in tables if "language" in table for entry in entries(table)]
        self._more = tuple(
            (key, tuple(phrases)) for table, key, phrases in hints if table == "hints" and key in _HINTS
        )

    def read(self, corpus: Corpus, terms: Table | None = None) -> Mentions:
        """`terms` are words whose values count from 0. The technique's sentences give a study's side."""
        vocabulary, known = _vocabulary(self._more), self.catalogue.tables
        shapes, roles, hints, sentences = (
            corpus.tokens.shape,
            corpus.marks.role,
            corpus.marks.hints,
            corpus.sentences,
        )
        matches, sizes = vocabulary.matcher.find(corpus), find_sizes(corpus)
        words = collect_words(matches, vocabulary.kinds, vocabulary.values, sizes, corpus.assertions, roles)
        confirm_words(words, known.places, shapes, roles, hints)
        if terms is not None:
            terms["value"] += self.catalogue.first_term
            words = add_terms(words, terms)
        words, phrases = cut_phrases(words, sentences, shapes, roles, hints)
        clauses, bounds = join_clauses(words, phrases, sentences, shapes, roles)
        read_places(words, clauses, bounds, sentences, known)
        read_measures(words, clauses, known.is_subsolid)
        link_subjects(words, clauses, bounds, sentences, known)
        share_in_lists(words, clauses, known)
        rows, bounds = make_rows(words, clauses, bounds, sentences, known)
        if (sentences.section == c.ADDENDUM).any():
            overrule(rows, bounds, _addendum_numbers(corpus), known)
        return Mentions(corpus, rows, bounds, words, clauses)

    def join_lesions(self, mentions: Mentions) -> None:
        """Set each finding's `lesion`, and give a lesion's first mention all its attributes."""
        join_lesions(mentions.words, mentions.rows, mentions.bounds, self.catalogue.tables)


@cache
def _vocabulary(more: tuple[tuple[str, tuple[str, ...]], ...]) -> Vocabulary:
    return Vocabulary(BUILT_IN_LANGUAGES, [(_HINTS[key], phrases) for key, phrases in more])


def _addendum_numbers(corpus: Corpus) -> Ints:
    """For each sentence: 0 outside an addendum, and otherwise a number that grows from one to the next."""
    sentences = corpus.sentences
    headings = np.cumsum(corpus.marks.heading == c.ADDENDUM + 1)
    is_opened = headings[sentences.first - 1] > np.append(0, headings[sentences.end[:-1] - 1])
    return np.where(sentences.section == c.ADDENDUM, 1 + np.cumsum(is_opened), 0)
