"""`radsift.load`."""

import os

from radsift.classifier.loading import load_labeller
from radsift.core.labeller import Labeller


def load(name: str | os.PathLike[str]) -> Labeller:
    """Open a trained model's folder, as a fitted `ReportClassifier`; or a term pack or built-in name."""
    from radsift.classifier.model import Model

    labeller = load_labeller(name)
    if not isinstance(labeller, Model):
        return labeller
    from radsift.estimator import ReportClassifier

    return ReportClassifier.from_model(labeller)
