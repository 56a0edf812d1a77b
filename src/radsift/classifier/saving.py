"""A model to and from its folder."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from radsift.classifier.calibration import Calibration
from radsift.classifier.model import Model
from radsift.classifier.novelty import Novelty
from radsift.classifier.settings import Settings
from radsift.core.arrays import Arrays, arrays_under, prefixed
from radsift.core.card import ModelCard
from radsift.core.errors import ModelError
from radsift.core.task import Task
from radsift.methods import METHOD_NAMES, method_named, parse_options
from radsift.store import damaged, load_folder, save_folder
from radsift.text.corpus import Analyser


class _Manifest(BaseModel):
    method: str
    options: dict[str, Any]
    sections: tuple[str, ...]
    max_error: float
    seed: int
    task: Task
    card: ModelCard
    languages: list[dict[str, Any]]


def save_model(model: Model, folder: Path, overwrite: bool = False) -> bool:
    """Says whether it took the place of another model."""
    settings = model.settings
    manifest = _Manifest(
        method=settings.method,
        options=settings.options.model_dump(mode="json"),
        sections=settings.sections,
        max_error=settings.max_error,
        seed=settings.seed,
        task=model.task,
        card=model.description,
        languages=list(map(dict, settings.analyser.languages)),
    )
    arrays: Arrays = {"thresholds": model.thresholds, "seen": model.seen}
    arrays |= prefixed(model.method.arrays, "method.")
    for owner, part in (("calibration", model.calibration), ("novelty", model.novelty)):
        arrays |= {f"{owner}.{each.name}": getattr(part, each.name) for each in fields(part)}
    arrays = {name: array for name, array in arrays.items() if array is not None}
    return save_folder(folder, manifest.model_dump(mode="json"), arrays, overwrite)


def load_model(folder: Path) -> Model:
    content, arrays = load_folder(folder)
    if content.get("method") not in METHOD_NAMES:
        raise ModelError(f"The model {folder} uses a method that this radsift lacks. Upgrade radsift.")
    try:
        saved = _Manifest(**content)
        options = parse_options(saved.method, saved.options)
        return Model(
            Settings(
                saved.method, options, saved.sections, saved.max_error, saved.seed, Analyser(saved.languages)
            ),
            method_named(saved.method)(saved.task, options, arrays_under(arrays, "method.")),
            Calibration(**arrays_under(arrays, "calibration.")),
            arrays["thresholds"],
            Novelty(**arrays_under(arrays, "novelty.")),
            arrays["seen"],
            saved.card,
        )
    except (ValueError, KeyError, TypeError):
        raise damaged(folder, "its parts do not fit together") from None
