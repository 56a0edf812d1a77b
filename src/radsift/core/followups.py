"""The follow-ups of a batch of reports: a table, with one report's objects made on demand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from radsift.core.arrays import Ints
from radsift.core.results import NO_SPAN, Evidence, PerReport, Span, evidence_and_spans, listed_by_report

SPANS = ("evidence", "test", "advice", "interval", "finding")
COLUMNS = ("test", "months_min", "months_max", "due", "conditional", "finding", "evidence", "needs_review")
TRACKED = ("status", "done_by", "done_on", "as_of")
"""The columns that there are when reports have patients."""


@dataclass(frozen=True, slots=True)
class FollowUp:
    """One recommended test. `done_by` is the later report's id. `spans` has the words behind the values."""

    test: str
    months_min: float | None
    months_max: float | None
    due: date | None
    conditional: bool
    finding: str | None
    evidence: Evidence = field(repr=False)
    needs_review: bool
    spans: Mapping[str, Span] = field(repr=False)
    status: str | None = None
    done_by: str | int | None = None
    done_on: date | None = None
    as_of: date | None = None


@dataclass(frozen=True, slots=True)
class ReportFollowUps(Sequence[FollowUp]):
    """One report's follow-ups, in its order."""

    followups: tuple[FollowUp, ...]
    needs_review: bool
    problem: str | None

    def __len__(self) -> int:
        return len(self.followups)

    def __getitem__(self, at: Any) -> Any:
        return self.followups[at]


@dataclass(frozen=True, eq=False)
class FollowUps(PerReport[ReportFollowUps]):
    """For each report, in input order, its follow-ups.

    rows:   a row for each, with the number of its `report`, COLUMNS, perhaps TRACKED, and more for inner use.
    spans:  (rows, SPANS, 2) offsets into the report's text, or NO_SPAN.
    """

    texts: Sequence[str] = field(repr=False)
    problems: list[str | None]
    rows: pl.DataFrame
    spans: Ints = field(repr=False)

    def _report(self, report: int) -> ReportFollowUps:
        rows, problem = range(*self._bounds[report : report + 2]), self.problems[report]
        own = tuple(map(self._follow_up, rows))
        return ReportFollowUps(own, bool(problem) or any(each.needs_review for each in own), problem)

    def to_frame(self, ids: Sequence[Any] | None = None, *, with_spans: bool = False) -> pl.DataFrame:
        """A Polars table with a row for each follow-up. A report with none keeps one row, with no `test`.

        `ids` name the reports, which are otherwise numbered from 0. `with_spans` adds the column `spans`.
        """
        columns = [pl.Series("id", self._ids(ids)), pl.Series("problem", self.problems, pl.String)]
        reports = pl.DataFrame(columns).with_row_index("report")
        rows = self.rows.with_columns(self._quotes()) if with_spans else self.rows
        table = reports.join(rows, on="report", how="left", maintain_order="left_right")
        flags = pl.col("needs_review").fill_null(False) | pl.col("problem").is_not_null()
        return table.with_columns(flags).select(
            "id", *COLUMNS, "problem", *(name for name in (*TRACKED, "spans") if name in table)
        )

    def to_json(self, ids: Mapping[Any, Any]) -> list[dict[str, Any]]:
        """Each report as plain values. `ids` renames the reports that `done_by` names."""
        listed = self.rows.select(pl.col(*COLUMNS)).to_dicts()
        tracked = (self.rows[name] if name in self.rows else [None] * len(listed) for name in TRACKED)
        for own, spans, *cells in zip(listed, self._spans(), *tracked, strict=True):
            own.update(zip(TRACKED, cells, strict=True), spans=spans)
            own["done_by"] = ids.get(own["done_by"])
        return listed_by_report("followups", listed, self._bounds, self.problems)

    def _quotes(self) -> pl.Series:
        kind = pl.Struct({"text": pl.String, "start": pl.Int32, "end": pl.Int32})
        return pl.Series("spans", self._spans(), pl.Struct(dict.fromkeys(SPANS, kind)))

    def _spans(self) -> list[dict[str, Any]]:
        return [
            {
                name: None
                if start == NO_SPAN
                else {"text": self.texts[report][start:end], "start": start, "end": end}
                for name, (start, end) in zip(SPANS, own, strict=True)
            }
            for report, own in zip(self.rows["report"], self.spans.tolist(), strict=True)
        ]

    @cached_property
    def _bounds(self) -> Ints:
        return np.searchsorted(self.rows["report"].to_numpy(), np.arange(len(self) + 1))

    def _follow_up(self, row: int) -> FollowUp:
        cells = self.rows.row(row, named=True)
        evidence, spans = evidence_and_spans(
            self.texts[cells["report"]], SPANS, self.spans[row], "test", "advice"
        )
        cells |= {"evidence": evidence, "spans": spans}
        values: dict[str, Any] = {each.name: cells.get(each.name) for each in fields(FollowUp)}
        return FollowUp(**values)
