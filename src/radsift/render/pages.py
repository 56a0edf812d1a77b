"""The evaluation, comparison and model card pages."""

from pathlib import Path
from typing import Any

from radsift.core.card import ModelCard
from radsift.core.files import replacing
from radsift.core.results import Results
from radsift.evaluation.summaries import Comparison, Evaluation
from radsift.render.highlights import highlight
from radsift.render.plots import TargetPlots
from radsift.render.templating import write_page


def write_evaluation_page(evaluation: Evaluation, results: Results, path: Path) -> None:
    """`results` are those that were evaluated. The page quotes the reports of the likely label errors."""
    errors = [
        (error, highlight(results.texts[error.row], [results[error.row][error.target]], {0}, {0}))
        for error in evaluation.likely_label_errors
    ]
    _write(path, "evaluation.html", "Evaluation", evaluation=evaluation, errors=errors, draw=TargetPlots())


def write_comparison_page(comparison: Comparison, path: Path) -> None:
    _write(path, "comparison.html", "Comparison of methods", comparison=comparison)


def write_card_page(card: ModelCard, path: Path) -> None:
    _write(path, "card.html", card.title, card=card)


def _write(path: Path, template: str, title: str, **values: Any) -> None:
    with replacing(path) as draft:
        write_page(draft, template, title=title, **values)
