"""`predict`, `find` and `read`: from reports to a file with a row for each."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from radsift.cli.options import Inputs, Keep, Languages, ModelName, Reading, names, tell
from radsift.core.reports import ReportBatch
from radsift.core.task import Task

if TYPE_CHECKING:
    from radsift.batch.parts import Counts

_LIST_COMMA = re.compile(r"[,、，](?=[^\W\d])")

Answers = Annotated[Path, Option(metavar="FILE", help="A .csv, .tsv, .parquet, .jsonl, .xlsx or .html file.")]
WithEvidence = Annotated[bool, Option(help="Quote the sentence behind each answer.")]
Cores = Annotated[int | None, Option(min=1, metavar="N", help="How many cores to label on. All by default.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Label on this Dask cluster.")]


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
) -> None:
    """Label reports, each answer with its confidence and evidence. With --labels, yours overrule them."""
    from radsift.batch.running import Output, label_reports
    from radsift.classifier.loading import load_labeller

    _protect(reading, inputs, out, model)
    labeller, with_labels = load_labeller(model), bool(reading.labels)
    batches = _batches(reading, inputs, keep, labeller.task, with_labels)
    output = Output(out, evidence, probabilities, layout, with_labels=with_labels)
    report(label_reports(labeller, batches, output, cores=cores, scheduler=scheduler, notify=tell), out)


def find(
    inputs: Inputs,
    term: Annotated[
        list[str], Option(metavar="TEXT", help="A word or phrase. For more, give it again, or write a,b.")
    ],
    out: Answers,
    reading: Reading,
    keep: Keep = None,
    evidence: WithEvidence = True,
    languages: Languages = None,
    cores: Cores = None,
    scheduler: Scheduler = None,
) -> None:
    """Say of each report whether a term is present, absent, uncertain, historical or hypothetical."""
    from radsift.batch.running import Output, label_reports
    from radsift.rules.term_pack import TermPack

    _protect(reading, inputs, out, *languages or ())
    terms = [part for each in term for part in _LIST_COMMA.split(each)]
    if any(", " in each for each in terms):
        tell("A comma and a space are read as part of one phrase. For several terms, write --term a,b.")
    search, output = TermPack.from_terms(terms, languages or ()), Output(out, evidence)
    batches = _batches(reading, inputs, keep, search.task)
    report(label_reports(search, batches, output, cores=cores, scheduler=scheduler, notify=tell), out)


def read(
    inputs: Inputs,
    out: Annotated[Path, Option(metavar="FILE", help="A .csv, .tsv, .parquet, .jsonl or .xlsx file.")],
    reading: Reading,
    keep: Keep = None,
) -> None:
    """Write just the reports, as id and text."""
    from radsift.batch.copying import copy_reports

    _protect(reading, inputs, out)
    counts = copy_reports(reading.batches(inputs, names(*keep or ()), must_agree=False), out)
    tell(f"Wrote {out}. Reports: {counts.reports:,}. With a problem: {counts.problems:,}.")


def _protect(reading: Reading, inputs: list[Path], out: Path, *also_read: Path | str) -> None:
    from radsift.formats.sources import refuse_output_among_inputs

    reading.protect(out, *inputs, *also_read)
    refuse_output_among_inputs(out, inputs)


def _batches(
    reading: Reading, inputs: list[Path], keep: Keep, task: Task, with_labels: bool = False
) -> Iterator[ReportBatch]:
    from radsift.batch.given import arrange_columns, label_columns

    kept = names(*keep or ())
    for batch in reading.batches(inputs, kept, label_columns(task) if with_labels else (), must_agree=False):
        yield arrange_columns(batch, task, kept, with_labels)


def report(counts: "Counts", out: Path) -> None:
    if counts.resumed:
        tell(f"Reports that the interrupted run had already labelled: {counts.resumed:,}.")
    tell(
        f"Wrote {out}. Reports: {counts.reports:,}. Needing review: {counts.needing_review:,}. "
        f"With a problem and no label: {counts.problems:,}."
    )
