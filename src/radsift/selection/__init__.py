"""Training that combines methods: `auto`, and distillation. All training starts here."""

from dataclasses import replace

from radsift.classifier.settings import Settings
from radsift.classifier.training import Training
from radsift.classifier.training import train as train_method
from radsift.classifier.training_set import TrainingSet
from radsift.selection.auto import train_auto
from radsift.selection.distillation import Unlabelled, distil, prepare_unlabelled

__all__ = ["Unlabelled", "prepare_unlabelled", "train"]


def train(settings: Settings, data: TrainingSet, unlabelled: Unlabelled | None = None) -> Training:
    trained = (train_auto if settings.method == "auto" else train_method)(settings, data)
    trained = trained if unlabelled is None else distil(trained, data, unlabelled)
    analyser = settings.analyser.narrowed((unlabelled or data.examples).corpus)
    return replace(
        trained, model=replace(trained.model, settings=replace(trained.model.settings, analyser=analyser))
    )
