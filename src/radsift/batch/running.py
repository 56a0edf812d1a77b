"""Read batches, answer several at once, and write them in input order."""

import platform
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import astuple, dataclass
from functools import cache, partial
from itertools import starmap
from pathlib import Path

import numpy as np

import radsift
from radsift.batch.checkpoint import Checkpoint, batch_digest, digest, open_checkpoint
from radsift.batch.frames import Columns, slice_batch, uses_all_cores
from radsift.batch.given_labels import answer_batch
from radsift.batch.job import count_labels, label_part
from radsift.batch.model_pickle import fingerprint_model
from radsift.batch.parts import Counts, Part
from radsift.batch.workers import Workers, threads
from radsift.core.errors import InputError
from radsift.core.extras import import_extra
from radsift.core.labeller import Labeller
from radsift.core.progress import progress
from radsift.core.reports import ReportBatch
from radsift.formats import open_table
from radsift.formats.options import Notify, ignore
from radsift.formats.parallel import ahead
from radsift.formats.writers import table_writer

# A slow model would take many minutes over a whole batch: too much to lose, and too little to share out.
_SLOW_ROWS = 256
# A batch takes memory for each report and target, and `find` may have thousands of targets.
_MOST_ANSWERS = 250_000
# With more, most of the work is on columns and holds the GIL, so more threads add little but memory.
_MANY_TARGETS = 200


@dataclass(frozen=True)
class Output:
    """Where answers go, and what goes with them.

    `notice` is a banner on an HTML page, and `origin` names the page's model and data.
    `with_labels`, a batch's column that is named after a target holds labels, which overrule the model.
    """

    path: Path
    evidence: bool = True
    probabilities: bool = False
    layout: str | None = None
    notice: str | None = None
    with_labels: bool = False
    overwrite: bool = False
    origin: Callable[[], Mapping[str, str]] = dict


def label_reports(
    model: Labeller,
    batches: Iterable[ReportBatch],
    output: Output,
    *,
    cores: int | None = None,
    scheduler: str | None = None,
    notify: Notify = ignore,
) -> Counts:
    """Label on `cores` threads (by default all), or on the Dask cluster at the address `scheduler`.

    After an interruption, the same call labels only what is left.
    """
    if output.path.suffix.lower() in (".html", ".htm"):
        if output.layout or scheduler:
            raise InputError("--layout and --scheduler are for tables, not for an HTML page.")
        return _write_page(model, batches, output)
    writer = table_writer(output.path, [".html"])
    columns = Columns(
        output.evidence, output.probabilities, output.layout, writer.nested_evidence, output.with_labels
    )
    work, rows = (
        partial(label_part, columns, writer),
        _most_rows(model, columns.evidence and columns.nested_evidence),
    )
    if uses_all_cores(model):
        cores, rows = 1, min(rows, _SLOW_ROWS)
    elif len(model.task.targets) > _MANY_TARGETS:
        cores = cores or 1

    def open_workers() -> AbstractContextManager[Workers[Part]]:
        if not scheduler:
            return threads(partial(work, model), cores)
        import_extra("distributed", "cluster", "--scheduler")
        from radsift.batch.cluster import dask_workers

        job = f"radsift-{digest((platform.node(), str(output.path.resolve())))[:16]}"
        return dask_workers(scheduler, job, model, work, notify)

    counts = Counts(labels=np.zeros(model.task.bounds[-1], np.int64))
    with (
        open_checkpoint(output.path, cache(notify), output.overwrite) as checkpoint,
        open_workers() as workers,
        open_table(checkpoint.draft) as table,
        progress("Labelling reports") as advance,
    ):
        checkpoint.expect(
            model=fingerprint_model(model), options=digest(astuple(columns)), version=radsift.__version__
        )
        for part, is_resumed in _parts(_split(batches, rows), workers, checkpoint):
            table.append(part.rows)
            counts.add(part, is_resumed)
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


def _most_rows(model: Labeller, with_spans: bool) -> int:
    """An answer with its spans takes twice the memory of one with a quote."""
    return max(_MOST_ANSWERS // (len(model.task.targets) * (1 + with_spans)), 1)


def _split(batches: Iterable[ReportBatch], rows: int) -> Iterator[ReportBatch]:
    for batch in batches:
        for start in range(0, len(batch) or 1, rows):
            yield slice_batch(batch, slice(start, start + rows))


def _write_page(model: Labeller, batches: Iterable[ReportBatch], output: Output) -> Counts:
    """A page holds too few reports to need more cores or saved parts."""
    from radsift.render import open_predictions_page

    labels = np.zeros(model.task.bounds[-1], np.int64)
    with (
        open_checkpoint(output.path, ignore, output.overwrite) as checkpoint,
        open_predictions_page(checkpoint.draft, "Labelled reports", output.notice, output.origin()) as page,
        progress("Labelling reports") as advance,
    ):
        for batch in _split(batches, _most_rows(model, output.evidence)):
            answered = answer_batch(model, batch, evidence=output.evidence, with_labels=output.with_labels)
            page.write(*answered)
            labels += count_labels(answered[1])
            advance(len(batch))
    return Counts(page.reports, page.flagged, page.unjudged, labels=labels)
