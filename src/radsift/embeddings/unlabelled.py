"""GloVe vectors from any number of unlabelled reports, in one pass and bounded memory."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from radsift.core.arrays import Hashes, Ints
from radsift.core.errors import InputError
from radsift.embeddings.glove import count_pairs, fit_glove
from radsift.embeddings.stems import READABLE_SOURCES, Terms, find_terms
from radsift.embeddings.vectors import WordVectors
from radsift.text.corpus import Corpus
from radsift.text.lookup import MISSING, look_up, make_lookup

MAX_TERMS = 300_000
MAX_PAIRS = 12_000_000


class VectorLearner:
    """Counts pairs of terms, batch by batch. A term counts from the batch in which it becomes common.

    It is common once one of its spellings has been met in READABLE_SOURCES sources. A source is a patient,
    or a distinct text where the patient is not known.
    """

    def __init__(self, window: int) -> None:
        self.reports = 0
        self._window = window
        self._numbers: dict[int, int] = {}
        self._spellings: list[str] = []
        self._pairs = csr_array((0, 0), dtype=np.float64)
        self._rare = pl.DataFrame(schema={"word": pl.UInt64, "source": pl.UInt64})

    def add(self, corpus: Corpus, patients: Sequence[str | None] | None = None) -> None:
        terms, sources = find_terms(corpus), corpus.fingerprints()
        if patients is not None:
            names = pl.Series(patients, dtype=pl.String).str.strip_chars().str.to_lowercase()
            sources = np.where((names != "").fill_null(False), names.hash(), sources)
        self.reports += int(corpus.has_words().sum())
        self._admit(terms, np.repeat(sources, np.diff(terms.bounds[corpus.sentences.bounds])))
        size = len(self._numbers)
        self._pairs.resize((size, size))
        self._pairs += count_pairs(*terms.numbered(self._numbers_of(terms)), size, self._window)
        if self._pairs.nnz > MAX_PAIRS:
            # The rarest pairs weigh next to nothing in the loss.
            counts = self._pairs.data
            counts[np.argpartition(counts, -MAX_PAIRS * 3 // 4)[: -MAX_PAIRS * 3 // 4]] = 0
            self._pairs.eliminate_zeros()

    def fit(self, dimensions: int, passes: int, seed: int) -> WordVectors:
        """The vectors, commonest word first."""
        totals = self._pairs.sum(axis=0) + self._pairs.sum(axis=1)
        order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        if len(order) < 2:
            raise InputError(
                f"Too few reports to learn from: {self.reports:,} have text in the sections read, and a word "
                f"must occur in {READABLE_SOURCES} different ones."
            )
        vectors = fit_glove(self._pairs, dimensions, passes, seed)
        return WordVectors([self._spellings[term] for term in order.tolist()], vectors[order])

    def _numbers_of(self, terms: Terms) -> Ints:
        return np.array([self._numbers.get(key, MISSING) for key in terms.keys.tolist()], dtype=np.int32)

    def _admit(self, terms: Terms, sources: Hashes) -> None:
        """`sources` has a value for each token."""
        is_new = self._numbers_of(terms)[terms.ids] == MISSING
        met = pl.DataFrame({"word": terms.words.keys[terms.words.ids[is_new]], "source": sources[is_new]})
        # Only words of this batch can have become common.
        is_here = pl.col("word").is_in(met["word"].unique().implode())
        here = pl.concat([self._rare.filter(is_here), met]).unique()
        is_common = pl.len().over("word") >= READABLE_SOURCES
        self._rare = pl.concat([self._rare.filter(~is_here), here.filter(~is_common)])
        common = here.filter(is_common).group_by("word").len().sort("len", "word", descending=True)
        for word in look_up(make_lookup(terms.words.keys), common["word"].to_numpy().copy()).tolist():
            key = int(terms.keys[terms.term_of_word[word]])
            if key not in self._numbers and len(self._numbers) < MAX_TERMS:
                self._numbers[key] = len(self._numbers)
                self._spellings.append(terms.spellings[word])
