"""When each follow-up is due, and whether a later study has met it.

A later study of the same patient meets a follow-up if it is the test that was asked for, covers that part of
the body, and is not done before half of the shortest interval has passed.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl

from radsift.core.arrays import Flags, Ints, compiled
from radsift.core.errors import InputError
from radsift.core.followups import FollowUps
from radsift.core.labeller import as_texts
from radsift.core.labels import is_missing
from radsift.extraction.followups import finding_reader
from radsift.extraction.intervals import TESTS
from radsift.extraction.studies import read_studies
from radsift.rules.followups import list_follow_ups
from radsift.rules.rule_set import analyser_for
from radsift.text.dates import read_dates

WAIT_DAYS = 90
"""How long a test with no interval may wait before it is overdue."""
STATUSES = ("done", "due", "overdue")
NO_DATE, NO_PATIENT = "the date is blank or is no date", "the patient is blank"

_UNDATED = np.iinfo(np.int32).max
_MOST_STUDIES = 10_000
_DAYS_IN_MONTH = 30.4
_PET, _BIOPSY, _ENDOSCOPY = (1 << TESTS.index(name) for name in ("pet", "biopsy", "endoscopy"))


def describe_studies(
    texts: Sequence[str], exams: Sequence[str | None] | None, languages: tuple[str | Path, ...]
) -> pl.DataFrame:
    """The `tests` and `regions` of each report. What its exam's name says outranks what its text does."""

    def read(texts: Sequence[str]) -> Ints:
        chunks = analyser_for(languages).read_chunks(texts)
        return np.hstack([read_studies(chunk, finding_reader()) for chunk in chunks]).astype(np.int16)

    found = read(texts)
    if exams is not None:
        named = read(as_texts(exams))
        found = np.where(named, named, found)
    return pl.DataFrame({"tests": found[0], "regions": found[1]})


def patient_keys(cells: Iterable[Any]) -> pl.Series:
    texts = [None if is_missing(cell) else str(cell).strip() or None for cell in cells]
    return pl.Series("patient", texts, pl.String)


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """Every study of the input, by patient and then by day. `number` is its place in the input."""

    studies: pl.DataFrame
    as_of: date
    wait_days: int

    @classmethod
    def of(cls, studies: pl.DataFrame, as_of: date, wait_days: int = WAIT_DAYS) -> "History":
        """From each report's `id`, `patient` and `day`, and its columns of `describe_studies`."""
        numbered = studies.with_row_index("number").drop_nulls("patient")
        if (numbered["patient"].unique_counts() > _MOST_STUDIES).any():
            raise InputError(
                f"One patient has over {_MOST_STUDIES:,} reports. Is that the column of the patients?"
            )
        return cls(
            numbered.sort("patient", "day", nulls_last=True, maintain_order=True).rechunk(), as_of, wait_days
        )

    @property
    def latest(self) -> date | None:
        return cast(date | None, self.studies["day"].max())

    def track(self, rows: pl.DataFrame) -> pl.DataFrame:
        """For follow-ups with the `patient`, `day` and `number` of their reports."""
        studies, patients = self.studies, rows["patient"].fill_null("")
        first, end = (
            studies["patient"].search_sorted(patients, side).to_numpy() for side in ("left", "right")
        )
        days = (rows["months_min"] * _DAYS_IN_MONTH / 2).fill_null(0).to_numpy().astype(np.int32)
        wanted = rows["test"].replace_strict(
            {name: 1 << at for at, name in enumerate(TESTS)}, return_dtype=pl.Int64
        )
        tests = np.where(rows["is_unnamed"].to_numpy(), 0, wanted.to_numpy())
        asked = np.stack(
            [first, end, rows["number"].to_numpy(), days, tests, rows["regions"].to_numpy()], axis=1
        )
        numbers, study_days = (
            studies[name].to_physical().fill_null(_UNDATED).to_numpy() for name in ("number", "day")
        )
        last_day = (self.as_of - date(1970, 1, 1)).days
        met, is_unsure = _meet(
            asked.astype(np.int64),
            last_day,
            numbers,
            study_days,
            studies["tests"].to_numpy(),
            studies["regions"].to_numpy(),
        )
        later = studies[["id", "day"]].select(pl.all().gather(pl.Series(met).replace(-1, None)))
        limit = pl.col("due").fill_null(pl.col("day") + pl.duration(days=self.wait_days))
        status = pl.when(limit < self.as_of).then(pl.lit("overdue")).otherwise(pl.lit("due"))
        status = pl.when(pl.col("done_by").is_not_null()).then(pl.lit("done")).otherwise(status)
        return rows.with_columns(done_by=later["id"], done_on=later["day"], as_of=self.as_of).with_columns(
            status=pl.when(pl.col("day").is_not_null() & pl.col("patient").is_not_null()).then(status),
            needs_review=pl.col("needs_review") | pl.Series(is_unsure),
        )


