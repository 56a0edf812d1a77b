"""The measures of one target, each computed for all resamples at once."""

from dataclasses import dataclass

import numpy as np

from radsift.core.arrays import Flags, Floats, Ints
from radsift.core.task import NO_LABEL, Target
from radsift.evaluation.bootstrap import Bootstrap, average, estimate, ratio
from radsift.evaluation.summaries import Averages, CalibrationBin, ClassScores, Curves, Estimate, Scores

CALIBRATION_BINS = 10
_CURVE_STEPS = 200


@dataclass(frozen=True)
class Tally:
    """Draws, (classes, draws), of how often each class is true, is the answer, and is both."""

    true: Floats
    answered: Floats
    hits: Floats

    @classmethod
    def of(cls, bootstrap: Bootstrap, classes: int, truth: Ints, answers: Ints) -> "Tally":
        """Rows without a true label are left out. A missing answer is a wrong one."""
        labelled = truth != NO_LABEL
        answered, right = labelled & (answers != NO_LABEL), labelled & (answers == truth)
        return cls(
            bootstrap.count(labelled, truth[labelled], classes),
            bootstrap.count(answered, answers[answered], classes),
            bootstrap.count(right, truth[right], classes),
        )

    @classmethod
    def pooled(cls, tallies: list["Tally"]) -> "Tally":
        """All classes of all tallies as one class, for a micro average."""
        counts = np.concatenate([[each.true, each.answered, each.hits] for each in tallies], axis=1)
        return cls(*counts.sum(axis=1, keepdims=True))

    def only(self, code: int | None) -> "Tally":
        """One class, or all of them for None."""
        return self if code is None else Tally(self.true[[code]], self.answered[[code]], self.hits[[code]])

    @property
    def total(self) -> Floats:
        return np.asarray(self.true.sum(axis=0))

    @property
    def accuracy(self) -> Floats:
        return ratio(self.hits.sum(axis=0), self.total)

    @property
    def f1(self) -> Floats:
        return ratio(2 * self.hits, self.true + self.answered)

    @property
    def kappa(self) -> Floats:
        return ratio(self._above_chance, self.total**2 - (self.true * self.answered).sum(axis=0))

    @property
    def mcc(self) -> Floats:
        unanswered = self.total - self.answered.sum(axis=0)
        true_spread = self.total**2 - (self.true**2).sum(axis=0)
        answer_spread = self.total**2 - (self.answered**2).sum(axis=0) - unanswered**2
        return ratio(self._above_chance, np.sqrt(true_spread * answer_spread))

    @property
    def class_mcc(self) -> Floats:
        spread = self.true * self.answered * (self.total - self.true) * (self.total - self.answered)
        return ratio(self.hits * self.total - self.true * self.answered, np.sqrt(spread))

    @property
    def _above_chance(self) -> Floats:
        return np.asarray(self.hits.sum(axis=0) * self.total - (self.true * self.answered).sum(axis=0))

    def averages(self, aurocs: Floats, weights: Floats) -> Averages:
        """As in scikit-learn, an undefined precision or recall counts as 0 if its class has a weight."""
        precision, recall = (np.nan_to_num(ratio(self.hits, each)) for each in (self.answered, self.true))
        return Averages(*(estimate(average(each, weights)) for each in (precision, recall, self.f1, aurocs)))


