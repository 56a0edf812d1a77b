"""Training: cross-validate, calibrate on the held-out answers, then fit on everything."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from radsift.classifier.calibration import Calibration, fit_calibration, probabilities
from radsift.classifier.description import describe
from radsift.classifier.model import Model, judge
from radsift.classifier.novelty import Novelty, fit_novelty
from radsift.classifier.review import fit_thresholds
from radsift.classifier.settings import Settings
from radsift.classifier.splits import FOLDS
from radsift.classifier.training_set import TrainingSet
from radsift.core.arrays import Floats, Ints
from radsift.core.card import ModelCard
from radsift.core.cores import usable_cores
from radsift.core.doubts import Doubt
from radsift.core.progress import progress
from radsift.core.results import Results
from radsift.methods import method_named
from radsift.methods.base import Examples, Method

# Below this, threads wait for the GIL more than they work. Above it, their tables take too much memory.
_TOKENS_FOR_THREADS = (300_000, 50_000_000)
_MOST_SLOW_FOLDS, _ENOUGH_ERRORS = 3, 3


class Fold(NamedTuple):
    """A method that learned from the `training` rows, and its scores for the `testing` rows."""

    method: Method
    training: Ints
    testing: Ints
    scores: Floats


@dataclass(frozen=True, eq=False)
class Training:
    """A model, and the answers for `held_out` reports from the models of `folds`, which did not see them.

    `account` is the part of the model's card that says how the model was chosen.
    """

    model: Model
    held_out: TrainingSet
    results: Results
    folds: Sequence[Fold]
    account: ModelCard = field(default_factory=lambda: ModelCard(""))

    def with_account(self, more: ModelCard) -> "Training":
        model = replace(self.model, description=self.model.description.joined(more))
        return replace(self, model=model, account=self.account.joined(more))


def train(settings: Settings, data: TrainingSet) -> Training:
    method_type = method_named(settings.method)
    refits = method_type.refits(settings.options)
    splits = data.folds(FOLDS if refits else 10, settings.seed)
    if method_type.is_slow(settings.options):
        # One fold will do, unless a second or third gives the held-out answers that a promise needs.
        held_out = np.cumsum([len(testing) for _, testing in splits[: _MOST_SLOW_FOLDS if refits else 1]])
        splits = splits[: 1 + int(np.argmax(held_out >= _ENOUGH_ERRORS / settings.max_error))]
    everything = np.arange(len(data.rows))
    with method_type.resumable():
        fitted = fit_folds(settings, data, splits + [(everything, everything[:0])] * refits)
    return finish(settings, data, fitted[-1].method, fitted[: len(splits)])


def fit_folds(settings: Settings, data: TrainingSet, splits: Sequence[tuple[Ints, Ints]]) -> list[Fold]:
    (least, most), sentences, folds = _TOKENS_FOR_THREADS, data.examples.corpus.sentences, []
    gains = method_named(settings.method).fits_in_threads()
    threads = usable_cores() if gains and least < (sentences.end - sentences.first).sum() < most else 1
    together = Parallel(min(threads, len(splits)), backend="threading", return_as="generator")
    with progress(f"Training {settings.method}", len(splits)) as advance:
        for fold in together(delayed(fit_fold)(settings, data, *split) for split in splits):
            folds.append(fold)
            advance(1)
    return folds


def fit_fold(settings: Settings, data: TrainingSet, training: Ints, testing: Ints) -> Fold:
    method = method_named(settings.method).fit(data.examples.take(training), settings.options, settings.seed)
    return Fold(method, training, testing, method.score(data.examples.corpus.take(testing)))


def held_out_scores(folds: Sequence[Fold]) -> tuple[Ints, Floats]:
    """The rows that were held out, in order, and their scores."""
    rows, in_order = np.unique(np.concatenate([fold.testing for fold in folds]), return_index=True)
    return rows, np.concatenate([fold.scores for fold in folds], axis=1)[:, in_order]


def finish(
    settings: Settings,
    data: TrainingSet,
    method: Method,
    folds: Sequence[Fold],
    choose_again: Callable[[Ints], Floats] | None = None,
) -> Training:
    """Calibrate a fitted method on its folds, measure it and describe it.

    If the method was itself chosen by these folds, `choose_again` gives the held-out scores of whatever
    would be chosen from some of the rows alone.
    """
    task, (rows, scores) = data.examples.task, held_out_scores(folds)
    novelty, novel = fit_novelty(data.examples)
    held_out, everything = data.take(rows), np.arange(len(rows))
    calibration = fit_calibration(task, scores, held_out.examples.codes)
    chances = probabilities(task, calibration.logits(scores))
    novel = _doubts_as_answered(novelty, novel[rows], held_out.examples, chances)
    unfamiliar = novel > 0

    def calibrate(scores: Floats, rows: Ints) -> tuple[Calibration, Floats]:
        own, truth = scores[:, rows], held_out.examples.codes[rows]
        calibration = fit_calibration(task, own, truth)
        chances = probabilities(task, calibration.logits(own))
        return calibration, fit_thresholds(
            task, chances, calibration.favour, truth, unfamiliar[rows], settings.max_error
        )

    def answer(scores: Floats, rows: Ints, calibration: Calibration, thresholds: Floats) -> Results:
        chances = probabilities(task, calibration.logits(scores[:, rows]))
        texts = held_out.examples.corpus.take(rows).texts
        return judge(task, texts, chances, calibration.favour, thresholds, novel[rows], [None] * len(rows))

    def rehearse(training: Ints, testing: Ints) -> Results:
        own = choose_again(training) if choose_again else scores
        return answer(own, testing, *calibrate(own, training))

    # The figures that the user is shown come from choices and thresholds that never saw the row.
    parts = (
        held_out.folds(FOLDS, settings.seed) if held_out.clusters.any() else [(everything[:0], everything)]
    )
    results = Results.join([rehearse(*part) for part in parts])
    results = results.take(np.argsort(np.concatenate([testing for _, testing in parts])))

    def thresholds_for(max_error: float) -> Floats:
        truth = held_out.examples.codes
        return fit_thresholds(task, chances, calibration.favour, truth, unfamiliar, max_error)

    def review_share(max_error: float) -> float:
        return float(answer(scores, everything, calibration, thresholds_for(max_error)).flags.mean())

    thresholds = thresholds_for(settings.max_error)
    model = Model(
        settings, method, calibration, thresholds, novelty, np.unique(data.fingerprints), ModelCard("")
    )
    card = describe(model, data, held_out, results, review_share)
    return Training(replace(model, description=card), held_out, results, folds)


def _doubts_as_answered(novelty: Novelty, by_label: Ints, examples: Examples, chances: Floats) -> Ints:
    """A new word flags a report that is called healthy, whatever its label. `by_label` takes the two alike.

    Left so, it would hide the false alarms from the promises, and show them misses that are flagged.
    """
    is_wrong = chances[:, examples.task.columns[0]].argmax(axis=1) != examples.codes[:, 0]
    rows, doubts = np.flatnonzero(is_wrong & (by_label != Doubt.UNFAMILIAR)), by_label.copy()
    doubts[rows] = novelty.doubts(examples.corpus.take(rows), examples.task, chances[rows])
    return doubts
