"""What `inspect` shows of a key-term model: its learners, and the features that they lean on."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from radsift.core.arrays import Flags
from radsift.core.card import CardTable, Cell, ModelCard
from radsift.methods.keyterms.features import SIZE
from radsift.methods.keyterms.learning import Learned

_FEATURES_SHOWN = 10
_NOTE = (
    "A term is counted in [all] sentences, in those [not negated], and in those of them that have a "
    "[focus] word."
)


def describe_learners(
    learned: Mapping[str, Learned],
    banded: list[str],
    features: list[str],
    stated: Flags,
    size_choice: dict[str, Any],
) -> ModelCard:
    """`learned` is by target, and the `banded` ones start from the bands.

    `stated` says which training reports give a size.
    """
    summary: list[tuple[Cell, ...]] = []
    tables = []
    for name, own in learned.items():
        columns = own.arrays["columns"]
        learner = "soft vote" if "mean" in own.arrays else "forest"
        learner = f"bands, with exceptions by {learner}" if name in banded else learner
        summary.append((name, learner, len(columns), _settings(own.chosen)))
        ranked = columns[np.argsort(-own.importance[columns], kind="stable")][:_FEATURES_SHOWN]
        if rows := tuple((features[column], round(float(own.importance[column]), 4)) for column in ranked):
            tables.append(CardTable(f"Feature importance: {name}", ("feature", "importance"), rows, "bar"))
    summary.append(("size estimate", "CatBoost", features.index(SIZE), _settings(size_choice)))
    facts: dict[str, str | int | float] = {
        "features": len(features),
        "training reports with an estimated size": int((~stated).sum()) if stated.any() else "none stated",
    }
    learners = CardTable("Learners", ("target", "learner", "features", "search chose"), tuple(summary))
    return ModelCard("", facts, (_NOTE,), (learners, *tables))


def _settings(chosen: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in chosen.items()) or "no search"