def with_dates(
    found: FollowUps, days: pl.Series, patients: pl.Series, history: History | None, numbers: pl.Series
) -> FollowUps:
    """Add the due dates and, with a history, the statuses. `numbers` are the reports' places in the input."""
    reports = found.rows["report"]
    rows = found.rows.with_columns(day=days.gather(reports))
    months, exact = pl.col("months_max"), pl.col("days_max")
    in_months = pl.format(
        "{}mo{}d", months.floor().cast(int), (months % 1 * _DAYS_IN_MONTH).round().cast(int)
    )
    offset = pl.when(exact > 0).then(pl.format("{}d", exact.ceil().cast(int))).otherwise(in_months)
    rows, problems = rows.with_columns(due=pl.col("day").dt.offset_by(offset)), list(found.problems)
    lacking = {NO_DATE: rows["day"]}
    if history:
        rows = history.track(rows.with_columns(patients.gather(reports), number=numbers.gather(reports)))
        lacking[NO_PATIENT] = rows["patient"]
    for problem, cells in lacking.items():
        rows = rows.with_columns(pl.col("needs_review") | cells.is_null())
        for report in reports.filter(cells.is_null()).to_list():
            problems[report] = problems[report] or problem
    return replace(found, rows=rows, problems=problems)


def read_as_of(given: date | str | None, order: str | None) -> date:
    """Today, unless another day is given."""
    if given is None:
        return date.today()
    try:
        [day] = read_dates([given], order).tolist()
    except InputError:
        day = None
    if not isinstance(day, date):
        raise InputError("The as-of date is ambiguous, or is no date. Write it as 2024-12-31.")
    return day


def followups(
    texts: str | Iterable[Any],
    dates: Iterable[Any] | None = None,
    patients: Iterable[Any] | None = None,
    *,
    exams: Iterable[Any] | None = None,
    ids: Sequence[Any] | None = None,
    as_of: date | str | None = None,
    date_order: str | None = None,
    wait_days: int = WAIT_DAYS,
    languages: Iterable[str | Path] = (),
) -> FollowUps:
    """Each report's recommended tests. One string is a batch of one report. `.to_frame()` gives a table.

    With `dates` they have due dates. With `patients` too, each is done, due or overdue as of `as_of` (today).
    `exams` are the studies' names. `done_by` calls a report by its `ids`, or else by its number from 0.

    >>> [found] = followups(["6 mm lung nodule. Repeat CT in 6-12 months."], ["3 Mar 2024"])[0]
    >>> found.test, found.months_min, found.months_max, found.finding, str(found.due)
    ('ct', 6.0, 12.0, 'lung_nodule', '2025-03-03')
    """
    texts = as_texts([texts] if isinstance(texts, str) else texts)
    given = {"dates": dates, "patients": patients, "exams": exams, "ids": ids}
    columns = {name: _column(cells, name, len(texts)) for name, cells in given.items() if cells is not None}
    tables = tuple(languages)
    if "dates" not in columns:
        if "patients" in columns:
            raise InputError("Later studies are found by their dates, so give the dates with the patients.")
        return list_follow_ups(texts, tables)
    days = pl.Series("day", read_dates(columns["dates"], date_order, columns.get("ids")), pl.Date)
    keys, numbers, history = (
        patient_keys(columns.get("patients", ())),
        pl.Series("id", range(len(texts))),
        None,
    )
    if "patients" in columns:
        names = pl.Series("id", columns["ids"], strict=False) if "ids" in columns else numbers
        studies = describe_studies(texts, columns.get("exams"), tables).with_columns(names, keys, days)
        history = History.of(studies, read_as_of(as_of, date_order), wait_days)
    return with_dates(list_follow_ups(texts, tables), days, keys, history, numbers)


def _column(cells: Iterable[Any], name: str, reports: int) -> list[Any]:
    listed = [cells] if isinstance(cells, str | date) else list(cells)
    if len(listed) != reports:
        raise InputError(f"There are {len(listed)} {name} for {reports} reports.")
    return listed


@compiled
def _meet(
    asked: Ints, last_day: int, numbers: Ints, days: Ints, tests: Ints, regions: Ints
) -> tuple[Ints, Flags]:
    """For each follow-up, the first study that meets it or -1, and whether one that might was in doubt."""
    met, is_unsure = np.full(len(asked), -1), np.zeros(len(asked), np.bool_)
    for row in range(len(asked)):
        first, end, number, least_days, test, region = asked[row]
        own = first + np.argmax(numbers[first:end] == number) if end > first else first
        if own == end or days[own] == _UNDATED:
            continue
        region = region or regions[own]
        for at in range(first, end):
            # Of one day's studies, the same test is a repeat only if it comes later in the input.
            is_later = days[at] > days[own] or (
                days[at] == days[own] and (at > own or not tests[at] & tests[own])
            )
            if at == own or not is_later or last_day < days[at] < _UNDATED:
                continue
            is_covered = tests[at] & _PET or region & regions[at] != 0
            is_test = tests[at] & test != 0 if test else not tests[at] & (_BIOPSY | _ENDOSCOPY)
            if days[at] < days[own] + least_days or not (is_covered or not (region and regions[at])):
                continue
            if is_test and days[at] < _UNDATED:
                met[row], is_unsure[row] = at, not is_covered or (not test and days[at] == days[own])
                break
            is_unsure[row] |= is_test or not tests[at]
    return met, is_unsure
