"""The evaluation, comparison and model card pages."""

from pathlib import Path

import numpy as np

from radsift.core.card import ModelCard
from radsift.core.results import Results
from radsift.evaluation.summaries import Comparison, Evaluation
from radsift.render.highlights import highlight, quotes_of
from radsift.render.plots import TargetPlots
from radsift.render.templating import replace_page


def write_evaluation_page(evaluation: Evaluation, results: Results, path: Path) -> None:
    """`results` are the model's own. The page quotes the reports of the disagreements that are listed."""
    errors = []
    for error in evaluation.likely_label_errors:
        result = results[error.row]
        answer = result[error.target]
        [quotes], place = (
            quotes_of(results.take(np.array([error.row]))),
            results.task.names.index(error.target),
        )
        own = [(start, end, 0, kind) for start, end, at, kind in quotes if at == place]
        errors.append((error, answer, result.problem, highlight(results.texts[error.row], own, [0], [0])))
    values = {"evaluation": evaluation, "errors": errors, "draw": TargetPlots()}
    replace_page(path, "evaluation.html", "Evaluation", evaluation.origin, **values)


def write_comparison_page(comparison: Comparison, path: Path) -> None:
    replace_page(path, "comparison.html", "Comparison of methods", comparison.origin, comparison=comparison)


def write_card_page(card: ModelCard, path: Path) -> None:
    replace_page(path, "card.html", card.title, card.facts, card=card)
