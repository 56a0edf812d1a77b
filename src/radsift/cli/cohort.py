"""`cohort`: how many reports or patients have each label, and which."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from radsift.cli.guard import written
from radsift.cli.options import (
    Conditions,
    Cores,
    DateOrder,
    Inputs,
    ModelName,
    Reading,
    Seed,
    Showing,
    Uncertain,
    names,
    tell,
)
from radsift.cli.origin import answers_origin, column_origin
from radsift.core.errors import InputError
from radsift.core.files import is_standard_output

if TYPE_CHECKING:
    import polars as pl


def cohort(
    model: ModelName,
    inputs: Inputs,
    showing: Showing,
    conditions: Conditions,
    reading: Reading,
    finding: Annotated[
        list[str] | None,
        Option(metavar="NAME[,NAME...]", help="Count only these of the model's findings or targets."),
    ] = None,
    group: Annotated[str | None, Option(metavar="COL", help="The patient column, to count patients.")] = None,
    date: Annotated[
        str | None, Option(metavar="COL", help="The reports' dates, for first dates and a trend.")
    ] = None,
    date_order: DateOrder = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a table with a row for each patient or report, or an .html page."),
    ] = None,
    draw: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Count nothing, but write a random sample of N to --out, to label."),
    ] = None,
    uncertain: Uncertain = "positive",
    seed: Seed = 0,
    cores: Cores = None,
) -> None:
    """Count the reports or patients that have each finding or label.

    To correct the count for the model's mistakes, write a random sample with --draw, label it yourself, and
    give it back with --labels.

    Examples:
      radsift cohort chest-ct reports.csv --group patient --html cohort.html
      radsift cohort chest-ct reports.csv --finding lung_nodule --over-mm 6
    """
    from radsift.cohort.census import RANDOM_SAMPLE, take_census
    from radsift.cohort.counting import count_cohort, list_cohort
    from radsift.cohort.question import Question
    from radsift.cohort.sampling import draw_sample
    from radsift.cohort.showing import print_cohort, write_cohort_page
    from radsift.loading import load_labeller
    from radsift.rules.criterion import Criterion

    if out and out.suffix.lower() == ".html" and not (showing.html or draw):
        showing, out = replace(showing, html=out), None
    if draw and (not out or reading.labels):
        raise InputError("--draw needs --out, the table to label, and takes no --labels.")
    if out and (out == showing.html or (is_standard_output(out) and showing.as_json)):
        raise InputError("--out would go to the same place as --html or --json. Give it a file of its own.")
    for path in (out, showing.html):
        reading.protect(path, *inputs, model, overwrite=showing.overwrite)
    if finding and not names(*finding):
        raise InputError("The finding is blank. Name one, or leave it out to count every finding.")
    labeller = load_labeller(model)
    question = Question(labeller, names(*finding or ()), Criterion.of(**vars(conditions)), uncertain)
    sample_columns = (*question.label_columns, RANDOM_SAMPLE) if reading.labels else ()
    batches = reading.batches(inputs, [group, date], sample_columns, must_agree=False, from_label_files=True)
    if draw and out:
        _write(draw_sample(batches, question.task, draw, group, seed), out, showing.overwrite)
        return
    census = take_census(question, batches, group, date, date_order, cores)
    if reading.labels and not census.is_sampled.any():
        raise InputError(
            f"--labels has no randomly drawn label for any of: {', '.join(question.task.names)}."
        )
    origin = answers_origin(model, labeller, inputs, reading.labels) | column_origin({}, {}, group)
    counted = replace(count_cohort(census), origin=origin)
    if out:
        _write(list_cohort(census), out, showing.overwrite)
    if out and is_standard_output(out) and not showing.html:
        return
    showing.show(counted, print_cohort, lambda path: write_cohort_page(counted, path))


def _write(table: "pl.DataFrame", out: Path, overwrite: bool) -> None:
    from radsift.core.outputs import writing
    from radsift.formats import open_table

    with writing(out, overwrite) as draft, open_table(draft) as writer:
        writer.write(table)
    tell(f"{written(out)} Rows: {len(table):,}.")
