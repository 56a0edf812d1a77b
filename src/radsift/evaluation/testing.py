"""A finished model against a test set."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from radsift.classifier.model import Model
from radsift.classifier.splits import find_clusters
from radsift.core.arrays import Flags
from radsift.core.labeller import Labeller, label_batch
from radsift.core.labels import label_key
from radsift.core.reports import ReportBatch
from radsift.core.results import Results
from radsift.core.task import Label
from radsift.evaluation.columns import LabelColumns
from radsift.evaluation.combinations import ANOTHER, as_combinations, combines_findings
from radsift.evaluation.evaluating import evaluate_results
from radsift.evaluation.radnlp import score_radnlp
from radsift.evaluation.statuses import as_yes_or_no, settle_uncertain
from radsift.evaluation.summaries import Disagreement, Evaluation
from radsift.rules.term_pack import TermPack
from radsift.text.codes import BODY_SECTIONS
from radsift.text.corpus import make_analyser


def evaluate_model(
    model: Labeller,
    batch: ReportBatch,
    labels: LabelColumns,
    *,
    groups: Sequence[Any] | None = None,
    second_reader: LabelColumns | None = None,
    positive: Label | None = None,
    uncertain: str = "positive",
    seed: int = 0,
) -> tuple[Evaluation, Results]:
    """The evaluation, and the model's own results. A note says how many reports were trained on.

    For a model that `combines_findings`, `labels` may also be the columns that it was trained on.
    """
    results, notes = label_batch(model, batch), []
    if combines_findings(model) and len(labels) > 1:
        (target,) = model.task.targets
        truth = as_combinations(target, labels, positive)
        if others := truth.count(ANOTHER):
            notes.append(f"Reports left out, as in training, as their combination is no class: {others:,}.")
        labels = {target.name: [None if label == ANOTHER else label for label in truth]}
        second_reader = second_reader and {target.name: as_combinations(target, second_reader, positive)}
        positive = None
    if isinstance(model, Model):
        fingerprints = model.settings.analyser.fingerprints(results.texts, model.settings.sections)
        notes = [*_trained_on(np.isin(fingerprints, model.seen), labels), *notes]
    else:
        fingerprints = make_analyser().fingerprints(results.texts, BODY_SECTIONS)
    scored = results
    if isinstance(model, TermPack):
        scored, rule = as_yes_or_no(results, labels, uncertain)
        notes += [rule] if rule else []
        labels, second_reader = (settle_uncertain(each or {}, uncertain) for each in (labels, second_reader))
    clusters = find_clusters(fingerprints, groups)
    evaluation = evaluate_results(
        scored,
        labels,
        ids=batch.ids,
        clusters=clusters,
        second_reader=second_reader,
        positive=positive,
        notes=notes,
        seed=seed,
    )
    radnlp = score_radnlp(results, labels, clusters, evaluation.resamples, seed)
    errors = tuple(_with_status(each, results) for each in evaluation.likely_label_errors)
    return replace(evaluation, radnlp=radnlp, likely_label_errors=errors), results


def _with_status(error: Disagreement, results: Results) -> Disagreement:
    said = results[error.row][error.target]
    return replace(error, status=None if said.label == error.answer else said.label, certainty=said.certainty)


def _trained_on(is_seen: Flags, labels: LabelColumns) -> list[str]:
    """A note, if any report that is scored was trained on."""
    meaning = cache(label_key)
    rows = zip(is_seen.tolist(), *labels.values(), strict=False)  # Scoring explains unequal lengths.
    scored = [seen for seen, *cells in rows if any(map(meaning, cells))]
    note = (
        f"{sum(scored):,} of these {len(scored):,} reports were in the training data, word for word, "
        "so the figures may be too good. Use reports that the model has not seen."
    )
    return [note] if any(scored) else []
