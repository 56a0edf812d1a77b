"""Answers for every report from a model that was trained and calibrated without it."""

import numpy as np

from radsift.classifier.settings import Settings
from radsift.classifier.training_set import TrainingSet
from radsift.core.progress import progress
from radsift.core.results import Results
from radsift.selection import train


def cross_validate(settings: Settings, data: TrainingSet, folds: int) -> Results:
    """The folds depend on the data and the seed alone, so methods can be compared row by row."""
    splits, parts = data.folds(folds, settings.seed), []
    with progress(f"Cross-validating {settings.method}", len(splits)) as advance:
        for training, testing in splits:
            model = train(settings, data.take(training)).model
            parts.append(model.classify(data.examples.corpus.take(testing).texts))
            advance(1)
    return Results.join(parts).take(np.argsort(np.concatenate([testing for _, testing in splits])))
