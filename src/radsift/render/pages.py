"""The evaluation, comparison and model card pages."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from radsift.core.card import ModelCard
from radsift.core.files import replacing
from radsift.core.results import Results
from radsift.evaluation.summaries import Comparison, Evaluation
from radsift.render.cells import Value
from radsift.render.highlights import highlight, quotes_of
from radsift.render.plots import TargetPlots
from radsift.render.templating import write_page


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
    _write(path, "evaluation.html", "Evaluation", evaluation.origin, **values)


def write_comparison_page(comparison: Comparison, path: Path) -> None:
    _write(path, "comparison.html", "Comparison of methods", comparison.origin, comparison=comparison)


def write_card_page(card: ModelCard, path: Path) -> None:
    _write(path, "card.html", card.title, card.facts, card=card)


def _write(path: Path, template: str, title: str, origin: Mapping[str, Value], **values: Any) -> None:
    with replacing(path) as draft:
        write_page(draft, template, origin, title=title, **values)
