"""The options of every command that streams reports through a job, and the run itself."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from radsift.cli.guard import Overwrite, written
from radsift.cli.labelling import Answers, Cores, Scheduler
from radsift.cli.options import Keep, Reading, names, tell
from radsift.core.reports import ReportBatch

if TYPE_CHECKING:
    from pathlib import Path

    from radsift.batch.job import Job
    from radsift.batch.parts import Counts


@dataclass(frozen=True)
class Writing:
    out: Answers
    keep: Keep = None
    cores: Cores = None
    scheduler: Scheduler = None
    overwrite: Overwrite = False

    @property
    def kept(self) -> tuple[str, ...]:
        return names(*self.keep or ())

    def protect(self, reading: Reading, *inputs: "Path | str") -> None:
        """Call this first, with all that the command reads."""
        reading.protect(self.out, *inputs, overwrite=self.overwrite)

    def run(
        self, job: "Job", batches: Iterable[ReportBatch], origin: Callable[[], Mapping[str, str]] = dict
    ) -> "Counts":
        from radsift.batch.destination import File
        from radsift.batch.pipeline import run_job

        file = File(self.out, self.overwrite, origin=origin)
        return run_job(job, batches, file, cores=self.cores, scheduler=self.scheduler, notify=tell)

    def tell_listed(self, counts: "Counts", things: str) -> None:
        if counts.resumed:
            tell(f"Reports that the interrupted run had already read: {counts.resumed:,}.")
        tell(
            f"{written(self.out)} Reports: {counts.reports:,}. {things}: {counts.labels.sum():,}. "
            f"Reports needing review: {counts.needing_review:,}. With a problem: {counts.problems:,}."
        )
