"""`evaluate`: one model against labelled reports."""

from dataclasses import replace
from typing import Annotated

from typer import Option

from radsift.cli.options import (
    Data,
    Group,
    ModelName,
    Positive,
    Reading,
    SecondReader,
    Seed,
    Showing,
    Uncertain,
    by_target,
    names,
)
from radsift.cli.origin import answers_origin, column_origin
from radsift.core.errors import InputError
from radsift.core.reports import ReportBatch


def evaluate(
    model: ModelName,
    data: Data,
    showing: Showing,
    reading: Reading,
    label: Annotated[
        str | None,
        Option(
            metavar="COL[,COL...]",
            help="The columns of the true labels, as COL or TARGET=COL. By default, those named like the "
            "model's targets (the things that it answers)"
            ". If they are in a separate file, also name that file with --labels.",
        ),
    ] = None,
    second_reader: SecondReader = None,
    group: Group = None,
    positive: Positive = None,
    uncertain: Uncertain = "positive",
    seed: Seed = 0,
) -> None:
    """Measure how often a model agrees with your labels.

    Each measure has a confidence interval. --label names the column of true labels. --labels is needed only
    if that column is in a separate file.

    Example:
      radsift evaluate model labelled.csv --label diagnosis --html scores.html
    """
    from radsift.evaluation.combinations import combines_findings
    from radsift.evaluation.testing import evaluate_model
    from radsift.loading import load_labeller
    from radsift.render import print_evaluation, write_evaluation_page

    reading.protect(showing.html, model, *data, overwrite=showing.overwrite)
    labeller = load_labeller(model)
    targets = labeller.task.names
    if combines_findings(labeller) and len(names(label)) > 1:
        targets = list(names(label))
    # With several targets, those that the data has no column for are left out.
    columns = by_target(names(label), targets, "--label") if label or len(targets) == 1 else {}
    optional = [] if columns else targets
    wanted = [*columns.values(), *(name.rpartition("=")[2] for name in names(second_reader)), group]
    batch = ReportBatch.join(reading.batches(data, wanted, optional))
    columns = columns or {name: name for name in targets if name in batch.columns}
    if not columns:
        raise InputError(f"The data has no column for any of the targets: {', '.join(targets)}. See --label.")
    readers = by_target(names(second_reader), list(columns), "--second-reader") if second_reader else {}
    evaluation, results = evaluate_model(
        labeller,
        batch,
        {target: batch.columns[column] for target, column in columns.items()},
        groups=batch.columns[group] if group else None,
        second_reader={target: batch.columns[column] for target, column in readers.items()},
        positive=positive,
        uncertain=uncertain,
        seed=seed,
    )
    origin = answers_origin(model, labeller, data, reading.labels) | column_origin(columns, readers, group)
    evaluation = replace(evaluation, origin=origin)
    showing.show(evaluation, print_evaluation, lambda path: write_evaluation_page(evaluation, results, path))
