"""The words that most favour each class, for the model card."""

from collections.abc import Callable

import numpy as np

from radsift.core.arrays import Floats
from radsift.core.card import CardTable
from radsift.methods.base import Examples
from radsift.text.codes import PRESENT
from radsift.text.ngrams import count_sources, find_ngrams
from radsift.text.tokens import IDEOGRAPH, NUMBER

# These are the only words that a model folder holds in readable form.
_FEWEST_SOURCES = 5
_CANDIDATES, _CANDIDATES_IF_SLOW = 5000, 1000
_TERMS_PER_CLASS = 10


def top_terms(examples: Examples, logits: Callable[[list[str]], Floats], is_slow: bool) -> CardTable:
    """Common words and pairs, ranked by how each scores as a report of its own."""
    terms, weight = _candidates(examples, _CANDIDATES_IF_SLOW if is_slow else _CANDIDATES)
    scores, rows = logits(terms), []
    for target, columns in zip(examples.task.targets, examples.task.columns, strict=True):
        margins = scores[:, columns] - scores[:, columns].mean(axis=1, keepdims=True)
        for code in range(len(target.classes)) if target.positive is None else [target.positive]:
            lift = margins[:, code] - (np.median(margins[:, code]) if terms else 0)
            chosen: list[str] = []
            for place in np.argsort(-lift * weight)[: 10 * _TERMS_PER_CLASS].tolist():
                is_new = set(terms[place].split()).isdisjoint(" ".join(chosen).split())
                if is_new and lift[place] > lift.max() / 4:
                    chosen.append(terms[place])
            rows.append((target.name, target.classes[code], ", ".join(chosen[:_TERMS_PER_CLASS])))
    return CardTable("Top terms", ("target", "class", "terms"), tuple(rows))


def _candidates(examples: Examples, most: int) -> tuple[list[str], Floats]:
    """The terms, and a weight that prefers a word to the pairs that merely contain it."""
    corpus, tokens = examples.corpus, examples.corpus.tokens
    ngrams = find_ngrams(corpus, pairs=True, by_status=True)
    first, last = ngrams.first, ngrams.last
    counts = count_sources(ngrams, corpus, examples.sources)
    is_term = (counts >= _FEWEST_SOURCES) & (last - first <= 1)
    is_term &= (corpus.assertions.status[last] == PRESENT) & (
        (tokens.shape[first] | tokens.shape[last]) & NUMBER == 0
    )
    is_term &= (first != last) | (tokens.shape[first] & IDEOGRAPH == 0)
    # Words come before pairs, and the common before the rare.
    ranked = np.lexsort((-counts, first != last))
    kept = np.sort(ranked[is_term[ranked]][:most])
    first, last = first[kept], last[kept]
    # A pair is counted by its stems, so its words must be common in their own right.
    common = tokens.word[ngrams.first[is_term & (ngrams.first == ngrams.last)]]
    is_safe = (np.isin(tokens.word[first], common) & np.isin(tokens.word[last], common)) | (
        tokens.shape[first] & tokens.shape[last] & IDEOGRAPH != 0
    )
    first, last = first[is_safe], last[is_safe]
    reports = corpus.sentence_reports()[np.searchsorted(corpus.sentences.first, first, side="right") - 1]
    spans = zip(reports.tolist(), tokens.start[first].tolist(), tokens.end[last].tolist(), strict=True)
    terms = [" ".join(corpus.texts[report][start:end].lower().split()) for report, start, end in spans]
    return terms, np.where(first == last, 1.0, 0.75)
