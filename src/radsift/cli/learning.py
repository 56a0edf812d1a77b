"""`train` and `inspect`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from radsift.cli.options import Data, Learning, ModelName, Reading, Showing, names, tell
from radsift.core.errors import InputError
from radsift.core.reports import ReportBatch

if TYPE_CHECKING:
    from radsift.classifier.settings import Settings
    from radsift.classifier.training_set import TrainingSet


def train(
    data: Data,
    out: Annotated[Path, Option(metavar="MODEL", help="The folder to save the model in.")],
    learning: Learning,
    reading: Reading,
    method: Annotated[str, Option(metavar="NAME", help="One of those in docs/training.md.")] = "evidence",
) -> None:
    """Train a model on labelled reports, and say how good it is."""
    from rich.console import Console

    from radsift.classifier import training
    from radsift.classifier.description import REVIEW_SHARE
    from radsift.classifier.saving import save_model
    from radsift.evaluation import evaluate_results
    from radsift.render import print_evaluation
    from radsift.store import check_target

    reading.protect(out, *data)
    check_target(out)
    settings = learning.settings(method, learning.options)
    labelled, _ = read_training_set(data, learning, reading, settings)
    trained = training.train(settings, labelled)
    save_model(trained.model, out)
    held_out = trained.held_out
    print("Measured on training reports, each answered by a model that did not see it:\n")
    evaluation = evaluate_results(
        trained.results, held_out.labels(), clusters=held_out.clusters, seed=settings.seed
    )
    print_evaluation(replace(evaluation, likely_label_errors=()), Console())
    card = trained.model.card()
    for note in card.notes:
        print(note)
    print(f"About {card.facts[REVIEW_SHARE]:.0%} of reports like these will need review.")
    tell(f"Saved the model in {out}.")


def inspect(
    model: ModelName,
    showing: Showing,
    term: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Show this word's nearest neighbours.")
    ] = None,
) -> None:
    """Show a model's card: its settings, classes and top terms."""
    from radsift.classifier.loading import load_labeller
    from radsift.classifier.model import Model
    from radsift.render import print_card, write_card_page

    Reading().protect(showing.html, model)
    labeller = load_labeller(model)
    card = labeller.card()
    if term:
        if not isinstance(labeller, Model):
            raise InputError("--term needs a trained model with word vectors.")
        card = replace(card, tables=tuple(map(labeller.method.neighbours, term)))
    showing.show(card, print_card, lambda path: write_card_page(card, path))


def read_training_set(
    data: Sequence[Path], learning: Learning, reading: Reading, settings: "Settings", also: Sequence[str] = ()
) -> tuple["TrainingSet", ReportBatch]:
    from radsift.classifier.training_set import prepare

    if not (columns := names(learning.label)):
        raise InputError("--label needs the name of a column.")
    batch = ReportBatch.join(reading.batches(data, [*columns, learning.group, *also]))
    labels = {name: batch.columns[name] for name in columns}
    groups = batch.columns[learning.group] if learning.group else None
    return prepare(settings, batch.usable_texts, labels, groups, learning.positive), batch
