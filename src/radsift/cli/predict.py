"""`predict`: a model's answers for each report."""

from functools import partial
from typing import Annotated

from typer import Option

from radsift.cli.guard import Overwrite
from radsift.cli.labelling import Answers, Cores, Scheduler, WithEvidence, read_for_task, tell_counts
from radsift.cli.options import Inputs, Keep, ModelName, Reading, tell
from radsift.cli.origin import answers_origin


def predict(
    model: ModelName,
    inputs: Inputs,
    out: Answers,
    reading: Reading,
    keep: Keep = None,
    evidence: WithEvidence = True,
    probabilities: Annotated[bool, Option("--probabilities", help="Add a column for each class.")] = False,
    layout: Annotated[
        str | None, Option(metavar="NAME", help="Write another tool's columns: chexpert or radnlp.")
    ] = None,
    cores: Cores = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Label reports, each answer with its confidence and evidence. With --labels, yours overrule them."""
    from radsift.batch.running import Output, label_reports
    from radsift.loading import load_labeller

    reading.protect(out, *inputs, model, overwrite=overwrite)
    labeller, with_labels = load_labeller(model), bool(reading.labels)
    batches = read_for_task(reading, inputs, keep, labeller.task, with_labels)
    origin = partial(answers_origin, model, labeller, inputs, reading.labels)
    output = Output(
        out, evidence, probabilities, layout, with_labels=with_labels, overwrite=overwrite, origin=origin
    )
    tell_counts(label_reports(labeller, batches, output, cores=cores, scheduler=scheduler, notify=tell), out)
