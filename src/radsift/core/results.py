"""A model's answers: arrays for a batch, with one report's objects made on demand."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import Any, TypeVar, overload

import numpy as np

from radsift.core.arrays import Flags, Floats, Ints
from radsift.core.doubts import REASONS, Doubt, first_doubts
from radsift.core.task import NO_LABEL, Label, Task

NO_SPAN = -1
CERTAINTIES = ("possible", "probable", "differential", "unlikely")

_One = TypeVar("_One")


@dataclass(frozen=True, slots=True)
class Span:
    """Words of a report: `report[start:end] == text`."""

    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Evidence(Span):
    """A sentence behind an answer. Rules add the `term` they matched and the `cue` that set its status."""

    term: Span | None = None
    cue: Span | None = None


@dataclass(frozen=True, slots=True)
class Answer:
    """One target's answer. `label` is None when the report could not be judged.

    A stager gives its `rule`. With the label "uncertain", `certainty` is one of CERTAINTIES.
    An answer that `needs_review` says why in `review_reason`.
    """

    label: Label | None
    confidence: float | None
    evidence: tuple[Evidence, ...]
    rule: str | None = None
    certainty: str | None = None
    needs_review: bool = False
    review_reason: str | None = None


@dataclass(frozen=True, slots=True)
class Result(Mapping[str, Answer]):
    """One report's answers, by target name."""

    answers: dict[str, Answer]
    needs_review: bool
    problem: str | None

    def __getitem__(self, target: str) -> Answer:
        return self.answers[target]

    def __iter__(self) -> Iterator[str]:
        return iter(self.answers)

    def __len__(self) -> int:
        return len(self.answers)


class PerReport(Sequence[_One]):
    """Columns for a batch of reports, from which one report's object is made when it is asked for."""

    problems: list[str | None]

    def __len__(self) -> int:
        return len(self.problems)

    @overload
    def __getitem__(self, report: int) -> _One: ...
    @overload
    def __getitem__(self, report: slice) -> list[_One]: ...
    def __getitem__(self, report: int | slice) -> _One | list[_One]:
        chosen = range(len(self))[report]
        return list(map(self._report, chosen)) if isinstance(chosen, range) else self._report(chosen)

    @abstractmethod
    def _report(self, report: int, /) -> _One: ...

    def _ids(self, ids: Sequence[Any] | None) -> Sequence[Any]:
        if ids is not None and len(ids) != len(self):
            raise ValueError(f"There are {len(ids)} ids for {len(self)} reports.")
        return range(len(self)) if ids is None else ids


