"""A run into a database's table: only new and changed reports are worked on.

Each batch is one transaction, so the table is its own checkpoint.
"""

import hashlib
import marshal
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

import radsift
from radsift.batch.checkpoint import Checkpoint, digest
from radsift.batch.job import Job
from radsift.batch.parts import Counts
from radsift.batch.pipeline import run_job
from radsift.core.arrays import Hashes
from radsift.core.databases import Database
from radsift.core.errors import InputError
from radsift.core.reports import ReportBatch
from radsift.formats.options import Notify, ignore
from radsift.formats.output import reports_frame, table_of
from radsift.formats.sql.connections import connect
from radsift.formats.sql.own_tables import DIGEST, LONGEST_ID, OwnTable
from radsift.formats.writers import TableWriter

FINGERPRINT = "model_fingerprint"


class Copying(Job):
    """The job of `read`."""

    def rows(self, batch: ReportBatch, nested: bool) -> tuple[pl.DataFrame, Counts]:
        return reports_frame(batch), Counts(len(batch), problems=len(batch) - batch.problems.count(None))

    def settings(self) -> dict[str, str]:
        return {}


def update_table(
    job: Job,
    batches: Iterable[ReportBatch],
    database: Database,
    name: str,
    *,
    afresh: bool = False,
    cores: int | None = None,
    scheduler: str | None = None,
    notify: Notify = ignore,
) -> Counts:
    """Afterwards each id of the input has the rows of its reports, once. Other ids keep what they had.

    The counts are of the reports that were worked on. `afresh` empties the table first.
    """
    settings = job.settings()
    fingerprint = settings.get("model", settings.get("options"))
    with connect(database, to_write=True) as connection:
        table = OwnTable(connection, database, name)
        changes = _Changes(table, digest((radsift.__version__, settings)))
        checked = (_checked(batch, afresh) for batch in batches)
        # The table is not touched until the input and the options have proved to work.
        first = next(checked, ReportBatch([], [], []))
        nothing = replace(empty := first.part(slice(0)), columns=empty.columns | {DIGEST: []})
        schema = _stamped(job.rows(nothing, False)[0], fingerprint).schema
        if "id" not in schema:
            raise InputError("A database's table needs the column id, which this layout lacks. Write a file.")
        table.claim(schema, afresh)
        fresh = chain([nothing], filter(None, map(changes.fresh, chain([first], checked))))
        destination = _Destination(f"{database} {name}", _Writer(changes, fingerprint))
        counts = run_job(job, fresh, destination, cores=cores, scheduler=scheduler, notify=notify)
        changes.finish()
    if changes.unchanged:
        notify(
            f"Reports that the table already had, unchanged: {changes.unchanged:,}. "
            "The counts that follow are of the new and changed ones."
        )
    return counts


def _checked(batch: ReportBatch, afresh: bool) -> ReportBatch:
    if not (batch.has_own_ids or afresh):
        raise InputError(
            "Some reports have no id, so a later run could not tell which rows are theirs. Name the id "
            "column with --id, leave out the reports where it is blank, or add --overwrite to empty the "
            "table at each run."
        )
    if max(map(len, batch.ids), default=0) > LONGEST_ID or "\0" in "".join(batch.ids):
        raise InputError(f"An id in a table has at most {LONGEST_ID} characters, and no NUL. Check --id.")
    if DIGEST in batch.columns:
        raise InputError(f"The output would have two columns named {DIGEST!r}. Leave it out of --keep.")
    return batch


def _stamped(rows: pl.DataFrame, fingerprint: str | None) -> pl.DataFrame:
    """Copied reports have no model, and `problem` stays their last column, by which they are read back."""
    if fingerprint is None:
        return rows
    stamp = pl.repeat(fingerprint[:12], rows.height, dtype=pl.String, eager=True).alias(FINGERPRINT)
    return table_of([*rows.drop(DIGEST), stamp, rows[DIGEST]])


class _Changes:
    """What the table lacks, and what it must lose. One id may name several reports, far apart in the input.

    So a stored report is outdated only until the input proves to have it. It goes in the transaction that
    adds rows of its id, or else at the end.
    """

    def __init__(self, table: OwnTable, settings: str) -> None:
        self._table, self._settings = table, settings
        self._outdated: dict[str, set[str]] = {}
        self._under_way: set[str] = set()
        self._met: list[Hashes] = []
        self.unchanged = 0

    def fresh(self, batch: ReportBatch) -> ReportBatch:
        """The reports to work on, with their digests as a kept column, which every job hands on."""
        start = marshal.dumps((self._settings, list(batch.columns)), 2)
        digests = [
            hashlib.sha256(start + marshal.dumps(report, 2)).hexdigest()[:32]
            for report in zip(batch.ids, batch.texts, batch.problems, *batch.columns.values(), strict=True)
        ]
        self._met.append(_numbers(digests))
        stored = {own: report_id for report_id, own in self._table.stored(set(batch.ids))}
        for own in self._never_met(list(stored.keys() - digests)):
            self._outdated.setdefault(stored[own], set()).add(own)
        rows = []
        for row, own in enumerate(digests):
            if own in stored:
                self._outdated.get(stored[own], set()).discard(own)
            elif own not in self._under_way:
                self._under_way.add(own)
                rows.append(row)
        self.unchanged += len(batch) - len(rows)
        columns = {name: [cells[row] for row in rows] for name, cells in batch.columns.items()}
        return ReportBatch(
            [batch.ids[row] for row in rows],
            [batch.texts[row] for row in rows],
            [batch.problems[row] for row in rows],
            columns | {DIGEST: [digests[row] for row in rows]},
        )

    def write(self, rows: pl.DataFrame) -> None:
        self._table.replace(self._take_outdated(rows["id"].to_list() if self._outdated else []), rows)
        self._under_way.difference_update(rows[DIGEST].to_list())

    def finish(self) -> None:
        self._table.replace(self._take_outdated(list(self._outdated)))

    def _take_outdated(self, ids: Iterable[str]) -> list[tuple[str, str]]:
        return [(report_id, own) for report_id in ids for own in self._outdated.pop(report_id, ())]

    def _never_met(self, digests: list[str]) -> list[str]:
        if not digests:
            return []
        # A stable sort merges the few new numbers into those that it has sorted before.
        self._met = [met := np.sort(np.concatenate(self._met), kind="stable")]
        numbers = _numbers(digests)
        is_met = met.take(met.searchsorted(numbers), mode="clip") == numbers
        return [digests[at] for at in np.flatnonzero(~is_met)]


def _numbers(digests: Collection[str]) -> Hashes:
    """Eight bytes for a report, so that a run can remember every one."""
    return np.frombuffer(bytes.fromhex("".join(digests)), np.uint64)[::2].copy()


class _Writer(TableWriter):
    def __init__(self, changes: _Changes, fingerprint: str | None) -> None:
        super().__init__(Path())
        self._changes, self._fingerprint = changes, fingerprint

    def _append(self, rows: bytes) -> None:
        self._changes.write(_stamped(pl.read_parquet(rows), self._fingerprint))


@dataclass(frozen=True)
class _Destination:
    identity: str
    table: _Writer
    writer = _Writer

    def open(self, notify: Notify) -> AbstractContextManager[tuple[Checkpoint, TableWriter]]:
        return nullcontext((Checkpoint(Path()), self.table))
