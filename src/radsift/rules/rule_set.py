"""What the rule sets for categories, follow-ups and critical results share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from radsift.core.arrays import Flags, Ints
from radsift.core.card import ModelCard
from radsift.core.doubts import Doubt, any_doubt, first_doubts
from radsift.core.labeller import as_texts
from radsift.core.results import NO_SPAN, Results, no_evidence
from radsift.core.task import NO_LABEL, Task
from radsift.extraction.records import Table
from radsift.extraction.wording import Wording
from radsift.text.codes import BODY_SECTIONS
from radsift.text.corpus import Analyser, Corpus, make_analyser
from radsift.text.coverage import Coverage
from radsift.text.language import language_names

_EVIDENCE = 3


@dataclass(frozen=True)
class RuleSet(ABC):
    """A `Labeller` whose words are all in the languages' folders. `languages` are as for `make_analyser`."""

    languages: tuple[str | Path, ...] = ()

    @property
    @abstractmethod
    def task(self) -> Task: ...

    def classify(self, texts: Iterable[Any], *, evidence: bool = True) -> Results:
        chunks = analyser_for(self.languages).read_chunks(as_texts(texts))
        return Results.join([self.answer(chunk, evidence) for chunk in chunks])

    @abstractmethod
    def answer(self, corpus: Corpus, evidence: bool) -> Results: ...

    @abstractmethod
    def card(self) -> ModelCard: ...

    def facts(self) -> dict[str, str | int | float]:
        return {"languages": ", ".join(language_names(analyser_for(self.languages).languages))}

    def results(
        self,
        corpus: Corpus,
        codes: Ints,
        causes: Mapping[Doubt, Flags],
        problems: list[str | None],
        chosen: Ints,
        rows: Table | None,
    ) -> Results:
        """`chosen` has the evidence as places in `rows`, which have a `sentence`, `first` and `end`."""
        has_problem = np.array([problem is not None for problem in problems], dtype=bool)
        codes = np.where(has_problem[:, None], NO_LABEL, codes).astype(np.int32)
        doubts = first_doubts(codes.shape, {Doubt.UNJUDGED: has_problem, **causes})
        confidence, spans, terms = np.full(codes.shape, np.nan), no_evidence(*codes.shape), None
        if rows is not None:
            chosen[has_problem] = NO_SPAN
            spans, terms = (
                np.vstack([offsets, [NO_SPAN, NO_SPAN]], dtype=np.int32).take(chosen, axis=0)
                for offsets in (quotes(corpus, rows), corpus.spans(rows["first"], rows["end"]))
            )
        flags = any_doubt(doubts)
        return Results(
            self.task, corpus.texts, codes, confidence, flags, problems, spans, terms=terms, doubts=doubts
        )


def quotes(corpus: Corpus, rows: Table) -> Ints:
    """The offsets of each row's sentence, with any heading in its words: "BI-RADS assessment: 2"."""
    first, end = (column[rows["sentence"]] for column in (corpus.sentences.first, corpus.sentences.end))
    return corpus.spans(np.minimum(first, rows["first"]), np.maximum(end, rows["end"]))


def top_rows(shape: tuple[int, int], reports: Ints, targets: Ints, ranks: Ints) -> Ints:
    """For each report and target, its few highest rows of a rank above 0, and then NO_SPAN."""
    cells = reports.astype(np.int64) * shape[1] + targets
    order = np.lexsort((-ranks, cells))
    order = order[ranks[order] > 0]
    places = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    chosen, is_shown = np.full((shape[0] * shape[1], _EVIDENCE), NO_SPAN), places < _EVIDENCE
    chosen[cells[order[is_shown]], places[is_shown]] = order[is_shown]
    return chosen.reshape(*shape, _EVIDENCE)


def report_problems(
    corpus: Corpus, wording: Wording, has_term: Flags, sections: Sequence[str] = BODY_SECTIONS
) -> list[str | None]:
    """Per report: that these sections are empty, or that its language is not covered."""
    problems, coverage = corpus.problems(sections), _coverage(corpus.analyser)
    lacking = {
        coverage.problem: ~coverage.covers(corpus, has_term),
        f"its language's folder has no {wording.file}.toml": wording.lacks(corpus),
    }
    for problem, flags in lacking.items():
        for report in np.flatnonzero(flags).tolist():
            problems[report] = problems[report] or problem
    return problems


analyser_for = lru_cache(maxsize=16)(make_analyser)


@lru_cache(maxsize=16)
def _coverage(analyser: Analyser) -> Coverage:
    # A table of cues alone has no words for tests or categories.
    tables = [table for table in analyser.languages if "language" not in table]
    return Coverage(language_names(tables), tables)