def score(
    bootstrap: Bootstrap, target: Target, truth: Ints, answers: Ints, probabilities: Floats | None = None
) -> tuple[Scores, Tally]:
    size = len(target.classes)
    tally = Tally.of(bootstrap, size, truth, answers)
    labelled, answered = truth != NO_LABEL, answers != NO_LABEL
    aurocs = np.full_like(tally.true, np.nan)
    curves: dict[int, Curves | None] = {}
    for code, column in enumerate(() if probabilities is None else probabilities.T):
        ranked = labelled & answered & ~np.isnan(column)
        aurocs[code], curves[code] = _rank(bootstrap, ranked, truth[ranked] == code, column[ranked])
    classes = tuple(
        ClassScores(
            label,
            reports=int(tally.true[code, 0]),
            precision=bootstrap.share(truth == code, labelled & (answers == code)),
            recall=bootstrap.share(answers == code, truth == code),
            specificity=bootstrap.share(answered & (answers != code), labelled & (truth != code)),
            f1=estimate(f1),
            mcc=estimate(mcc),
            auroc=estimate(aurocs[code]),
            curves=curves.get(code),
        )
        for code, (label, f1, mcc) in enumerate(zip(target.classes, tally.f1, tally.class_mcc, strict=True))
    )
    macro = tally.averages(aurocs, np.sign(tally.true + tally.answered))
    positive = None if target.positive is None else classes[target.positive]
    lead = positive or macro
    # Unlike a class's own specificity, this counts a true class that the model lacks as wrong.
    specificity = bootstrap.share(answers == truth, labelled & (truth != target.positive))
    cells = truth * (size + 1) + np.where(answered, answers, size)
    confusion = np.bincount(cells[labelled], minlength=size * (size + 1)).reshape(size, -1)
    return Scores(
        reports=int(labelled.sum()),
        accuracy=bootstrap.share(answers == truth, labelled),
        sensitivity=positive.recall if positive else None,
        specificity=specificity if positive else None,
        precision=lead.precision,
        f1=lead.f1,
        mcc=estimate(tally.mcc),
        auroc=lead.auroc,
        kappa=estimate(tally.kappa),
        macro=macro,
        weighted=tally.averages(aurocs, tally.true),
        classes=classes,
        confusion=tuple(map(tuple, confusion.tolist())),
    ), tally


def calibration(
    bootstrap: Bootstrap, among: Flags, right: Flags, confidence: Floats
) -> tuple[Estimate | None, tuple[CalibrationBin, ...]]:
    """The expected calibration error of the answers' confidence, and its bins that are not empty."""
    among = among & ~np.isnan(confidence)
    right, confidence = right[among], confidence[among]
    bins = np.clip((confidence * CALIBRATION_BINS).astype(int), 0, CALIBRATION_BINS - 1)
    gaps = bootstrap.count(among, bins, CALIBRATION_BINS, right - confidence)
    members = (bins == each for each in np.unique(bins))
    return estimate(ratio(np.abs(gaps).sum(axis=0), bootstrap.total(among))), tuple(
        CalibrationBin(int(inside.sum()), float(confidence[inside].mean()), float(right[inside].mean()))
        for inside in members
    )


def _rank(bootstrap: Bootstrap, among: Flags, has: Flags, scores: Floats) -> tuple[Floats, Curves | None]:
    """Draws of the AUROC of one class, and its curves."""
    if has.all() or not has.any():
        return np.array(np.nan), None
    levels, level = np.unique(-scores, return_inverse=True)
    positives, negatives = (np.bincount(level[side], minlength=len(levels)) for side in (has, ~has))
    # Neighbouring scores that all belong to one side can share a rank, which leaves few ranks to resample.
    side = np.sign(positives) - np.sign(negatives)
    starts = np.r_[True, (side[1:] != side[:-1]) | (side[1:] == 0)]
    rank, ranks = (np.cumsum(starts) - 1)[level], int(starts.sum())

    def area(counts: Floats) -> Floats:
        false, true = counts[:ranks], counts[ranks:]
        ahead = true.cumsum(axis=0)
        pairs_in_order = np.einsum("rd,rd->d", false, ahead - true / 2, dtype=np.float64)
        return ratio(pairs_in_order, ahead[-1] * false.sum(axis=0, dtype=np.float64))

    found, false_alarms = positives.cumsum(), negatives.cumsum()
    recall, precision = found / found[-1], found / (found + false_alarms)
    roc = np.array([np.r_[0, false_alarms / false_alarms[-1]], np.r_[0, recall]])
    curves = Curves(_thinned(roc), _thinned(np.array([np.r_[0, recall], np.r_[precision[0], precision]])))
    return bootstrap.count(among, has * ranks + rank, 2 * ranks, then=area), curves


def _thinned(points: Floats) -> Floats:
    """The ends of a curve, and the points that can be told apart in a plot."""
    before_moves = np.flatnonzero(np.diff(np.round(points * _CURVE_STEPS)).any(axis=0))
    return points.take(np.unique(np.r_[0, before_moves, before_moves + 1, points.shape[1] - 1]), axis=1)
