"""The follow-ups of a batch of reports: a table, with one report's objects made on demand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from functools import cached_property
from typing import Any, overload

import numpy as np
import polars as pl

from radsift.core.arrays import Ints
from radsift.core.results import NO_SPAN, Evidence, Span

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
class FollowUps(Sequence[ReportFollowUps]):
    """For each report, in input order, its follow-ups.

    rows:   a row for each, with the number of its `report`, COLUMNS, perhaps TRACKED, and more for inner use.
    spans:  (rows, SPANS, 2) offsets into the report's text, or NO_SPAN.
    """

    texts: Sequence[str] = field(repr=False)
    problems: list[str | None]
    rows: pl.DataFrame
    spans: Ints = field(repr=False)

    def __len__(self) -> int:
        return len(self.problems)

    @overload
    def __getitem__(self, report: int) -> ReportFollowUps: ...
    @overload
    def __getitem__(self, report: slice) -> list[ReportFollowUps]: ...
    def __getitem__(self, report: int | slice) -> ReportFollowUps | list[ReportFollowUps]:
        chosen = range(len(self))[report]
        if isinstance(chosen, range):
            return [self[each] for each in chosen]
        own, problem = (
            tuple(map(self._follow_up, range(*self._bounds[chosen : chosen + 2]))),
            self.problems[chosen],
        )
        return ReportFollowUps(own, bool(problem) or any(each.needs_review for each in own), problem)

    def to_frame(self, ids: Sequence[Any] | None = None, *, with_spans: bool = False) -> pl.DataFrame:
        """A Polars table with a row for each follow-up. A report with none keeps one row, with no `test`.

        `ids` name the reports, which are otherwise numbered from 0. `with_spans` adds the column `spans`.
        """
        names = pl.Series("id", range(len(self)) if ids is None else ids)
        if len(names) != len(self):
            raise ValueError(f"There are {len(names)} ids for {len(self)} reports.")
        reports = pl.DataFrame([names, pl.Series("problem", self.problems, pl.String)]).with_row_index(
            "report"
        )
        rows = self.rows.with_columns(self._quotes()) if with_spans else self.rows
        table = reports.join(rows, on="report", how="left", maintain_order="left_right")
        flags = pl.col("needs_review").fill_null(False) | pl.col("problem").is_not_null()
        return table.with_columns(flags).select(
            "id", *COLUMNS, "problem", *(name for name in (*TRACKED, "spans") if name in table)
        )

    def _quotes(self) -> pl.Series:
        kind = pl.Struct({"text": pl.String, "start": pl.Int32, "end": pl.Int32})
        cells = [
            {
                name: None
                if start == NO_SPAN
                else {"text": self.texts[report][start:end], "start": start, "end": end}
                for name, (start, end) in zip(SPANS, own, strict=True)
            }
            for report, own in zip(self.rows["report"], self.spans.tolist(), strict=True)
        ]
        return pl.Series("spans", cells, pl.Struct(dict.fromkeys(SPANS, kind)))

    @cached_property
    def _bounds(self) -> Ints:
        return np.searchsorted(self.rows["report"].to_numpy(), np.arange(len(self) + 1))

    def _follow_up(self, row: int) -> FollowUp:
        cells = self.rows.row(row, named=True)
        text, offsets = self.texts[cells["report"]], zip(SPANS, self.spans[row].tolist(), strict=True)
        spans = {
            name: Span(text[start:end], start, end) for name, (start, end) in offsets if start != NO_SPAN
        }
        sentence = spans.pop("evidence")
        evidence = Evidence(sentence.text, sentence.start, sentence.end, spans["test"], spans.get("advice"))
        cells |= {"evidence": evidence, "spans": spans}
        values: dict[str, Any] = {each.name: cells.get(each.name) for each in fields(FollowUp)}
        return FollowUp(**values)
