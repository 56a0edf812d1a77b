"""Labels that the user gives, which take the place of the model's answers."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from radsift.core.arrays import Flags, Ints
from radsift.core.errors import InputError
from radsift.core.labeller import Labeller, label_batch
from radsift.core.labels import label_key
from radsift.core.reports import ReportBatch
from radsift.core.results import NO_SPAN, Results
from radsift.core.task import NO_LABEL, Target, Task
from radsift.formats.column_names import column_key
from radsift.formats.label_files import shown_id
from radsift.rules.term_pack import ANSWERS

# As the worklist exports a term pack's answers, and as CheXpert writes them.
_STATUSES = {"1": "present", "0": "absent", "-1": "uncertain"}


def label_columns(task: Task) -> tuple[str, ...]:
    """The optional columns to read for a task: its targets, and those that `holds_answers` looks for."""
    return (*task.names, *_answer_columns(task))


def holds_answers(task: Task, columns: Collection[str]) -> bool:
    """In a table that `predict` wrote, the targets' columns are not a person's labels."""
    return all(name in columns for name in _answer_columns(task))


def _answer_columns(task: Task) -> tuple[str, str]:
    return f"{task.names[0]}_confidence", "needs_review"


def arrange_columns(batch: ReportBatch, task: Task, keep: Sequence[str], with_labels: bool) -> ReportBatch:
    """The kept columns, with one named like a target as `<target>_given`; then the labels, by target."""
    renamed = {column_key(name): f"{name}_given" for name in task.names}
    columns = {renamed.get(column_key(name), name): batch.columns[name] for name in keep}
    if len(columns) < len(keep):
        raise InputError("Two columns of --keep would both be named <target>_given. Leave one out.")
    if with_labels:
        if holds_answers(task, batch.columns):
            raise InputError(
                "An input or --labels table holds a model's answers, which would pass for given labels. "
                "Use the original reports, and tables of labels alone."
            )
        labels = {name: batch.columns[name] for name in task.names if name in batch.columns}
        if not labels:
            raise InputError(f"--labels has no column for any of the targets: {', '.join(task.names)}.")
        columns |= labels
    return replace(batch, columns=columns)


def answer_batch(
    model: Labeller, batch: ReportBatch, *, evidence: bool, with_labels: bool
) -> tuple[ReportBatch, Results, Flags | None]:
    """`with_labels`, the columns named after targets move into the results. The flags say which cells."""
    if not with_labels:
        return batch, label_batch(model, batch, evidence=evidence), None
    codes = np.column_stack([_codes(target, batch) for target in model.task.targets])
    kept = {name: cells for name, cells in batch.columns.items() if name not in model.task.names}
    results = _overruled(label_batch(model, batch, evidence=evidence), codes)
    return replace(batch, columns=kept), results, codes != NO_LABEL


def _codes(target: Target, batch: ReportBatch) -> Ints:
    cells = batch.columns.get(target.name) or [None] * len(batch)
    known = {label_key(label): code for code, label in enumerate(target.classes)} | {None: NO_LABEL}
    if target.classes == ANSWERS:
        known |= {label: known[status] for label, status in _STATUSES.items()}
    code_of = {}
    for cell in dict.fromkeys(cells):
        if (key := label_key(cell)) not in known:
            # The cell is not quoted: a column of the same name may hold report text.
            raise InputError(
                f"The {target.name!r} given for the report {shown_id(batch.ids[cells.index(cell)])} is not "
                f"one of the model's: {', '.join(map(str, target.classes))}. Correct it, or leave it blank."
            )
        code_of[cell] = known[key]
    return np.array([code_of[cell] for cell in cells], dtype=np.int32)


def _overruled(results: Results, codes: Ints) -> Results:
    is_given = codes != NO_LABEL

    def unquoted(spans: Ints) -> Ints:
        return np.where(is_given[:, :, None, None], NO_SPAN, spans)

    needs_review, probabilities, rules = results.needs_review, results.probabilities, results.rules
    if probabilities is None:
        # A rule's answer, such as the stage, may follow from one that has just been corrected.
        needs_review = needs_review | (is_given & (codes != results.codes)).any(axis=1)
    else:
        probabilities = np.where(is_given.repeat(np.diff(results.task.bounds), axis=1), np.nan, probabilities)
    if rules is not None:
        rules = [
            tuple(None if given else rule for rule, given in zip(own, flags, strict=True))
            for own, flags in zip(rules, is_given.tolist(), strict=True)
        ]
    return replace(
        results,
        codes=np.where(is_given, codes, results.codes),
        confidence=np.where(is_given, np.nan, results.confidence),
        needs_review=needs_review & ~is_given.all(axis=1),
        evidence=unquoted(results.evidence),
        terms=None if results.terms is None else unquoted(results.terms),
        cues=None if results.cues is None else unquoted(results.cues),
        probabilities=probabilities,
        rules=rules,
    )
