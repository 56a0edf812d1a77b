"""Read batches, run a job on several at once, and write their rows in input order."""

import platform
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache, partial
from itertools import starmap

import radsift
from radsift.batch.checkpoint import Checkpoint, batch_digest, digest, open_checkpoint
from radsift.batch.destination import Destination, File
from radsift.batch.job import Job, make_part
from radsift.batch.parts import Counts, Part
from radsift.batch.workers import Workers, threads
from radsift.core.errors import InputError
from radsift.core.extras import import_extra
from radsift.core.progress import progress
from radsift.core.reports import ReportBatch
from radsift.formats.options import Notify, ignore
from radsift.formats.parallel import ahead


def run_job(
    job: Job,
    batches: Iterable[ReportBatch],
    destination: Destination,
    *,
    cores: int | None = None,
    scheduler: str | None = None,
    notify: Notify = ignore,
) -> Counts:
    """Run on `cores` threads (by default all), or on the Dask cluster at the address `scheduler`.

    After an interruption, the same call does only what is left.
    """
    if isinstance(destination, File) and destination.is_page:
        if scheduler:
            raise InputError("--scheduler is for tables, not for an HTML page.")
        return _write_page(job, batches, destination)
    writer = destination.writer
    work = partial(make_part, writer)

    def open_workers() -> AbstractContextManager[Workers[Part]]:
        if not scheduler:
            return threads(partial(work, job), 1 if job.runs_alone else job.threads(cores))
        import_extra("distributed", "cluster", "--scheduler")
        from radsift.batch.cluster import dask_workers

        name = f"radsift-{digest((platform.node(), destination.identity))[:16]}"
        return dask_workers(scheduler, name, job, work, notify)

    counts = Counts()
    with (
        destination.open(cache(notify)) as (checkpoint, table),
        open_workers() as workers,
        progress(job.doing) as advance,
    ):
        checkpoint.expect(**job.settings(), version=radsift.__version__)
        pieces = _split(batches, job.most_reports(writer.nested_evidence))
        for part, is_resumed in _parts(pieces, workers, checkpoint):
            table.append(part.rows)
            counts.add(part.counts(is_resumed))
            advance(part.reports)
    return counts


def _parts(
    batches: Iterable[ReportBatch], workers: Workers[Part], checkpoint: Checkpoint
) -> Iterator[tuple[Part, bool]]:
    """Each batch's part, and whether it comes from an earlier run. One is saved once it has been taken."""

    def begin(number: int, batch: ReportBatch) -> tuple[int, str, Part | Callable[[], Part]]:
        reports = batch_digest(batch)
        return number, reports, checkpoint.find(number, reports) or workers.start(batch)

    for number, reports, begun in ahead(starmap(begin, enumerate(batches)), workers.count):
        if isinstance(begun, Part):
            yield begun, True
        else:
            yield (part := begun()), False
            checkpoint.save(number, reports, part)


def _split(batches: Iterable[ReportBatch], most: int | None) -> Iterator[ReportBatch]:
    """There is always one, so that an input with no reports still gives the columns."""
    is_empty = True
    for batch in batches:
        is_empty = False
        yield from batch.parts(most)
    if is_empty:
        yield ReportBatch([], [], [])


def _write_page(job: Job, batches: Iterable[ReportBatch], file: File) -> Counts:
    """A page holds too few reports to need more cores or saved parts."""
    counts = Counts()
    with (
        open_checkpoint(file.path, ignore, file.overwrite) as checkpoint,
        job.open_page(checkpoint.draft, file.notice, file.origin()) as add,
        progress(job.doing) as advance,
    ):
        for batch in _split(batches, job.most_reports(True)):
            counts.add(add(batch))
            advance(len(batch))
    return counts
