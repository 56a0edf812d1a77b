"""What the commands that label an archive share."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from radsift.cli.guard import written
from radsift.cli.options import Keep, Reading, names, tell
from radsift.core.reports import ReportBatch
from radsift.core.task import Task

if TYPE_CHECKING:
    from radsift.batch.parts import Counts


Answers = Annotated[
    Path,
    Option(
        metavar="FILE",
        help="A .csv, .tsv, .parquet, .jsonl, .xlsx or .html file, or - for CSV on standard output.",
    ),
]
WithEvidence = Annotated[bool, Option(help="Quote the sentence behind each answer.")]
Cores = Annotated[int | None, Option(min=1, metavar="N", help="How many cores to label on. All by default.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Label on this Dask cluster.")]


def read_for_task(
    reading: Reading, inputs: list[Path], keep: Keep, task: Task, with_labels: bool = False
) -> Iterator[ReportBatch]:
    from radsift.batch.given_labels import arrange_columns, label_columns

    kept = names(*keep or ())
    for batch in reading.batches(inputs, kept, label_columns(task) if with_labels else (), must_agree=False):
        yield arrange_columns(batch, task, kept, with_labels)


def tell_counts(counts: "Counts", out: Path) -> None:
    if counts.resumed:
        tell(f"Reports that the interrupted run had already labelled: {counts.resumed:,}.")
    tell(
        f"{written(out)} Reports: {counts.reports:,}. Needing review: {counts.needing_review:,}. "
        f"With a problem and no label: {counts.problems:,}."
    )
