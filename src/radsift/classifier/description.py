"""A trained model's card."""

from collections.abc import Callable
from datetime import date

import numpy as np

from radsift import __version__
from radsift.classifier.model import Model
from radsift.classifier.review import MAX_MISSED, unkept_promises
from radsift.classifier.top_terms import top_terms
from radsift.classifier.training_set import TrainingSet
from radsift.core.card import CardTable, ModelCard
from radsift.core.results import Results

REVIEW_SHARE = "share that will need review"

_LOOSER_LIMITS, _WORTH_SAYING = (0.05, 0.1), 0.2


def describe(
    model: Model,
    data: TrainingSet,
    held_out: TrainingSet,
    results: Results,
    review_share: Callable[[float], float],
) -> ModelCard:
    """`review_share` gives the share of answers that would be flagged under a largest error."""
    settings, examples, flagged = model.settings, data.examples, review_share(model.settings.max_error)
    facts: dict[str, str | int | float] = {
        "method": settings.method,
        "options": ", ".join(f"{key}={value}" for key, value in settings.options.__repr_args__()),
        "sections": ", ".join(settings.sections),
        "training reports": len(examples.codes),
        "trained": f"{date.today()} with radsift {__version__}, seed {settings.seed}",
        "limits when unflagged": f"{settings.max_error:.1%} wrong, {MAX_MISSED:.0%} of positives missed",
        REVIEW_SHARE: round(flagged, 3),
    }
    notes = [
        *data.notes,
        *unkept_promises(model.task, held_out.examples.codes, model.thresholds, settings.max_error),
    ]
    for looser in _LOOSER_LIMITS:
        may_help = looser > settings.max_error and flagged > _WORTH_SAYING
        if may_help and (share := review_share(looser)) < flagged - _WORTH_SAYING:
            notes.append(f"With --max-error {looser}, about {share:.0%} of answers would need review.")
            break
    doubted = results.flags.mean(axis=0)
    if len(doubted) > 1 and doubted.max() > 0.5:
        worst = (
            f"{name} ({share:.0%})"
            for name, share in zip(model.task.names, doubted, strict=True)
            if share > 0.5
        )
        notes.append(f"Most answers of these targets need review: {', '.join(worst)}.")
    if (largest := np.bincount(data.clusters).max()) > len(data.clusters) / 2:
        notes.append(
            f"{largest:,} reports share a text or a patient, directly or in a chain. They stay on one side "
            "of every split, so the folds are uneven and the figures are rough."
        )
    terms = top_terms(
        examples, lambda texts: model.logits(settings.analyser.read(texts)), model.method.uses_all_cores
    )
    own = model.method.describe()
    tables = (_classes(model, data, held_out, results), terms, *own.tables)
    return ModelCard("Trained model", facts | own.facts, (*notes, *own.notes), tables)


def _classes(model: Model, data: TrainingSet, held_out: TrainingSet, results: Results) -> CardTable:
    rows = []
    for at, (target, columns) in enumerate(zip(model.task.targets, model.task.columns, strict=True)):
        for code, least in enumerate(model.thresholds[columns].tolist()):
            found = results.codes[held_out.examples.codes[:, at] == code, at] == code
            label = target.classes[code]
            rows.append(
                (
                    target.name,
                    f"{label} (positive)" if code == target.positive else label,
                    int((data.examples.codes[:, at] == code).sum()),
                    round(float(found.mean()), 3) if len(found) else None,
                    round(least, 4) if least <= 1 else "never",
                )
            )
    columns_shown = ("target", "class", "reports", "held-out recall", "least confidence to pass")
    return CardTable("Classes", columns_shown, tuple(rows))
