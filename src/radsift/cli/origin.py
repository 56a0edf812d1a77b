"""The words that tell a page's reader which model and data it came from.

Pages get passed on, so they name files without the folders above them.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from radsift.core.databases import Place

if TYPE_CHECKING:
    from radsift.core.labeller import Labeller

_NAMED_FILES = 3
_TELLING_FACTS = ("method", "training data", "training reports", "trained", "edition")


def model_origin(name: str, model: "Labeller") -> dict[str, str]:
    """A folder or a pack keeps its name when it is trained again or edited, but not its fingerprint."""
    from radsift.batch.model_pickle import fingerprint_model

    return {"model": file_names([Path(name)]), "fingerprint": fingerprint_model(model)[:12]}


def answers_origin(
    name: str, model: "Labeller", inputs: Sequence[Place], label_files: Sequence[Path] | None
) -> dict[str, str]:
    card = model.card()
    about = "; ".join(
        [card.title, *(f"{key}: {card.facts[key]}" for key in _TELLING_FACTS if key in card.facts)]
    )
    return model_origin(name, model) | {"about the model": about} | data_origin(inputs, label_files)


def data_origin(inputs: Sequence[Place], label_files: Sequence[Path] | None) -> dict[str, str]:
    return {"data": file_names(inputs)} | ({"label files": file_names(label_files)} if label_files else {})


def column_origin(labels: Mapping[str, str], readers: Mapping[str, str], group: str | None) -> dict[str, str]:
    """`labels` and `readers` give each target's column."""
    origin = {
        name: ", ".join(own if own == target else f"{target}={own}" for target, own in columns.items())
        for name, columns in (("true labels", labels), ("second reader", readers))
        if columns
    }
    return origin | ({"patients": group} if group else {})


def file_names(paths: Sequence[Place]) -> str:
    databases = [each.name for each in paths if not isinstance(each, Path)]
    places = [path.resolve() for path in paths if isinstance(path, Path)]
    if databases or len(places) <= _NAMED_FILES:
        return ", ".join([*databases, *(place.name for place in places)])
    # Many files are often one to a report, and named after the patient.
    return f"{len(places):,} files in {Path(os.path.commonpath(places)).name or 'several folders'}"
