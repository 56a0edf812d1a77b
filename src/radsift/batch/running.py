"""Read a batch, answer it, write it, in input order."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from radsift.core.errors import InputError
from radsift.core.labeller import Labeller, label_batch
from radsift.core.progress import progress
from radsift.core.reports import ReportBatch
from radsift.core.results import Results
from radsift.formats import open_table, reports_frame, results_frame
from radsift.formats.layouts import layout_frame


@dataclass(frozen=True)
class Output:
    """Where answers go, and what goes with them. `notice` is a banner on an HTML page."""

    path: Path
    evidence: bool = True
    probabilities: bool = False
    layout: str | None = None
    notice: str | None = None


@dataclass
class Counts:
    reports: int = 0
    needing_review: int = 0
    problems: int = 0


def label_reports(model: Labeller, batches: Iterable[ReportBatch], output: Output) -> Counts:
    counts = Counts()
    with _open_output(output) as write, progress("Labelling reports") as advance:
        for batch in batches:
            results = label_batch(model, batch, evidence=output.evidence)
            write(batch, results)
            counts.reports += len(batch)
            counts.needing_review += int(results.needs_review.sum())
            counts.problems += len(batch) - results.problems.count(None)
            advance(len(batch))
    return counts


def copy_reports(batches: Iterable[ReportBatch], path: Path) -> Counts:
    counts = Counts()
    with open_table(path) as table, progress("Reading reports") as advance:
        for batch in batches:
            table.write(reports_frame(batch))
            counts.reports += len(batch)
            counts.problems += len(batch) - batch.problems.count(None)
            advance(len(batch))
    return counts


@contextmanager
def _open_output(output: Output) -> Iterator[Callable[[ReportBatch, Results], None]]:
    if output.path.suffix.lower() in (".html", ".htm"):
        if output.layout:
            raise InputError("--layout is for tables, not for an HTML page.")
        from radsift.render import open_predictions_page

        with open_predictions_page(output.path, "Labelled reports", output.notice) as page:
            yield page.write
        return
    with open_table(output.path) as table:
        if layout := output.layout:
            yield lambda batch, results: table.write(layout_frame(layout, batch, results))
            return
        shape = {"evidence": output.evidence, "probabilities": output.probabilities}
        yield lambda batch, results: table.write(
            results_frame(batch, results, nested_evidence=table.nested_evidence, **shape)
        )
