"""`predict`: a model's answers for each report."""

from functools import partial
from typing import Annotated

from typer import Option

from radsift.cli.labelling import WithEvidence, read_for_task
from radsift.cli.options import Inputs, Languages, ModelName, Reading
from radsift.cli.origin import answers_origin
from radsift.cli.writing import Writing


def predict(
    model: ModelName,
    inputs: Inputs,
    writing: Writing,
    reading: Reading,
    evidence: WithEvidence = True,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add a column with each possible answer's probability.")
    ] = False,
    layout: Annotated[
        str | None, Option(metavar="NAME", help="Write another tool's columns: chexpert or radnlp.")
    ] = None,
    languages: Languages = None,
) -> None:
    """Label each report with a built-in model, or with your own.

    Each answer has its confidence, the sentence behind it, and whether a person should review it.
    Labels of your own, given with --labels, overrule the model's.

    Examples:
      radsift predict chest-xray reports.csv --out answers.xlsx
      radsift predict lung-tnm9 reports.csv --out stages.html
    """
    from radsift.batch.frames import Columns
    from radsift.batch.labelling import Labelling
    from radsift.loading import load_labeller

    writing.protect(reading, *inputs, model, *languages or ())
    labeller, with_labels = load_labeller(model, languages or ()), bool(reading.labels)
    batches = read_for_task(reading, inputs, writing.keep, labeller.task, with_labels)
    origin = partial(answers_origin, model, labeller, inputs, reading.labels)
    job = Labelling(labeller, Columns(evidence, probabilities, layout, with_labels=with_labels))
    writing.tell_labelled(writing.run(job, batches, origin))
