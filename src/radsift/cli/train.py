"""`train`: from labelled reports to a model folder."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Annotated

from typer import Option

from radsift.cli.guard import Overwrite
from radsift.cli.options import Data, Learning, Reading, tell
from radsift.cli.origin import file_names
from radsift.cli.places import AnyPlace, files_of, place
from radsift.core.databases import Place
from radsift.core.errors import InputError
from radsift.core.outputs import refuse_replacing_inputs
from radsift.core.reports import MOST_UNLABELLED


def train(
    data: Data,
    out: Annotated[Path, Option(metavar="MODEL", help="The folder to save the model in.")],
    learning: Learning,
    reading: Reading,
    method: Annotated[
        str, Option(metavar="NAME", help="One of those below, or auto to have one chosen.")
    ] = "evidence",
    unlabelled: Annotated[
        list[AnyPlace] | None,
        Option(
            metavar="FILE",
            parser=place,
            help="Reports with no labels. A slow method labels them, and a fast model learns from that.",
        ),
    ] = None,
    unlabelled_query: Annotated[
        str | None,
        Option(metavar="SQL", help="The SELECT that gives them, if --unlabelled is a database's URL."),
    ] = None,
    sample: Annotated[
        int, Option(min=1, metavar="N", help="The most unlabelled reports to use.")
    ] = MOST_UNLABELLED,
    overwrite: Overwrite = False,
) -> None:
    """Train a model on your labels, and say how good it is.

    --label names the column to learn. --labels is needed only if that column is in a separate file.

    Examples:
      radsift train labelled.csv --label diagnosis --out model
      radsift train reports/ --labels mine.csv --label diagnosis --out model
    """
    from rich.console import Console

    from radsift import selection
    from radsift.classifier.description import REVIEW_SHARE
    from radsift.classifier.saving import save_model
    from radsift.core.card import ModelCard
    from radsift.evaluation import evaluate_results
    from radsift.render import print_card, print_evaluation
    from radsift.store import check_target

    if (unlabelled_query is None) != all(isinstance(each, Path) for each in unlabelled or ()):
        raise InputError("--unlabelled-query and a database's URL as --unlabelled need each other.")
    inputs = (*data, *(unlabelled or ()), *(reading.labels or ()), *learning.files)
    refuse_replacing_inputs(out, map(Path, files_of(inputs)))
    check_target(out, overwrite)
    settings = learning.settings(method, learning.options)
    labelled, _ = learning.read(data, reading, settings)
    extra = None
    if unlabelled:
        reports = _read_unlabelled(unlabelled, replace(reading, query=unlabelled_query), learning.group)
        extra = selection.prepare_unlabelled(settings, labelled, reports, sample)
    trained = selection.train(settings, labelled, extra)
    sources = ModelCard("", {"training data": file_names([*data, *(reading.labels or ())])})
    replaces = save_model(
        replace(trained.model, description=trained.model.description.joined(sources)), out, overwrite
    )
    held_out = trained.held_out
    print("Measured on training reports, each answered by a model that did not see it:\n")
    evaluation = evaluate_results(
        trained.results, held_out.labels(), clusters=held_out.clusters, seed=settings.seed
    )
    print_evaluation(replace(evaluation, likely_label_errors=()), Console())
    card = trained.model.card()
    if trained.account.tables:
        print_card(ModelCard("", tables=trained.account.tables), Console())
    for note in card.notes:
        print(note)
    share = float(card.facts[REVIEW_SHARE])
    print(f"About {share:.0%} of the answers for reports like these will need review.")
    if abs(share - trained.results.flags.mean()) > 0.05:
        print("The table differs: its thresholds were set on fewer labels, to be tested on the rest.")
    if trained.model.method.uses_all_cores:
        print("This model is slow on an archive. Add --unlabelled FILE to distil it into a fast one.")
    tell(f"Saved the model in {out}{', in place of the one that was there' * replaces}.")


def _read_unlabelled(
    inputs: Sequence[Place], reading: Reading, group: str | None
) -> Iterator[tuple[str, str | None]]:
    """Each text with its patient, where the files have that column."""
    for batch in replace(reading, labels=None).batches(inputs, optional=[group] if group else []):
        yield from zip(batch.usable_texts, batch.columns.get(group or "") or repeat(None), strict=False)
