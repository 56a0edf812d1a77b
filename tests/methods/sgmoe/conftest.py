from types import SimpleNamespace

import numpy as np
import pytest

_FINDINGS = {
    "effusion": ("Small left pleural effusion.", "Large right effusion.", "There is a mild effusion."),
    "nodule": ("Right upper lobe nodule.", "There is a small nodule.", "Large nodule in the left lung."),
    "pneumonia": ("Left lower lobe pneumonia.", "There is acute pneumonia.", "Mild focal pneumonia."),
}
_OTHERS = (
    "Heart size is normal.",
    "No pneumothorax.",
    "The heart is enlarged.",
    "No consolidation.",
    "Clear.",
)


@pytest.fixture(scope="session")
def reports():
    """Short model-written reports of three classes, each with one deciding sentence."""
    random, labels = np.random.default_rng(0), [*_FINDINGS] * 30
    deciding = [str(random.choice(_FINDINGS[label])) for label in labels]
    texts = [
        " ".join(random.permutation([own, *random.choice(_OTHERS, 2, replace=False)])) for own in deciding
    ]
    return SimpleNamespace(texts=texts, labels=labels, deciding=deciding)


@pytest.fixture(scope="session")
def quick(tiny_encoder):
    return {"encoder": tiny_encoder, "epochs": 8, "batch": 16, "learning_rate": 0.01, "precision": "fp32"}


@pytest.fixture(scope="session")
def learn(reports):
    """Fit a method once, without the calibration around it. Gives it, and the examples."""
    from radsift.classifier.settings import make_settings
    from radsift.classifier.training_set import prepare
    from radsift.methods import method_named

    def fit(method, options, seed=0):
        settings = make_settings(method, options)
        examples = prepare(settings, reports.texts, {"label": reports.labels}).examples
        return method_named(method).fit(examples, settings.options, seed), examples

    return fit
