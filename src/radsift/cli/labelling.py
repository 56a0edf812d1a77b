"""What the commands that label an archive share."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Option

from radsift.cli.options import Keep, Reading, names
from radsift.core.databases import Place
from radsift.core.reports import ReportBatch

if TYPE_CHECKING:
    from radsift.core.task import Task


WithEvidence = Annotated[bool, Option(help="Quote the sentence behind each answer. On by default.")]


def read_for_task(
    reading: Reading, inputs: list[Place], keep: Keep, task: "Task", with_labels: bool = False
) -> Iterator[ReportBatch]:
    from radsift.batch.given_labels import arrange_columns, label_columns

    kept = names(*keep or ())
    for batch in reading.batches(inputs, kept, label_columns(task) if with_labels else (), must_agree=False):
        yield arrange_columns(batch, task, kept, with_labels)
