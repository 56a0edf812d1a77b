"""The findings of a batch of reports: arrays, with one report's objects made on demand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from radsift.core.arrays import Flags, Floats, Ints
from radsift.core.results import CERTAINTIES, Evidence, PerReport, Span, evidence_and_spans
from radsift.core.runs import run_numbers, totals_before
from radsift.core.task import NO_LABEL

if TYPE_CHECKING:
    import polars as pl

VALUES = {
    "status": ("present", "absent", "uncertain", "historical", "hypothetical"),
    "certainty": CERTAINTIES,
    "side": ("left", "right", "bilateral"),
    "change": ("new", "worse", "stable", "better", "resolved"),
    "severity": ("mild", "moderate", "severe"),
}
SPANS = ("evidence", "finding", "status", "side", "site", "size_mm", "prior_size_mm", "change", "severity")
"""The sentence, the finding's own words, the cue that set its status, and the words of each attribute."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One lesion or condition. `spans` has the words behind each value that the report's words give."""

    finding: str
    status: str
    certainty: str | None
    side: str | None
    site: str | None
    size_mm: float | None
    prior_size_mm: float | None
    change: str | None
    severity: str | None
    evidence: Evidence = field(repr=False)
    needs_review: bool
    spans: Mapping[str, Span] = field(repr=False)


@dataclass(frozen=True, slots=True)
class ReportFindings(Sequence[Finding]):
    """One report's findings, in the order that it first names them. With a `problem` it was not read."""

    findings: tuple[Finding, ...]
    needs_review: bool
    problem: str | None

    def __len__(self) -> int:
        return len(self.findings)

    def __getitem__(self, at: Any) -> Any:
        return self.findings[at]


@dataclass(frozen=True, eq=False)
class Findings(PerReport[ReportFindings]):
    """For each report, in input order, its findings. Report r has the rows `bounds[r] : bounds[r + 1]`.

    finding:                                    places in `names`.
    status, certainty, side, change, severity:  places in `VALUES`, or NO_LABEL.
    size_mm, prior_size_mm:                     NaN where there is none.
    spans:                                      (rows, SPANS, 2) offsets into the report's text, or NO_SPAN.
    """

    names: tuple[str, ...]
    texts: Sequence[str] = field(repr=False)
    problems: list[str | None]
    bounds: Ints
    finding: Ints
    status: Ints
    certainty: Ints
    side: Ints
    size_mm: Floats
    prior_size_mm: Floats
    change: Ints
    severity: Ints
    needs_review: Flags
    spans: Ints = field(repr=False)

    def _report(self, report: int) -> ReportFindings:
        rows, problem = range(*self.bounds[report : report + 2]), self.problems[report]
        findings = tuple(self._finding(self.texts[report], row) for row in rows)
        return ReportFindings(findings, bool(problem) or any(each.needs_review for each in findings), problem)

    @classmethod
    def join(cls, parts: Sequence["Findings"]) -> "Findings":
        """One extractor's findings for several batches, end to end."""
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in parts[0]._columns()
        }
        columns["bounds"] = np.cumsum(np.concatenate([[0], *(np.diff(part.bounds) for part in parts)]))
        for name in ("texts", "problems"):
            columns[name] = list(chain.from_iterable(getattr(part, name) for part in parts))
        return replace(parts[0], **columns)

    def only(self, rows: Flags) -> "Findings":
        """Every report, with just these of its rows."""
        columns = {name: getattr(self, name)[rows] for name in self._columns()}
        return replace(self, bounds=totals_before(rows, self.bounds), **columns)

    def _columns(self) -> list[str]:
        return [name for name, own in vars(self).items() if isinstance(own, np.ndarray) and name != "bounds"]

    def to_frame(self, ids: Sequence[Any] | None = None) -> "pl.DataFrame":
        """A Polars table with a row for each finding. A report with none keeps one row, with no `finding`.

        `ids` name the reports, which are otherwise numbered from 0.
        """
        import polars as pl

        owners = run_numbers(self.bounds).tolist()

        def labels(codes: Ints, names: Sequence[str]) -> pl.Series:
            return pl.Series([*names, None], dtype=pl.String).gather(codes)

        def words(name: str) -> pl.Series:
            spans = zip(owners, self.spans[:, SPANS.index(name)].tolist(), strict=True)
            return pl.Series(
                [self.texts[at][start:end] or None for at, (start, end) in spans], dtype=pl.String
            )

        values = {name: labels(getattr(self, name), names) for name, names in VALUES.items()}
        found = pl.DataFrame(
            {
                "finding": labels(self.finding, self.names),
                **{name: values[name] for name in ("status", "certainty", "side")},
                "site": words("site"),
                **{
                    name: pl.Series(getattr(self, name), nan_to_null=True)
                    for name in ("size_mm", "prior_size_mm")
                },
                **{name: values[name] for name in ("change", "severity")},
                "evidence": words("evidence"),
                "needs_review": self.needs_review,
            }
        )
        counts = np.diff(self.bounds)
        reports = np.repeat(np.arange(len(self)), np.maximum(counts, 1))
        rows = np.where(counts[reports] > 0, np.cumsum(counts[reports] > 0) - 1, len(found))
        problems = pl.Series("problem", self.problems, dtype=pl.String).gather(reports)
        names = pl.Series("id", self._ids(ids))
        table = pl.concat([found, found.clear(1)])[rows].insert_column(0, names.gather(reports))
        return table.with_columns(pl.col("needs_review").fill_null(problems.is_not_null()), problems)

    def _finding(self, text: str, row: int) -> Finding:
        evidence, spans = evidence_and_spans(text, SPANS, self.spans[row], "finding", "status")
        values: dict[str, Any] = {
            name: None if (code := getattr(self, name)[row]) == NO_LABEL else names[code]
            for name, names in VALUES.items()
        }
        for name in ("size_mm", "prior_size_mm"):
            values[name] = None if np.isnan(size := getattr(self, name)[row]) else float(size)
        return Finding(
            self.names[self.finding[row]],
            site=spans["site"].text if "site" in spans else None,
            evidence=evidence,
            needs_review=bool(self.needs_review[row]),
            spans=spans,
            **values,
        )
