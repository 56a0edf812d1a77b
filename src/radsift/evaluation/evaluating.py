"""A model's results against true labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from radsift.core.arrays import Flags, Floats, Ints
from radsift.core.errors import InputError
from radsift.core.labels import encode_labels, healthy_class, label_key
from radsift.core.results import Results
from radsift.core.task import NO_LABEL, Label, Target
from radsift.evaluation.bootstrap import Bootstrap, average, estimate
from radsift.evaluation.measures import Tally, calibration, score
from radsift.evaluation.summaries import Disagreement, Evaluation, SecondReader, TargetEvaluation

LabelColumns = Mapping[str, Sequence[Any]]

MAX_DISAGREEMENTS = 25


@dataclass(frozen=True)
class _Column:
    """One target's codes. `target` includes the true classes that the model lacks."""

    target: Target
    healthy: int | None
    truth: Ints
    answers: Ints
    confidence: Floats
    probabilities: Floats | None

    @property
    def labelled(self) -> Flags:
        return np.asarray(self.truth != NO_LABEL)

    @property
    def judged(self) -> Flags:
        return np.asarray(self.labelled & (self.answers != NO_LABEL))

    @property
    def wrong(self) -> Flags:
        return np.asarray(self.labelled & (self.answers != self.truth))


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
    notes, second_reader = list(notes), second_reader or {}
    _check_columns(labels, results.task.names, len(results), "true labels")
    _check_columns(second_reader, list(labels), len(results), "second reader's labels")
    if ids is not None and len(ids) != len(results):
        raise InputError(f"There are {len(ids):,} ids for {len(results):,} reports.")
    columns = _encode(results, labels, positive, notes)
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
    scored = [_evaluate_target(bootstrap, c, flagged, second_reader.get(c.target.name)) for c in columns]
    leads = [tally.only(column.target.positive) for column, (_, tally) in zip(columns, scored, strict=True)]
    macro_f1 = average(np.array([average(tally.f1) for tally in leads]))
    several = len(columns) > 1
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
        unflagged_error=bootstrap.share(errors_per_row, labels_per_row * ~flagged),
        targets=tuple(target for target, _ in scored),
        likely_label_errors=_disagreements(columns, ids),
        notes=tuple(notes),
    ), macro_f1 if several else scored[0][1].accuracy


def _check_columns(columns: LabelColumns, names: list[str], rows: int, kind: str) -> None:
    for name, values in columns.items():
        if name not in names:
            raise InputError(f"The {kind} are for {name!r}, but the targets are: {', '.join(names)}.")
        if len(values) != rows:
            raise InputError(f"There are {len(values):,} {kind} of {name!r} for {rows:,} reports.")


def _encode(
    results: Results, labels: LabelColumns, positive: Label | None, notes: list[str]
) -> list[_Column]:
    columns, positive_found = [], positive is None
    for place, target in enumerate(results.task.targets):
        if target.name not in labels:
            continue
        keys = [label_key(label) for label in target.classes]
        if label_key(positive) in keys:
            target, positive_found = replace(target, positive=keys.index(label_key(positive))), True
        extended, truth = _encode_matching(target, labels[target.name], "true labels")
        if (truth == NO_LABEL).all():
            notes.append(f"{target.name}: no report has a true label, so it is not scored.")
            continue
        if unknown := extended.classes[len(keys) :]:
            notes.append(
                f"{target.name}: the model has no class {', '.join(map(repr, unknown))}, so the reports "
                f"labelled so ({(truth >= len(keys)).sum():,}) count as wrong."
            )
        healthy = healthy_class(target if len(keys) == 2 else replace(target, positive=None))
        own = results.task.columns[place]
        probabilities = None if results.probabilities is None else results.probabilities[:, own]
        answers, confidence = results.codes[:, place].astype(np.int32), results.confidence[:, place]
        columns.append(_Column(extended, healthy, truth, answers, confidence, probabilities))
    if not columns:
        raise InputError(f"No report has a true label for any of: {', '.join(results.task.names)}.")
    if not positive_found:
        raise InputError(f"The positive class {positive!r} is not a class of any target that is scored.")
    return columns


def _encode_matching(target: Target, values: Sequence[Any], kind: str) -> tuple[Target, Ints]:
    extended, codes = encode_labels(target, values)
    given = codes[codes != NO_LABEL]
    if len(given) and given.min() >= len(target.classes):
        # The values are not quoted: a column chosen by mistake may hold report text.
        raise InputError(
            f"None of the {kind} of {target.name!r} is one of its classes, which are: "
            f"{', '.join(map(repr, target.classes))}. Check the column, or use these names."
        )
    return extended, codes


def _evaluate_target(
    bootstrap: Bootstrap, column: _Column, flagged: Flags, second_reader: Sequence[Any] | None
) -> tuple[TargetEvaluation, Tally]:
    target, truth, answers = column.target, column.truth, column.answers
    scores, tally = score(bootstrap, target, truth, answers, column.probabilities)
    calibration_error, bins = calibration(bootstrap, column.judged, ~column.wrong, column.confidence)
    missed = None
    if target.positive is not None:
        missed = bootstrap.share(~flagged & column.wrong, truth == target.positive)
    elif column.healthy is not None:
        diseased = column.labelled & (truth != column.healthy)
        missed = bootstrap.share(~flagged & (answers == column.healthy), diseased)
    return TargetEvaluation(
        **vars(scores),
        name=target.name,
        positive=None if target.positive is None else target.classes[target.positive],
        unlabelled=int((~column.labelled).sum()),
        unjudged=int((column.labelled & ~column.judged).sum()),
        calibration_error=calibration_error,
        calibration=bins,
        unflagged_error=bootstrap.share(column.wrong, column.labelled & ~flagged),
        missed_positives=missed,
        second_reader=None if second_reader is None else _score_reader(bootstrap, column, second_reader),
    ), tally


def _score_reader(bootstrap: Bootstrap, column: _Column, values: Sequence[Any]) -> SecondReader:
    target, reader = _encode_matching(column.target, values, "second reader's labels")
    shared = column.labelled & (reader != NO_LABEL)
    if not shared.any():
        raise InputError(f"No report has both a true label and a second reader's label for {target.name!r}.")
    truth, reader = np.where(shared, column.truth, NO_LABEL), np.where(shared, reader, NO_LABEL)
    return SecondReader(
        reader=score(bootstrap, target, truth, reader)[0],
        model=score(bootstrap, target, truth, column.answers)[0],
        kappa=estimate(Tally.of(bootstrap, len(target.classes), reader, column.answers).kappa),
    )


def _disagreements(columns: list[_Column], ids: Sequence[str] | None) -> tuple[Disagreement, ...]:
    found = []
    for column in columns:
        name, classes = column.target.name, column.target.classes
        rows = np.flatnonzero(column.judged & column.wrong & ~np.isnan(column.confidence))
        for row in rows[np.argsort(-column.confidence[rows], kind="stable")[:MAX_DISAGREEMENTS]].tolist():
            label, answer = classes[column.truth[row]], classes[column.answers[row]]
            report_id = None if ids is None else ids[row]
            found.append(Disagreement(row, report_id, name, label, answer, float(column.confidence[row])))
    return tuple(sorted(found, key=lambda each: -each.confidence)[:MAX_DISAGREEMENTS])
