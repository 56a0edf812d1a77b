"""What an evaluation found. A measure that is undefined is None. Nothing here holds report text."""

from dataclasses import dataclass, field
from typing import Any, Literal

from radsift.core.arrays import Floats
from radsift.core.card import json_ready
from radsift.core.task import Label


@dataclass(frozen=True)
class Estimate:
    """A measure and its 95% interval, which is None where resampling cannot give one."""

    value: float
    low: float | None
    high: float | None
    interval: Literal["bootstrap", "exact"] | None = None


@dataclass(frozen=True, eq=False)
class Curves:
    """Points to draw, of shape (2, points): ROC as 1 - specificity and sensitivity; recall and precision."""

    roc: Floats
    precision_recall: Floats


@dataclass(frozen=True)
class ClassScores:
    """One class against the rest. `reports` is how many truly have it."""

    label: Label
    reports: int
    precision: Estimate | None
    recall: Estimate | None
    specificity: Estimate | None
    f1: Estimate | None
    mcc: Estimate | None
    auroc: Estimate | None
    curves: Curves | None = field(repr=False, compare=False)


@dataclass(frozen=True)
class Averages:
    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate | None
    auroc: Estimate | None


@dataclass(frozen=True)
class Scores:
    """One reader's answers for one target against the true labels.

    `precision`, `f1` and `auroc` are the positive class's, or the macro average if there is none.
    `confusion` has a row per true class, a column per answer, and a last column for no answer.
    """

    reports: int
    accuracy: Estimate | None
    sensitivity: Estimate | None
    specificity: Estimate | None
    precision: Estimate | None
    f1: Estimate | None
    mcc: Estimate | None
    auroc: Estimate | None
    kappa: Estimate | None
    macro: Averages
    weighted: Averages
    classes: tuple[ClassScores, ...]
    confusion: tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class SecondReader:
    """A second reader and the model on the rows that the reader labelled. `kappa` is between the two."""

    reader: Scores
    model: Scores
    kappa: Estimate | None


@dataclass(frozen=True)
class CalibrationBin:
    reports: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class AllClasses:
    """The measures that change when one of many classes is scored against the rest, as they were before."""

    accuracy: Estimate | None
    mcc: Estimate | None
    kappa: Estimate | None
    calibration_error: Estimate | None
    unflagged_error: Estimate | None


@dataclass(frozen=True)
class TargetEvaluation(Scores):
    """The model's scores for one target. `reports` includes the `unjudged`, but not the `unlabelled`.

    If `positive` is one of many classes, each single measure is of that class against the rest.
    `all_classes`, `classes`, `confusion`, `macro` and `weighted` then keep the classes apart.
    """

    name: str
    positive: Label | None
    unlabelled: int
    unjudged: int
    calibration_error: Estimate | None
    calibration: tuple[CalibrationBin, ...]
    needs_review: Estimate | None
    unflagged_error: Estimate | None
    missed_positives: Estimate | None
    second_reader: SecondReader | None
    all_classes: AllClasses | None = None


@dataclass(frozen=True)
class Disagreement:
    """An answer that differs from the label given. `row` is the place in the results, from 0.

    `status` is what a term pack said, where that was scored as 0 or 1, and `certainty` grades "uncertain".
    """

    row: int
    id: str | None
    target: str
    label: Label
    answer: Label | None
    confidence: float | None
    needs_review: bool
    status: Label | None = None
    certainty: str | None = None


@dataclass(frozen=True)
class StagingAccuracy:
    """`joint` needs all three categories right."""

    joint: Estimate | None
    t: Estimate | None
    n: Estimate | None
    m: Estimate | None


@dataclass(frozen=True)
class RadnlpScores:
    """In the 8th edition, with TX as T0. `coarse` leaves out letters, so T2a is T2, and counts Tis as T1."""

    fine: StagingAccuracy
    coarse: StagingAccuracy


@dataclass(frozen=True)
class Evaluation:
    """`reports` counts those with at least one true label. The joint measures need several targets.

    `disagreements` counts the wrong answers, of which `likely_label_errors` lists some.
    `needs_review` is a share of reports. The three measures after it pool the answers of all targets.
    """

    reports: int
    unlabelled: int
    unjudged: int
    resamples: int
    micro_f1: Estimate | None
    macro_f1: Estimate | None
    joint_accuracy: Estimate | None
    needs_review: Estimate | None
    flagged_answers: Estimate | None
    unflagged_error: Estimate | None
    missed_positives: Estimate | None
    targets: tuple[TargetEvaluation, ...]
    disagreements: int
    likely_label_errors: tuple[Disagreement, ...]
    notes: tuple[str, ...]
    radnlp: RadnlpScores | None = None
    origin: dict[str, str] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return dict(json_ready(self))


@dataclass(frozen=True)
class MethodEvaluation:
    """`difference` is this method's `score` minus the best method's; None for the best itself."""

    method: str
    score: Estimate | None
    difference: Estimate | None
    seconds: float | None
    evaluation: Evaluation


@dataclass(frozen=True)
class Comparison:
    """Methods on the same rows, best first by `measure`: "accuracy" or "macro_f1"."""

    measure: str
    best: str
    methods: tuple[MethodEvaluation, ...]
    notes: tuple[str, ...]
    origin: dict[str, str] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return dict(json_ready(self))
