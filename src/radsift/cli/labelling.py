"""What the commands that label an archive share."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Option

from radsift.cli.options import Keep, Reading, names, tell
from radsift.cli.places import AnyPlace, place
from radsift.core.databases import Place
from radsift.core.reports import ReportBatch

if TYPE_CHECKING:
    from radsift.batch.parts import Counts
    from radsift.core.task import Task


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
WithEvidence = Annotated[bool, Option(help="Quote the sentence behind each answer. On by default.")]
Cores = Annotated[
    int | None, Option(min=1, metavar="N", help="How many processor cores to use. All by default.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Share the work out on this Dask cluster.")]


def read_for_task(
    reading: Reading, inputs: list[Place], keep: Keep, task: "Task", with_labels: bool = False
) -> Iterator[ReportBatch]:
    from radsift.batch.given_labels import arrange_columns, label_columns

    kept = names(*keep or ())
    for batch in reading.batches(inputs, kept, label_columns(task) if with_labels else (), must_agree=False):
        yield arrange_columns(batch, task, kept, with_labels)


def tell_counts(counts: "Counts", written: str) -> None:
    if counts.resumed:
        tell(f"Reports that the interrupted run had already labelled: {counts.resumed:,}.")
    tell(
        f"{written} Reports: {counts.reports:,}. Needing review: {counts.needing_review:,}. "
        f"With a problem and no label: {counts.problems:,}."
    )
