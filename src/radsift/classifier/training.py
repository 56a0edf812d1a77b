"""Training: cross-validate, calibrate on the held-out answers, then fit on everything."""

from dataclasses import dataclass, replace

import numpy as np

from radsift.classifier.calibration import Calibration, fit_calibration, probabilities
from radsift.classifier.description import describe
from radsift.classifier.model import Model, judge
from radsift.classifier.novelty import fit_novelty
from radsift.classifier.review import fit_thresholds
from radsift.classifier.settings import Settings
from radsift.classifier.splits import FOLDS
from radsift.classifier.training_set import TrainingSet
from radsift.core.arrays import Floats, Ints
from radsift.core.card import ModelCard
from radsift.core.progress import progress
from radsift.core.results import Results
from radsift.methods import method_named


@dataclass(frozen=True, eq=False)
class Training:
    """A model, and the answers for `held_out` reports from models that did not see them."""

    model: Model
    held_out: TrainingSet
    results: Results


def train(settings: Settings, data: TrainingSet) -> Training:
    examples, task, method_type = data.examples, data.examples.task, method_named(settings.method)
    refits = method_type.refits(settings.options)
    folds = data.folds(FOLDS if refits else 10, settings.seed)
    folds = folds[:1] if method_type.is_slow(settings.options) else folds
    with method_type.resumable(), progress(f"Training {settings.method}", len(folds) + refits) as advance:
        by_fold = []
        for training, testing in folds:
            fitted = method_type.fit(examples.take(training), settings.options, settings.seed)
            by_fold.append(fitted.score(examples.corpus.take(testing)))
            advance(1)
        method = method_type.fit(examples, settings.options, settings.seed) if refits else fitted
    novelty, unfamiliar = fit_novelty(examples)
    rows, in_order = np.unique(np.concatenate([testing for _, testing in folds]), return_index=True)
    held_out, scores, unfamiliar = (
        data.take(rows),
        np.concatenate(by_fold, axis=1)[:, in_order],
        unfamiliar[rows],
    )

    def calibrate(rows: Ints) -> tuple[Calibration, Floats]:
        own, truth = scores[:, rows], held_out.examples.codes[rows]
        calibration = fit_calibration(task, own, truth)
        chances = probabilities(task, calibration.logits(own))
        return calibration, fit_thresholds(task, chances, truth, unfamiliar[rows], settings.max_error)

    def answer(rows: Ints, calibration: Calibration, thresholds: Floats) -> Results:
        chances = probabilities(task, calibration.logits(scores[:, rows]))
        texts = held_out.examples.corpus.take(rows).texts
        return judge(task, texts, chances, thresholds, unfamiliar[rows], [None] * len(rows))

    everything = np.arange(len(rows))
    calibration, thresholds = calibrate(everything)
    # The figures that the user is shown come from calibrations and thresholds that never saw the row.
    parts = (
        held_out.folds(FOLDS, settings.seed) if held_out.clusters.any() else [(everything[:0], everything)]
    )
    results = Results.join([answer(testing, *calibrate(training)) for training, testing in parts])
    results = results.take(np.argsort(np.concatenate([testing for _, testing in parts])))
    review_share = float(answer(everything, calibration, thresholds).needs_review.mean())
    model = Model(
        settings, method, calibration, thresholds, novelty, np.unique(data.fingerprints), ModelCard("")
    )
    card = describe(model, data, held_out, results, review_share)
    return Training(replace(model, description=card), held_out, results)
