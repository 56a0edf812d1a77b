"""The options of every command that streams reports through a job, and the run itself."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from radsift.cli.guard import Overwrite, written
from radsift.cli.labelling import Answers, Cores, Scheduler, TableName
from radsift.cli.options import Keep, Reading, names, tell
from radsift.core.databases import Database, Place
from radsift.core.errors import InputError
from radsift.core.reports import ReportBatch

if TYPE_CHECKING:
    from radsift.batch.job import Job
    from radsift.batch.parts import Counts


@dataclass(frozen=True)
class Writing:
    out: Answers
    table: TableName = None
    keep: Keep = None
    cores: Cores = None
    scheduler: Scheduler = None
    overwrite: Overwrite = False

    def __post_init__(self) -> None:
        if isinstance(self.out, Database) and not self.table:
            raise InputError(f"Name the table to write in {self.out}, with --table NAME.")
        if self.table is not None and not isinstance(self.out, Database):
            raise InputError("--table needs a database's URL as --out, such as sqlite:///answers.db.")

    @property
    def written(self) -> str:
        if isinstance(self.out, Database):
            return f"Wrote the table {self.table} in {self.out}."
        return written(self.out)

    @property
    def kept(self) -> tuple[str, ...]:
        return names(*self.keep or ())

    def protect(self, reading: Reading, *inputs: Place | str) -> None:
        """Call this first, with all that the command reads. A table is guarded as it is opened."""
        if not isinstance(self.out, Database):
            reading.protect(self.out, *inputs, overwrite=self.overwrite)

    def run(
        self, job: "Job", batches: Iterable[ReportBatch], origin: Callable[[], Mapping[str, str]] = dict
    ) -> "Counts":
        from radsift.batch.destination import File
        from radsift.batch.pipeline import run_job

        if isinstance(self.out, Database):
            from radsift.batch.updating import update_table

            return update_table(
                job,
                batches,
                self.out,
                self.table or "",
                afresh=self.overwrite,
                cores=self.cores,
                scheduler=self.scheduler,
                notify=tell,
            )
        file = File(self.out, self.overwrite, origin=origin)
        return run_job(job, batches, file, cores=self.cores, scheduler=self.scheduler, notify=tell)

    def tell_listed(self, counts: "Counts", things: str) -> None:
        if counts.resumed:
            tell(f"Reports that the interrupted run had already read: {counts.resumed:,}.")
        tell(
            f"{self.written} Reports: {counts.reports:,}. {things}: {counts.labels.sum():,}. "
            f"Reports needing review: {counts.needing_review:,}. With a problem: {counts.problems:,}."
        )
