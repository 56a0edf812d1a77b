"""`evaluate` and `compare`."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from typer import Option

from radsift.cli.learning import read_training_set
from radsift.cli.options import Data, Group, Learning, ModelName, Positive, Reading, Seed, Showing, names
from radsift.core.errors import InputError
from radsift.core.reports import ReportBatch

_COMPARED = "evidence,tfidf,bow"

SecondReader = Annotated[
    str | None,
    Option(metavar="COL[,COL...]", help="Another reader's labels, a column for each target scored."),
]


def evaluate(
    model: ModelName,
    data: Data,
    showing: Showing,
    reading: Reading,
    label: Annotated[
        str | None,
        Option(
            metavar="COL[,COL...]",
            help="The true labels, as COL or TARGET=COL. By default, the targets' names.",
        ),
    ] = None,
    second_reader: SecondReader = None,
    group: Group = None,
    positive: Positive = None,
    uncertain: Annotated[
        str,
        Option(metavar="positive|negative", help="How a term pack's 'uncertain' counts against 0/1 labels."),
    ] = "positive",
    seed: Seed = 0,
) -> None:
    """Score a model against labelled reports, with intervals."""
    from radsift.classifier.loading import load_labeller
    from radsift.evaluation.combinations import combines_findings
    from radsift.evaluation.testing import evaluate_model
    from radsift.render import print_evaluation, write_evaluation_page

    reading.protect(showing.html, model, *data)
    labeller = load_labeller(model)
    targets = labeller.task.names
    if combines_findings(labeller) and len(names(label)) > 1:
        targets = list(names(label))
    # With several targets, those that the data has no column for are left out.
    columns = _by_target(names(label), targets, "--label") if label or len(targets) == 1 else {}
    optional = [] if columns else targets
    wanted = [*columns.values(), *(name.rpartition("=")[2] for name in names(second_reader)), group]
    batch = ReportBatch.join(reading.batches(data, wanted, optional))
    columns = columns or {name: name for name in targets if name in batch.columns}
    if not columns:
        raise InputError(f"The data has no column for any of the targets: {', '.join(targets)}. See --label.")
    readers = _by_target(names(second_reader), list(columns), "--second-reader") if second_reader else {}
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
    showing.show(evaluation, print_evaluation, lambda path: write_evaluation_page(evaluation, results, path))


def compare(
    data: Data,
    learning: Learning,
    showing: Showing,
    reading: Reading,
    method: Annotated[
        list[str] | None, Option(metavar="A,B,...", help=f"The methods to compare. By default {_COMPARED}.")
    ] = None,
    folds: Annotated[int, Option(min=2, help="The number of folds.")] = 5,
    second_reader: SecondReader = None,
) -> None:
    """Cross-validate methods on the same folds, side by side."""
    from radsift.evaluation import compare_results
    from radsift.methods import share_options
    from radsift.render import print_comparison, write_comparison_page
    from radsift.selection.cross_validation import cross_validate

    reading.protect(showing.html, *data)
    own = [
        learning.settings(*each)
        for each in share_options(names(*method or [_COMPARED]), learning.options).items()
    ]
    # One method's option can change the task or the sections. A fair comparison gives those to all.
    lead = max(own, key=lambda each: (getattr(each.options, "combine", False), bool(each.options.sections)))
    contenders = [replace(each, sections=lead.sections) for each in own]
    readers = (
        _by_target(names(second_reader), names(learning.label), "--second-reader") if second_reader else {}
    )
    labelled, batch = read_training_set(data, learning, reading, lead, list(readers.values()))
    results, seconds = {}, {}
    for settings in contenders:
        start = time.perf_counter()
        results[settings.method] = cross_validate(settings, labelled, folds)
        seconds[settings.method] = time.perf_counter() - start
    comparison = compare_results(
        results,
        labelled.labels(),
        ids=[batch.ids[row] for row in labelled.rows],
        clusters=labelled.clusters,
        second_reader={
            key: [batch.columns[name][row] for row in labelled.rows] for key, name in readers.items()
        },
        seconds=seconds,
        notes=labelled.notes,
        seed=learning.seed,
    )
    showing.show(comparison, print_comparison, lambda path: write_comparison_page(comparison, path))


def _by_target(given: Sequence[str], targets: Sequence[str], option: str) -> dict[str, str]:
    """Each target's column, from `TARGET=COL` pairs, targets' own names, or a column per target in order."""
    spellings = {target.casefold(): target for target in targets}
    pairs = [(name.partition("=")[0].casefold(), name.rpartition("=")[2]) for name in given or targets]
    if all(target in spellings for target, _ in pairs):
        return {spellings[target]: column for target, column in pairs}
    if len(given) == len(targets) and not any(
        target in spellings or "=" in name for (target, _), name in zip(pairs, given, strict=True)
    ):
        return dict(zip(targets, given, strict=True))
    raise InputError(
        f"{option} takes TARGET=COL, or one column for each target in order: {', '.join(targets)}."
    )
