"""Which figures are shown under which names, for the terminal and the pages alike."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

from radsift.core.card import ModelCard
from radsift.evaluation.summaries import Comparison, Disagreement, Evaluation, TargetEvaluation
from radsift.render.cells import EXACT, Table, Value, figure, interval

MAX_MATRIX_CLASSES = 40

_NO_ANSWER = "(no answer)"
_DETECTION = {
    "Sensitivity": "sensitivity",
    "Specificity": "specificity",
    "Precision": "precision",
    "F1": "f1",
}
_RANKING = {"MCC": "mcc", "AUROC": "auroc"}
_MACRO = {"Macro precision": "macro.precision", "Macro recall": "macro.recall", "Macro F1": "macro.f1"}
_MACRO_AUROC = {"Macro AUROC": "macro.auroc"}
_CALIBRATION = {"Calibration error": "calibration_error"}
_UNFLAGGED = {"Wrong among unflagged": "unflagged_error"}
_MISSED = {"Positives missed unflagged": "missed_positives"}
_TRUST = _CALIBRATION | _UNFLAGGED | _MISSED
_ALL_CLASSES = {"Accuracy": "accuracy", "MCC": "mcc"} | _CALIBRATION | _UNFLAGGED
_JOINT = {"Macro F1": "macro_f1", "Micro F1": "micro_f1", "Joint accuracy": "joint_accuracy"}
_REVIEW = {"Needs review": "needs_review"} | _UNFLAGGED
_JOINT_REVIEW = (
    {"Reports flagged": "needs_review", "Answers flagged": "flagged_answers"} | _UNFLAGGED | _MISSED
)


def scope(evaluation: Evaluation) -> str:
    """What was counted, and how."""
    parts = [f"Reports scored: {evaluation.reports:,}."]
    if evaluation.unjudged:
        parts.append(f"Of those, not judged: {evaluation.unjudged:,}.")
    if evaluation.unlabelled:
        parts.append(f"Left out for lack of a true label: {evaluation.unlabelled:,}.")
    if evaluation.resamples:
        parts.append(f"Brackets hold 95% intervals: bootstrap, or exact ({EXACT}).")
    return " ".join(parts)


def overviews(evaluation: Evaluation) -> list[Table]:
    """The headline measures, one to a row. Those of different questions never share a table."""
    first = evaluation.targets[0]
    if len(evaluation.targets) > 1:
        groups = {f"All {len(evaluation.targets)} targets": _pick(evaluation, _JOINT | _JOINT_REVIEW)}
    else:
        groups = {target_title(first): _headlines(evaluation)}
        if first.all_classes:
            title = f"{first.name} (all {len(first.classes)} classes)"
            groups[title] = _pick(first.all_classes, _ALL_CLASSES) | _pick(first, _MACRO)
    return [
        Table(title, ("Measure", "Value"), [row for row in measures.items() if row[1]], lead=("Value",))
        for title, measures in groups.items()
    ]


def radnlp_tables(evaluation: Evaluation) -> list[Table]:
    if (scores := evaluation.radnlp) is None:
        return []
    rows: list[tuple[Value, ...]] = [
        (name.capitalize(), getattr(scores.fine, name), getattr(scores.coarse, name))
        for name in ("joint", "t", "n", "m")
    ]
    caption = (
        "In this table TX counts as T0, N2a and N2b as N2, and M1c1 and M1c2 as M1c. "
        "Coarse leaves out the letters, and counts Tis as T1."
    )
    return [Table("RadNLP's measures", ("Accuracy", "Fine", "Coarse"), rows, ("Fine", "Coarse"), caption)]


def target_title(target: TargetEvaluation) -> str:
    return target.name if target.positive is None else f"{target.name} (positive class: {_positive(target)})"


def target_tables(evaluation: Evaluation) -> list[Table]:
    """Several targets, one to a row."""
    detection, averages, overall, trust = [], [], [], []
    for target in evaluation.targets:
        name: dict[str, Value] = {"Target": target.name}
        if target.positive is None:
            averages.append(name | _pick(target, _MACRO | _MACRO_AUROC))
        else:
            cases = next(each.reports for each in target.classes if each.label == target.positive)
            measures = _pick(target, _DETECTION | {"AUROC": "auroc"})
            detection.append(name | {"Class": _positive(target), "Cases": cases} | measures)
        if target.all_classes:
            overall.append(name | _pick(target.all_classes, _ALL_CLASSES))
            name = {"Target": f"{target.name} ({_positive(target)})"}
        measures = (
            {"Accuracy": "accuracy", "MCC": "mcc"} | _CALIBRATION | {"Flagged": "needs_review"} | _TRUST
        )
        trust.append(name | {"No label": target.unlabelled or None} | _pick(target, measures))
    return [
        _table("Positive class of each target", detection, "F1"),
        _table("Averages over each target's classes", averages, "Macro F1"),
        _table("Each target", trust),
        _table("All classes of each target", overall),
    ]


def class_table(target: TargetEvaluation) -> Table:
    measures = {"Precision": "precision", "Recall": "recall", "F1": "f1"}
    rows = [
        {"Class": str(each.label), "Reports": each.reports} | _pick(each, measures | _RANKING)
        for each in target.classes
    ]
    for name, averages in (("macro average", target.macro), ("weighted average", target.weighted)):
        rows.append({"Class": name} | _pick(averages, measures | {"AUROC": "auroc"}))
    return _table("Each class", rows, "F1")


def confusion_table(target: TargetEvaluation, max_classes: int = MAX_MATRIX_CLASSES) -> Table:
    """The confusion matrix, or its largest errors if there are too many classes for one."""
    labels = [str(each.label) for each in target.classes]
    answers = [*labels, _NO_ANSWER] if target.unjudged else labels
    if len(labels) <= max_classes:
        rows: list[list[Value]] = [
            [label, *row[: len(answers)]] for label, row in zip(labels, target.confusion, strict=True)
        ]
        return Table(f"Confusion: {target.name}", ("True \\ answer", *answers), rows, chart="matrix")
    errors = [
        (labels[true], answers[answer], count)
        for true, row in enumerate(target.confusion)
        for answer, count in enumerate(row)
        if count and answer != true
    ]
    errors.sort(key=lambda error: -error[2])
    return Table("Commonest confusions", ("True", "Answer", "Reports"), errors[:10])


def reader_tables(evaluation: Evaluation, model_name: str = "Model") -> list[Table]:
    tables = []
    for target in evaluation.targets:
        if second := target.second_reader:
            measures = _measures_of(target) | {"MCC": "mcc", "Kappa with the true labels": "kappa"}
            model, reader = _pick(second.model, measures), _pick(second.reader, measures)
            columns = ("Measure", model_name, "Second reader")
            caption = (
                f"On the {second.reader.reports:,} reports that the second reader labelled. Kappa between "
                f"model and reader: {figure(second.kappa)} {interval(second.kappa)}"
            )
            rows = [(name, model[name], reader[name]) for name in measures]
            tables.append(Table(f"Second reader: {target_title(target)}", columns, rows, columns, caption))
    return tables


def disagreement_table(evaluation: Evaluation, most: int | None = None) -> Table:
    listed = evaluation.likely_label_errors[:most]
    rows: list[dict[str, Value]] = [
        {
            "Report": report_name(each),
            "Target": each.target if len(evaluation.targets) > 1 else None,
            "Label given": str(each.label),
            "Model": answer_given(each),
            "Confidence": each.confidence,
            "Flagged": ("yes" if each.needs_review else "no") if each.confidence is None else None,
        }
        for each in listed
    ]
    if any(each.confidence is None for each in listed):
        title, order = "Disagreements", "each kind of error in turn"
    else:
        title, order = "Likely label errors", "the most confident first"
    caption = (
        f"Answers that differ from the label given: {evaluation.disagreements:,}. "
        f"Shown: {len(listed):,}, {order}. Either the answer or the label may be wrong."
    )
    return _table(title, rows, caption=caption)


def report_name(error: Disagreement) -> str:
    return f"row {error.row + 1}" if error.id is None else error.id


def answer_given(error: Disagreement) -> str:
    if error.answer is None:
        return _NO_ANSWER
    said = ", ".join(str(each) for each in (error.status, error.certainty) if each)
    return f"{error.answer} ({said})" if said else str(error.answer)


def comparison_tables(comparison: Comparison) -> list[Table]:
    """The ranking, the other measures, and F1 for each target or class."""
    several = comparison.measure == "macro_f1"
    measure, first = "Macro F1" if several else "Accuracy", comparison.methods[0].evaluation.targets[0]
    ranking: list[dict[str, Value]] = []
    details: dict[str, dict[str, Value]] = {}
    f1s: dict[str, dict[str, Value]] = {}
    for each in comparison.methods:
        method, targets = each.method, each.evaluation.targets
        ranking.append(
            {
                "Method": method,
                measure: each.score,
                "Minus the best": each.difference,
                "Seconds": each.seconds,
            }
        )
        if several:
            others = _pick(each.evaluation, _JOINT | _JOINT_REVIEW)
            parts = [(target.name, target.f1) for target in targets]
        else:
            others = _headlines(each.evaluation)
            parts = [(str(scores.label), scores.f1) for scores in targets[0].classes]
        for name, value in others.items():
            if name != measure:
                details.setdefault(name, {"Measure": name})[method] = value
        for name, f1 in parts:
            f1s.setdefault(name, {"Target" if several else "Class": name})[method] = f1
    defined = [row for row in details.values() if any(list(row.values())[1:])]
    caption = "Differences are paired. An interval that includes 0 does not show that a method is worse."
    return [
        _table("Ranking", ranking, measure, "Minus the best", caption=caption if len(ranking) > 1 else ""),
        _table("Other measures" if several else f"Other measures: {target_title(first)}", defined),
        _table(f"F1 of each {'target' if several else 'class'}", list(f1s.values())),
        *reader_tables(comparison.methods[0].evaluation, comparison.best),
    ]


def card_tables(card: ModelCard) -> list[Table]:
    return [Table(table.title, table.columns, table.rows, chart=table.chart) for table in card.tables]


def _positive(target: TargetEvaluation) -> str:
    return f"{target.positive}{', against the rest' if target.all_classes else ''}"


def _headlines(evaluation: Evaluation) -> dict[str, Any]:
    (target,) = evaluation.targets
    ranking = {"MCC": "mcc"} | _MACRO_AUROC if target.positive is None else _RANKING
    measures = _pick(target, _measures_of(target) | ranking | _CALIBRATION)
    return measures | _pick(evaluation, _REVIEW) | _pick(target, _TRUST)


def _measures_of(target: TargetEvaluation) -> dict[str, str]:
    return {"Accuracy": "accuracy"} | (_MACRO if target.positive is None else _DETECTION)


def _pick(source: object, measures: Mapping[str, str]) -> dict[str, Any]:
    return {name: attrgetter(path)(source) for name, path in measures.items()}


def _table(title: str, rows: Sequence[Mapping[str, Any]], *lead: str, caption: str = "") -> Table:
    """A table without the columns that are undefined in every row."""
    names = rows[0] if rows else ()
    columns = [name for name in names if any(row.get(name) is not None for row in rows)]
    return Table(title, columns, [[row.get(name) for name in columns] for row in rows], lead, caption)
