"""A model's results against true labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from radsift.core.arrays import Flags, Floats, Ints
from radsift.core.errors import InputError
from radsift.core.health import clear_classes
from radsift.core.results import Results
from radsift.core.task import NO_LABEL, Label
from radsift.evaluation.bootstrap import Bootstrap, average, estimate
from radsift.evaluation.columns import Column, LabelColumns, encode_columns
from radsift.evaluation.disagreements import list_disagreements
from radsift.evaluation.measures import Tally, calibration, score
from radsift.evaluation.summaries import AllClasses, Evaluation, SecondReader, TargetEvaluation


def evaluate_results(
    results: Results,
    labels: LabelColumns,
    *,
    ids: Sequence[str] | None = None,
    clusters: Ints | None = None,
    second_reader: LabelColumns | None = None,
    positive: Label | None = None,
    notes: Sequence[str] = (),
    seed: int = 0,
    resamples: int = 1000,
) -> Evaluation:
    """Score `results` against `labels`, which maps some or all target names to true labels as typed.

    Rows without a true label are left out. Reports that could not be judged count as wrong.
    Rows with the same id in `clusters` (a patient, or identical text) are resampled together.
    """
    bootstrap = Bootstrap(len(results), clusters, resamples, seed)
    return evaluate_with(bootstrap, results, labels, ids, second_reader, positive, notes)[0]


def evaluate_with(
    bootstrap: Bootstrap,
    results: Results,
    labels: LabelColumns,
    ids: Sequence[str] | None,
    second_reader: LabelColumns | None,
    positive: Label | None,
    notes: Sequence[str],
) -> tuple[Evaluation, Floats]:
    """The evaluation, and the draws of its headline measure."""
    if ids is not None and len(ids) != len(results):
        raise InputError(f"There are {len(ids):,} ids for {len(results):,} reports.")
    columns, own_notes = encode_columns(results, labels, second_reader or {}, positive)
    notes = [*notes, *own_notes]
    labels_per_row = np.sum([column.labelled for column in columns], axis=0)
    errors_per_row = np.sum([column.wrong for column in columns], axis=0)
    labelled = labels_per_row > 0
    unjudged = np.any([column.labelled & ~column.judged for column in columns], axis=0)
    flagged = results.needs_review | unjudged
    if unjudged.any():
        notes.append(
            f"Reports that could not be judged ({unjudged.sum():,}) count as wrong answers and as needing "
            "review. AUROC and calibration leave them out."
        )
    scored = [_evaluate_target(bootstrap, column) for column in columns]
    leads = [tally.only(column.target.positive) for column, (_, tally) in zip(columns, scored, strict=True)]
    macro_f1 = average(np.array([average(tally.f1) for tally in leads]))
    several = len(columns) > 1
    passed = np.sum([column.labelled & ~column.flagged for column in columns], axis=0)
    wrongly_passed = np.sum([column.wrong & ~column.flagged for column in columns], axis=0)
    misses = [each for column in columns if (each := _misses(column))]
    all_right = bootstrap.share(errors_per_row == 0, labels_per_row == len(columns))
    return Evaluation(
        reports=int(labelled.sum()),
        unlabelled=int((~labelled).sum()),
        unjudged=int(unjudged.sum()),
        resamples=bootstrap.resamples,
        micro_f1=estimate(Tally.pooled(leads).f1[0]) if several else None,
        macro_f1=estimate(macro_f1) if several else None,
        joint_accuracy=all_right if several else None,
        needs_review=bootstrap.share(flagged, labelled),
        flagged_answers=bootstrap.share(labels_per_row - passed, labels_per_row) if several else None,
        unflagged_error=bootstrap.share(wrongly_passed, passed),
        missed_positives=bootstrap.share(*np.sum(misses, axis=0)) if several and misses else None,
        targets=tuple(target for target, _ in scored),
        disagreements=int(errors_per_row.sum()),
        likely_label_errors=list_disagreements(columns, ids),
        notes=tuple(notes),
    ), macro_f1 if several else scored[0][1].accuracy


def _misses(column: Column) -> tuple[Flags, Flags] | None:
    """The positives that were missed with no flag, and all the positives."""
    if (positive := column.target.positive) is not None:
        return ~column.flagged & column.wrong & (column.truth == positive), column.truth == positive
    if not (clear := clear_classes(column.target)):
        return None
    is_positive = column.labelled & ~np.isin(column.truth, clear)
    return ~column.flagged & np.isin(column.answers, clear) & is_positive, is_positive


def _evaluate_target(bootstrap: Bootstrap, column: Column) -> tuple[TargetEvaluation, Tally]:
    target, truth, answers, flagged = column.target, column.truth, column.answers, column.flagged
    scores, tally = score(bootstrap, target, truth, answers, column.probabilities)
    calibration_error, bins = calibration(bootstrap, column.judged, ~column.wrong, column.confidence)
    misses = _misses(column)
    found = TargetEvaluation(
        **vars(scores),
        name=target.name,
        positive=None if target.positive is None else target.classes[target.positive],
        unlabelled=int((~column.labelled).sum()),
        unjudged=int((column.labelled & ~column.judged).sum()),
        calibration_error=calibration_error,
        calibration=bins,
        needs_review=bootstrap.share(flagged, column.labelled),
        unflagged_error=bootstrap.share(column.wrong, column.labelled & ~flagged),
        missed_positives=bootstrap.share(*misses) if misses else None,
        second_reader=None if column.reader is None else _score_reader(bootstrap, column, column.reader),
    )
    if column.whole:
        whole = _evaluate_target(bootstrap, replace(column.whole, reader=None))[0]
        overall = AllClasses(
            whole.accuracy, whole.mcc, whole.kappa, whole.calibration_error, whole.unflagged_error
        )
        by_class = {name: getattr(whole, name) for name in ("classes", "confusion", "macro", "weighted")}
        found = replace(found, all_classes=overall, **by_class)
    return found, tally


def _score_reader(bootstrap: Bootstrap, column: Column, second: Column) -> SecondReader:
    target, shared = second.target, second.judged
    if not shared.any():
        raise InputError(f"No report has both a true label and a second reader's label for {target.name!r}.")
    truth, reader = np.where(shared, column.truth, NO_LABEL), np.where(shared, second.answers, NO_LABEL)
    return SecondReader(
        reader=score(bootstrap, target, truth, reader)[0],
        model=score(bootstrap, target, truth, column.answers)[0],
        kappa=estimate(Tally.of(bootstrap, len(target.classes), reader, column.answers).kappa),
    )
