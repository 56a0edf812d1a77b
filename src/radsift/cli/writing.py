"""The options of every command that streams reports through a job, and the run itself."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Option

from radsift.cli.guard import Overwrite, written
from radsift.cli.options import Cores, Keep, Reading, names, tell
from radsift.cli.places import AnyPlace, place
from radsift.core.databases import Database, Place
from radsift.core.errors import InputError
from radsift.core.reports import ReportBatch

if TYPE_CHECKING:
    from radsift.batch.job import Job
    from radsift.batch.parts import Counts


Answers = Annotated[
    AnyPlace,
    Option(
        metavar="FILE",
        parser=place,
        help="Where to write: a .csv, .tsv, .xlsx, .parquet or .jsonl table, an .html page to read, "
        "a database's URL, or - for CSV on standard output.",
    ),
]
TableName = Annotated[
    str | None, Option(metavar="NAME", help="The table to keep up to date, if --out is a database's URL.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Share the work out on this Dask cluster.")]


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

    def tell_labelled(self, counts: "Counts") -> None:
        if counts.resumed:
            tell(f"Reports that the interrupted run had already labelled: {counts.resumed:,}.")
        tell(
            f"{self.written} Reports: {counts.reports:,}. Needing review: {counts.needing_review:,}. "
            f"With a problem and no label: {counts.problems:,}."
        )

    def tell_listed(self, counts: "Counts", things: str) -> None:
        if counts.resumed:
            tell(f"Reports that the interrupted run had already read: {counts.resumed:,}.")
        tell(
            f"{self.written} Reports: {counts.reports:,}. {things}: {counts.labels.sum():,}. "
            f"Reports needing review: {counts.needing_review:,}. With a problem: {counts.problems:,}."
        )
