"""The classifiers that can sit on top of word counts or word vectors. Each is saved as plain arrays."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import Field, model_validator

from radsift.core.arrays import Arrays, Floats
from radsift.methods.base import Examples, Options
from radsift.methods.classifiers import kernels, linear, network, trees
from radsift.methods.classifiers.problem import Features, Problem

ClassifierName = Literal["network", "logistic", "svm", "knn", "forest", "adaboost"]

_PREFIX = "classifier."
_BY_REPORT = {
    "logistic": (linear.fit_logistic, linear.score_linear),
    "svm": (kernels.fit_svm, kernels.score_svm),
    "knn": (kernels.fit_knn, kernels.score_knn),
    "forest": (trees.fit_forest, trees.score_forest),
    "adaboost": (trees.fit_adaboost, trees.score_adaboost),
}


class ClassifierOptions(Options):
    """`paper` holds what `preset=paper` changes. An option that the user sets wins over the preset."""

    paper: ClassVar[Mapping[str, Any]] = {}

    preset: Literal["paper"] | None = Field(None, description="The KB-MWE paper's settings.")
    classifier: ClassifierName = Field("network", description="The classifier on top.")
    c: float = Field(10.0, gt=0, description="Inverse strength of the penalty, for logistic and svm.")
    epochs: int = Field(100, ge=1, le=10_000, description="Most epochs of the network.")

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {**cls.paper, **given} if given.get("preset") == "paper" else given

    @property
    def sections(self) -> tuple[str, ...] | None:
        return ("findings",) if self.preset else None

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
    return {_PREFIX + name: array for name, array in arrays.items()}


def score_classifier(features: Features, options: ClassifierOptions, arrays: Arrays) -> Floats:
    """Logits of shape (1, reports, classes of all targets)."""
    own = {name.removeprefix(_PREFIX): array for name, array in arrays.items() if name.startswith(_PREFIX)}
    if options.classifier == "network":
        logits = network.score_network(features, own)
    else:
        logits = _BY_REPORT[options.classifier][1](features.by_report(), own)
    return logits.astype("float32", copy=False)[None]
