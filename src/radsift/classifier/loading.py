"""From the MODEL that a user names to something that answers."""

import os
from pathlib import Path

from radsift.core.errors import ModelError
from radsift.core.labeller import Labeller


def load_labeller(name: str | os.PathLike[str]) -> Labeller:
    path = Path(name)
    if not path.exists():
        raise ModelError(f"There is no model at {path}.")
    from radsift.classifier.saving import load_model

    return load_model(path)


def load(name: str | os.PathLike[str]) -> Labeller:
    """Open a trained model's folder, as a fitted `ReportClassifier`."""
    from radsift.classifier.estimator import ReportClassifier
    from radsift.classifier.model import Model

    labeller = load_labeller(name)
    return ReportClassifier.from_model(labeller) if isinstance(labeller, Model) else labeller
