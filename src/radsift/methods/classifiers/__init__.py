"""The classifiers that can sit on top of word counts or word vectors. Each is saved as plain arrays."""

from typing import Literal

from pydantic import Field

from radsift.core.arrays import Arrays, Floats, arrays_under, prefixed
from radsift.methods.base import Examples
from radsift.methods.classifiers import kernels, linear, network, trees
from radsift.methods.classifiers.features import Features
from radsift.methods.classifiers.problem import Problem
from radsift.methods.presets import PaperOptions

ClassifierName = Literal["network", "logistic", "svm", "knn", "forest", "adaboost"]

_PREFIX = "classifier."
_BY_REPORT = {
    "logistic": (linear.fit_logistic, linear.score_linear),
    "svm": (kernels.fit_svm, kernels.score_svm),
    "knn": (kernels.fit_knn, kernels.score_knn),
    "forest": (trees.fit_forest, trees.score_forest),
    "adaboost": (trees.fit_adaboost, trees.score_adaboost),
}


class ClassifierOptions(PaperOptions):
    classifier: ClassifierName = Field("network", description="The classifier on top.")
    c: float = Field(10.0, gt=0, description="Inverse strength of the penalty, for logistic and svm.")
    epochs: int = Field(100, ge=1, le=10_000, description="Most epochs of the network.")

    @property
    def notes(self) -> tuple[str, ...]:
        if self.classifier not in ("svm", "knn"):
            return ()
        return (
            f"With classifier={self.classifier} the model holds vectors of its training reports, from which "
            "their common words can be recovered. Guard it as you do the reports.",
        )


def fit_classifier(features: Features, examples: Examples, options: ClassifierOptions, seed: int) -> Arrays:
    if options.classifier == "network":
        arrays = network.fit_network(features, examples, options.epochs, seed)
    else:
        problem = Problem(features.by_report(), examples.task, examples.codes, options.c, seed)
        arrays = _BY_REPORT[options.classifier][0](problem)
    return prefixed(arrays, _PREFIX)


def score_classifier(features: Features, options: ClassifierOptions, arrays: Arrays) -> Floats:
    """Logits of shape (1, reports, classes of all targets)."""
    own = arrays_under(arrays, _PREFIX)
    if options.classifier == "network":
        logits = network.score_network(features, own)
    else:
        logits = _BY_REPORT[options.classifier][1](features.by_report(), own)
    return logits.astype("float32", copy=False)[None]
