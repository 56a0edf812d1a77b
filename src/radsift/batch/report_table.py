"""Writing just the reports. It loads nothing that a model needs, and so starts at once."""

from collections.abc import Iterable
from pathlib import Path

from radsift.batch.checkpoint import open_checkpoint
from radsift.batch.parts import Counts
from radsift.batch.workers import threads
from radsift.core.progress import progress
from radsift.core.reports import ReportBatch
from radsift.formats import open_table, reports_frame
from radsift.formats.options import ignore
from radsift.formats.parallel import ahead
from radsift.formats.writers import table_writer


def copy_reports(batches: Iterable[ReportBatch], path: Path, overwrite: bool = False) -> Counts:
    """Reading is all the work here, so nothing is saved to resume from."""
    table_writer(path)
    counts = Counts()
    with (
        open_checkpoint(path, ignore, overwrite) as checkpoint,
        open_table(checkpoint.draft) as table,
        threads(lambda batch: table.write(reports_frame(batch)), 1) as writer,
        progress("Reading reports") as advance,
    ):
        for batch, written in ahead(((batch, writer.start(batch)) for batch in batches), writer.count):
            written()
            counts.reports += len(batch)
            counts.problems += len(batch) - batch.problems.count(None)
            advance(len(batch))
    return counts
