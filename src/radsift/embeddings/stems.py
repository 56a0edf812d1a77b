"""The KB-MWE paper's preparation: no punctuation, no stop words, and each word reduced to its stem."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from radsift.core.arrays import Flags, Hashes, Ints
from radsift.core.extras import import_extra
from radsift.core.runs import expand_runs, totals_before
from radsift.text.codes import ABSENT
from radsift.text.corpus import Corpus
from radsift.text.lookup import look_up, make_lookup
from radsift.text.ngrams import Ngrams, count_sources, find_ngrams
from radsift.text.tokens import CONTENT, tokenize

NO_TERM = np.uint64(0)

READABLE_SOURCES = 5
"""A word of the reports is saved in readable form only if this many sources have it. Others can be names."""

# Words that deny, hedge, compare or place ("no", "without", "may", "than", "above") carry meaning, and stay.
_STOP_WORDS = re.compile(
    "an?|the|th(is|at|ese|ose|ere|eir|em|ey|en)|its?|s?he|his|her|we|our|you|your|which|who|whose|also|and"
    "|am|is|are|was|were|be|been|being|ha(s|ve|d|ving)|do|does|did|of|in|into|on|onto|at|to|for|from|by|as|with"
    # A long number is a date or an identifier, not a size or a category.
    r"|\d{4,}[.\d]*"
)
_ACCENTS_AND_INVISIBLES = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")


@dataclass(frozen=True, eq=False, repr=False)
class Terms:
    """A corpus as terms. Sentence s holds the terms `ids[bounds[s] : bounds[s + 1]]`, in order.

    Term t has `stems[t]` and `keys[t]`. `words` numbers the same tokens by their whole `spellings`.
    """

    ids: Ints
    is_denied: Flags
    stems: list[str]
    keys: Hashes
    words: Ngrams
    spellings: list[str]
    term_of_word: Ints

    @property
    def bounds(self) -> Ints:
        return self.words.bounds

    def count(self, corpus: Corpus, sources: Ints) -> Ints:
        """In how many sources each term occurs."""
        return count_sources(self.words, corpus, sources, self.term_of_word[:, np.newaxis], len(self.keys))

    def usual_spellings(self, corpus: Corpus, sources: Ints) -> tuple[list[str], Ints]:
        """Each term's most widespread spelling, and how many sources have that spelling."""
        counts = count_sources(self.words, corpus, sources)
        order = np.argsort(-counts, kind="stable")
        usual = order[np.unique(self.term_of_word[order], return_index=True)[1]]
        return [self.spellings[word] for word in usual.tolist()], counts[usual]

    def numbered(self, numbers: Ints) -> tuple[Ints, Ints]:
        """The sentences as ids and bounds, with a new number for each term. A negative one drops it."""
        ids = numbers[self.ids]
        return ids[ids >= 0], totals_before(ids >= 0, self.bounds)


def find_terms(corpus: Corpus) -> Terms:
    tokens, sentences = corpus.tokens, corpus.sentences
    distinct = find_ngrams(corpus, pairs=False, by_status=False)
    edges = np.column_stack([sentences.first, sentences.end]).ravel()
    places, bounds = expand_runs(edges, np.arange(0, len(edges), 2))
    ids = look_up(make_lookup(distinct.keys), tokens.word[places])

    # Spelling and stemming are done once for each distinct word. Punctuation lands in a spare last slot.
    example = np.zeros(len(distinct.keys) + 1, dtype=np.int64)
    example[ids] = np.arange(len(ids))
    reports = corpus.sentence_reports()[np.searchsorted(bounds, example[:-1], side="right") - 1]
    at = places[example[:-1]]
    spans = zip(reports.tolist(), tokens.start[at].tolist(), tokens.end[at].tolist(), strict=True)
    spellings = [_fold(corpus.texts[report][start:end]) for report, start, end in spans]
    stems, keys = _stem_folded(spellings)

    is_word = np.append(keys != NO_TERM, False)
    words, is_kept = np.flatnonzero(is_word), is_word[ids]
    ids = (np.cumsum(is_word, dtype=np.int32) - 1)[ids[is_kept]]
    term_keys, firsts, term_of_word = np.unique(keys[words], return_index=True, return_inverse=True)
    return Terms(
        term_of_word[ids],
        corpus.assertions.status[places[is_kept]] == ABSENT,
        [stems[word] for word in words[firsts].tolist()],
        term_keys,
        Ngrams(ids, totals_before(is_kept, bounds), distinct.keys[words], at[words], at[words]),
        [spellings[word] for word in words.tolist()],
        term_of_word,
    )


def stem_words(words: Sequence[str]) -> tuple[list[str], Hashes]:
    """Each word's Snowball stem and the stem's key: NO_TERM for a stop word, a symbol or a phrase."""
    return _stem_folded(list(map(_fold, words)))


def _stem_folded(folded: list[str]) -> tuple[list[str], Hashes]:
    stemmer = import_extra("Stemmer", "vectors", "Using word vectors").Stemmer("english", 0)
    stems = stemmer.stemWords(["" if _STOP_WORDS.fullmatch(word) else word for word in folded])
    tokens = tokenize(stems)
    first = tokens.bounds[:-1]
    is_term = (np.diff(tokens.bounds) == 2) & (tokens.shape[first] & CONTENT != 0)
    return stems, np.where(is_term, tokens.word[first], NO_TERM)


def _fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    plain = _ACCENTS_AND_INVISIBLES.sub("", unicodedata.normalize("NFKD", word).casefold())
    return unicodedata.normalize("NFC", plain)
