"""The passes from a `Corpus` to `Mentions`."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Flags, Ints, compiled
from radsift.core.runs import totals_before
from radsift.extraction import records as r
from radsift.extraction.clauses import join_clauses
from radsift.extraction.composing import mark_effects
from radsift.extraction.concepts import Catalogue, catalogue
from radsift.extraction.descriptions import gather_strays, settle_changes, take_descriptions
from radsift.extraction.lesions import join_lesions, overrule, pair_rivals
from radsift.extraction.lists import share_in_lists
from radsift.extraction.measures import read_measures
from radsift.extraction.mentions import Mentions
from radsift.extraction.patterns import NO_MENTION, BareMentions
from radsift.extraction.phrases import cut_phrases
from radsift.extraction.places import read_places
from radsift.extraction.rows import make_rows
from radsift.extraction.subjects import link_subjects
from radsift.extraction.vocabulary import Vocabulary
from radsift.extraction.words import add_terms, collect_words, confirm_words, mark_levels
from radsift.text import codes as c
from radsift.text.corpus import Corpus
from radsift.text.language import Language, entries
from radsift.text.sections import Sentences
from radsift.text.sizes import find_sizes

# What a user's language table says of sides, and of denials that are only of some kind.
_HINTS = {"left": (r.SIDE, r.LEFT), "right": (r.SIDE, r.RIGHT), "another": (r.ANOTHER, 0)}


class Standing(NamedTuple):
    """Per bare mention: whether an addendum overrules it, and one that says the opposite, or NO_MENTION."""

    is_overruled: Flags
    rival: Ints


class Reader:
    """Reads the built-in concepts, and `terms` more findings whose words the caller has found."""

    def __init__(self, terms: int = 0, tables: Sequence[Language] = ()) -> None:
        self._terms = terms
        hints = [entry for table in tables if "language" in table for entry in entries(table)]
        self._more = tuple(
            (key, tuple(phrases)) for table, key, phrases in hints if table == "hints" and key in _HINTS
        )

    @property
    def catalogue(self) -> Catalogue:
        return catalogue(self._terms)

    def read(self, corpus: Corpus, terms: BareMentions | None = None) -> Mentions:
        """The technique's sentences give no mentions, but do give a study's side."""
        vocabulary, known = _vocabulary(self._more), self.catalogue.tables
        shapes, roles, hints, sentences = (
            corpus.tokens.shape,
            corpus.marks.role,
            corpus.marks.hints,
            corpus.sentences,
        )
        words = collect_words(*vocabulary.find(corpus), find_sizes(corpus), corpus.assertions, roles)
        confirm_words(words, known.places, known.concepts, shapes, roles, hints)
        mark_effects(words, known)
        mark_levels(words, known.places, corpus.tokens.word, shapes)
        if terms is not None:
            words = add_terms(
                words, terms, np.lexsort((terms.end, terms.sentence)), self.catalogue.first_term
            )
        words, phrases = cut_phrases(words, sentences, shapes, roles, hints)
        clauses, bounds = join_clauses(words, phrases, sentences, shapes, roles)
        read_places(words, clauses, bounds, sentences, known)
        read_measures(words, clauses, corpus, known, self.catalogue.spans)
        link_subjects(words, clauses, bounds, sentences, known)
        share_in_lists(words, clauses, known)
        rows, bounds = make_rows(words, clauses, bounds, sentences, known)
        if (sentences.section == c.ADDENDUM).any():
            overrule(rows, bounds, _addendum_numbers(corpus), known)
        return Mentions(corpus, rows, bounds, words, clauses)

    def weigh(self, corpus: Corpus, terms: BareMentions, can_disagree: Flags) -> Standing:
        """Attributes are read only for the sentences that may disagree, which most reports have none of.

        For a finding that `can_disagree`, the first mention that claims it is set against each denial.
        """
        standing = Standing(np.zeros(len(terms.first), dtype=bool), np.full(len(terms.first), NO_MENTION))
        is_contested, is_read = _contested(terms, corpus.sentences, can_disagree)
        if not is_contested.any():
            return standing
        chosen = np.flatnonzero(is_contested)
        few = terms._replace(
            **{name: getattr(terms, name)[chosen] for name in ("first", "end", "finding", "status", "cue")}
        )
        few = few._replace(sentence=totals_before(is_read, terms.sentence[chosen]))
        mentions = self.read(corpus.with_sentences(is_read), few)
        pair_rivals(mentions.rows, mentions.bounds, self.catalogue.tables)
        term, overruled_by, rival = (mentions.rows[name] for name in ("term", "overruled_by", "rival"))
        sources = np.append(NO_MENTION, chosen)[term]
        # A mention at several sites stands if any of them does.
        standing.is_overruled[sources[(term > 0) & (overruled_by > 0)]] = True
        standing.is_overruled[sources[(term > 0) & (overruled_by == 0)]] = False
        opposed = np.flatnonzero((term > 0) & (rival > 0))
        standing.rival[sources[opposed]] = sources[rival[opposed]]
        return standing

    def join_lesions(self, mentions: Mentions) -> None:
        """Set each finding's `lesion`, and give a lesion's first mention all its attributes."""
        words, rows, known, looks = mentions.words, mentions.rows, self.catalogue.tables, self.catalogue.looks
        gather_strays(words, mentions.clauses, rows, known, looks)
        join_lesions(words, rows, mentions.bounds, known)
        take_descriptions(words, rows, mentions.bounds, known, looks)
        corpus = mentions.corpus
        settle_changes(
            words, mentions.clauses, rows, mentions.bounds, corpus.sentences, corpus.marks.hints, looks
        )


@cache
def _vocabulary(more: tuple[tuple[str, tuple[str, ...]], ...]) -> Vocabulary:
    return Vocabulary([(_HINTS[key], phrases) for key, phrases in more])


def _addendum_numbers(corpus: Corpus) -> Ints:
    """For each sentence: 0 outside an addendum, and otherwise a number that grows from one to the next."""
    sentences = corpus.sentences
    headings = np.cumsum(corpus.marks.heading == c.ADDENDUM + 1)
    is_opened = headings[sentences.first - 1] > np.append(0, headings[sentences.end[:-1] - 1])
    return np.where(sentences.section == c.ADDENDUM, 1 + np.cumsum(is_opened), 0)


@compiled
def _contested(terms: BareMentions, sentences: Sentences, can_disagree: Flags) -> tuple[Flags, Flags]:
    """The mentions of findings that a report claims and denies, or adds to, and the sentences to read."""
    is_contested, is_read = np.zeros(len(terms.first), np.bool_), np.zeros(len(sentences.first), np.bool_)
    # For each finding, the last report to claim it, to deny it, to name it in an addendum, and so far to have
    # called it present.
    claimed, denied, added, asserted = np.full((4, len(can_disagree)), -1)
    for report in range(len(terms.bounds) - 1):
        for at in range(terms.bounds[report], terms.bounds[report + 1]):
            section, finding = sentences.section[terms.sentence[at]], terms.finding[at]
            if section <= c.ADDENDUM and terms.status[at] <= c.UNCERTAIN:
                (denied if terms.status[at] == c.ABSENT else claimed)[finding] = report
                added[finding] = report if section == c.ADDENDUM else added[finding]
        is_added_to = False
        for at in range(terms.bounds[report], terms.bounds[report + 1]):
            finding = terms.finding[at]
            is_added_to |= added[finding] == report
            is_opposed = can_disagree[finding] and claimed[finding] == denied[finding] == report
            is_opposed &= terms.status[at] == c.ABSENT or asserted[finding] != report
            if added[finding] == report or is_opposed:
                is_contested[at] = is_read[terms.sentence[at]] = True
                asserted[finding] = report if terms.status[at] == c.PRESENT else asserted[finding]
        if is_added_to:
            is_read[sentences.bounds[report] : sentences.bounds[report + 1]] = True
    return is_contested, is_read
