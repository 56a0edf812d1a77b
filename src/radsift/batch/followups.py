"""The job of `followups`: a row for each recommended test."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from radsift.batch.checkpoint import digest
from radsift.batch.listing import Listing
from radsift.batch.model_pickle import fingerprint_model
from radsift.batch.parts import Counts
from radsift.batch.workers import threads
from radsift.core.errors import InputError
from radsift.core.progress import progress
from radsift.core.reports import ReportBatch
from radsift.extraction.intervals import TESTS
from radsift.formats.parallel import ahead
from radsift.rules.followups import list_follow_ups
from radsift.rules.rule_set import analyser_for
from radsift.rules.tracking import STATUSES, History, describe_studies, patient_keys, with_dates
from radsift.text.dates import Calendar, as_days

# The first reading adds these columns to each batch, under names that no file has.
_DAY, _PATIENT, _NUMBER = "\0day", "\0patient", "\0number"


@dataclass(frozen=True)
class Tracking:
    """The input's columns, and how to read them. `kept` are those that go to the output."""

    dates: str
    group: str | None
    exam: str | None
    kept: tuple[str, ...]
    date_order: str | None
    as_of: date
    wait_days: int


@dataclass(frozen=True)
class FollowUpListing(Listing):
    """Its counts' `labels` are for each test, and then for each of STATUSES."""

    languages: tuple[str | Path, ...] = ()
    history: History | None = field(default=None, repr=False)

    doing = "Listing follow-ups"
    counted = TESTS[1:]

    def rows(self, batch: ReportBatch, nested: bool) -> tuple[pl.DataFrame, Counts]:
        found, own = list_follow_ups(batch.usable_texts, self.languages), dict(batch.columns)
        days, patients, numbers = (own.pop(name, []) for name in (_DAY, _PATIENT, _NUMBER))
        if days or self.history:
            places = pl.Series(numbers, dtype=pl.String).cast(pl.Int64)
            known = pl.Series(days, dtype=pl.String).str.to_date("%F")
            found = with_dates(found, known, patient_keys(patients), self.history, places)
        frame, counts = self.completed(found.to_frame(with_spans=nested), replace(batch, columns=own))
        statuses = frame["status"].to_list() if self.history else []
        return frame, replace(counts, labels=np.append(counts.labels, list(map(statuses.count, STATUSES))))

    def settings(self) -> dict[str, str]:
        own = self.history
        history = own and (own.as_of, own.wait_days, own.studies.hash_rows().sum())
        tables = fingerprint_model(analyser_for(self.languages))
        return {"options": tables, "set of later studies, or the as-of date": digest(str(history))}


@contextmanager
def dated(
    batches: Iterable[ReportBatch], tracking: Tracking, languages: tuple[str | Path, ...], cores: int | None
) -> Iterator[tuple[FollowUpListing, Iterator[ReportBatch]]]:
    """Read the whole input once, for the order of its dates and for its studies, and then give it again.

    The reports wait in a private temporary file with no name, which is gone even if the process is killed.
    """

    def describe(batch: ReportBatch) -> pl.DataFrame:
        if not tracking.group:
            return pl.DataFrame()
        exams = batch.columns[tracking.exam] if tracking.exam else None
        names = (pl.Series("id", batch.ids, pl.String), patient_keys(batch.columns[tracking.group]))
        return describe_studies(batch.usable_texts, exams, languages).with_columns(*names)

    calendar, cells, studies = Calendar(tracking.date_order), [], []
    with tempfile.TemporaryFile() as spool:
        with threads(describe, cores) as workers, progress("Reading dates and studies") as advance:
            for batch, described in ahead(
                ((batch, workers.start(batch)) for batch in batches), workers.count
            ):
                cells.append(calendar.see(batch.columns[tracking.dates], batch.ids))
                studies.append(described())
                pickle.dump(batch, spool)
                advance(len(batch))
        settled = calendar.settled()
        if not settled and any(map(len, cells)):
            raise InputError(
                f"The column {tracking.dates!r} holds no date. Name the column of the reports' dates."
            )
        days = [pl.Series("day", as_days(each, settled), pl.Date) for each in cells]
        history = None
        if tracking.group and studies:
            history = History.of(
                pl.concat(studies).with_columns(pl.concat(days)), tracking.as_of, tracking.wait_days
            )
        yield FollowUpListing(languages, history), _again(spool, days, tracking)


def _again(spool: IO[bytes], days: list[pl.Series], tracking: Tracking) -> Iterator[ReportBatch]:
    spool.seek(0)
    start = 0
    for own in days:
        batch: ReportBatch = pickle.load(spool)
        columns = {name: batch.columns[name] for name in tracking.kept} | {
            _DAY: own.cast(pl.String).to_list()
        }
        if tracking.group:
            columns[_PATIENT] = batch.columns[tracking.group]
            columns[_NUMBER] = list(map(str, range(start, start + len(batch))))
        yield replace(batch, columns=columns)
        start += len(batch)