@dataclass(frozen=True, eq=False)
class Results(PerReport[Result]):
    """The answers for a batch of reports, in input order.

    codes:          (reports, targets) class codes; NO_LABEL where there is a problem.
    confidence:     (reports, targets); NaN where there is none.
    probabilities:  (reports, classes of all targets), see `Task.columns`; NaN for a problem; None for rules.
    evidence:       (reports, targets, sentences, 2) offsets into `texts`, best first, padded with NO_SPAN.
    terms, cues:    like `evidence`, for rules; otherwise None.
    rules:          for each report and target, the rule that applied, for stagers; otherwise None.
    certainties:    (reports, targets) an uncertain status's place in CERTAINTIES, else NO_LABEL.
    ranges:         (reports, targets, 2) the lowest and highest class of an open answer, else NO_LABEL.
    doubts:         (reports, targets) the `Doubt` on each answer, or 0. If none are given, a report that
                    `needs_review` has one on every answer.
    """

    task: Task
    texts: Sequence[str] = field(repr=False)
    codes: Ints
    confidence: Floats
    needs_review: Flags
    problems: list[str | None]
    evidence: Ints
    probabilities: Floats | None = None
    terms: Ints | None = None
    cues: Ints | None = None
    rules: list[tuple[str | None, ...]] | None = None
    certainties: Ints | None = None
    ranges: Ints | None = None
    doubts: Ints = field(default_factory=lambda: np.empty(0, dtype=np.uint8))

    def __post_init__(self) -> None:
        if self.doubts.ndim == 1:
            is_unjudged = np.array([problem is not None for problem in self.problems], dtype=bool)
            causes = {Doubt.UNJUDGED: is_unjudged, Doubt.WHOLE_REPORT: self.needs_review}
            object.__setattr__(self, "doubts", first_doubts(self.codes.shape, causes))

    @property
    def flags(self) -> Flags:
        """Shape (reports, targets): which answers need review."""
        return self.doubts.astype(bool)

    def _report(self, row: int) -> Result:
        cells = zip(self.task.targets, self.codes[row].tolist(), self.confidence[row].tolist(), strict=True)
        rules = [None] * len(self.task.targets) if self.rules is None else self.rules[row]
        grades = [NO_LABEL] * len(rules) if self.certainties is None else self.certainties[row].tolist()
        answers = {
            target.name: Answer(
                None if code == NO_LABEL else target.classes[code],
                None if confidence != confidence else confidence,
                evidence,
                rule,
                None if grade == NO_LABEL else CERTAINTIES[grade],
                bool(doubt),
                REASONS[doubt],
            )
            for (target, code, confidence), evidence, rule, grade, doubt in zip(
                cells, self._evidence(row), rules, grades, self.doubts[row].tolist(), strict=True
            )
        }
        return Result(answers, bool(self.needs_review[row]), self.problems[row])

    @classmethod
    def join(cls, parts: Sequence["Results"]) -> "Results":
        """One model's results for several batches, end to end."""
        if len(parts) == 1:
            return parts[0]
        columns = {name: _join([getattr(part, name) for part in parts]) for name in parts[0]._columns()}
        return replace(parts[0], **columns)

    def take(self, rows: Ints) -> "Results":
        """The results of just these reports."""
        return replace(self, **{name: _take(getattr(self, name), rows) for name in self._columns()})

    def _columns(self) -> list[str]:
        return [name for name, value in vars(self).items() if name != "task" and value is not None]

    def _evidence(self, row: int) -> list[tuple[Evidence, ...]]:
        text = self.texts[row]

        def span(offsets: Ints | None, target: int, place: int) -> Span | None:
            start, end = (NO_SPAN, NO_SPAN) if offsets is None else offsets[row, target, place].tolist()
            return None if start == NO_SPAN else Span(text[start:end], start, end)

        return [
            tuple(
                Evidence(
                    text[start:end], start, end, span(self.terms, target, at), span(self.cues, target, at)
                )
                for at, (start, end) in enumerate(sentences)
                if start != NO_SPAN
            )
            for target, sentences in enumerate(self.evidence[row].tolist())
        ]


def evidence_and_spans(
    text: str, names: Sequence[str], offsets: Ints, term: str, cue: str
) -> tuple[Evidence, dict[str, Span]]:
    """The span named `evidence`, with the two that are its `term` and `cue`; and the others, by name."""
    named = zip(names, offsets.tolist(), strict=True)
    spans = {name: Span(text[start:end], start, end) for name, (start, end) in named if start != NO_SPAN}
    sentence = spans.pop("evidence")
    return Evidence(sentence.text, sentence.start, sentence.end, spans[term], spans.get(cue)), spans


def listed_by_report(
    name: str, rows: list[dict[str, Any]], bounds: Ints, problems: Sequence[str | None]
) -> list[dict[str, Any]]:
    """For each report, as plain values: its rows under `name`, `needs_review` and `problem`."""
    return [
        {
            name: (own := rows[first:end]),
            "needs_review": problem is not None or any(each["needs_review"] for each in own),
            "problem": problem,
        }
        for (first, end), problem in zip(pairwise(bounds.tolist()), problems, strict=True)
    ]


def no_evidence(reports: int, targets: int) -> Ints:
    return np.empty((reports, targets, 0, 2), dtype=np.int32)


def _join(columns: list[Any]) -> Any:
    return (
        np.concatenate(columns) if isinstance(columns[0], np.ndarray) else list(chain.from_iterable(columns))
    )


def _take(column: Any, rows: Ints) -> Any:
    return column[rows] if isinstance(column, np.ndarray) else [column[row] for row in rows.tolist()]
