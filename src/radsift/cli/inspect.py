"""`inspect`: a model's card."""

from dataclasses import replace
from typing import Annotated

from typer import Option

from radsift.cli.guard import protect
from radsift.cli.options import ModelName, Showing
from radsift.cli.origin import model_origin
from radsift.core.errors import InputError


def inspect(
    model: ModelName,
    showing: Showing,
    term: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Show the words most like this one, if the model has word vectors."),
    ] = None,
) -> None:
    """Show what a model answers, and the words that it goes by.

    Example:
      radsift inspect chest-xray
    """
    from radsift.classifier.model import Model
    from radsift.loading import load_labeller
    from radsift.render import print_card, write_card_page

    protect(showing.html, showing.overwrite, model)
    labeller = load_labeller(model)
    card = labeller.card()
    card = replace(card, facts={**model_origin(model, labeller), **card.facts})
    if term:
        if not isinstance(labeller, Model):
            raise InputError("--term needs a trained model with word vectors.")
        card = replace(card, tables=tuple(map(labeller.method.neighbours, term)))
    showing.show(card, print_card, lambda path: write_card_page(card, path))
