"""Labels that the user gives, which take the place of the model's answers."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from radsift.core.arrays import Flags, Ints
from radsift.core.derivation import NO, YES, allowed, finds_others, has_others, is_found
from radsift.core.doubts import Doubt, any_doubt
from radsift.core.errors import InputError
from radsift.core.labeller import Labeller, label_batch
from radsift.core.labels import label_key
from radsift.core.reports import ReportBatch
from radsift.core.results import NO_SPAN, Results, no_evidence
from radsift.core.task import NO_LABEL, Opposite, Target, Task
from radsift.formats.column_names import column_key
from radsift.formats.label_files import shown_id

# As the worklist exports a term pack's answers, and as CheXpert writes them.
_STATUSES = {"1": "present", "0": "absent", "-1": "uncertain"}


def label_columns(task: Task) -> tuple[str, ...]:
    """The optional columns to read for a task: its targets, and those that `holds_answers` looks for."""
    return (*task.names, *answer_columns(task))


def holds_answers(task: Task, columns: Collection[str]) -> bool:
    """In a table that `predict` wrote, the targets' columns are not a person's labels."""
    return all(name in columns for name in answer_columns(task))


def answer_columns(task: Task) -> tuple[str, str]:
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
    codes = np.column_stack([given_codes(target, batch) for target in model.task.targets])
    kept = {name: cells for name, cells in batch.columns.items() if name not in model.task.names}
    # The evidence tells whether a finding that is no target stands against `no_finding`.
    needs_evidence = any(has_others(target.derivation) for target in model.task.targets)
    results, is_given = _overruled(label_batch(model, batch, evidence=evidence or needs_evidence), codes)
    if not evidence:
        results = replace(results, evidence=no_evidence(*codes.shape), terms=None, cues=None)
    return replace(batch, columns=kept), results, is_given


def _known_labels(target: Target) -> dict[str | None, int]:
    known = {label_key(label): code for code, label in enumerate(target.classes)} | {None: NO_LABEL}
    if target.is_status:
        known |= {label: known[status] for label, status in _STATUSES.items()}
    return known


def given_codes(target: Target, batch: ReportBatch) -> Ints:
    cells, known = batch.columns.get(target.name) or [None] * len(batch), _known_labels(target)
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


def _overruled(results: Results, given: Ints) -> tuple[Results, Flags]:
    """The results with the given labels and all that follows from them, and which cells are as given.

    A label given for a derived target stands unless its sources rule it out and one of them is given too.
    """
    task, is_given = results.task, given != NO_LABEL
    codes = np.where(is_given, given, results.codes)
    is_settled, is_replaced, is_at_odds = is_given.copy(), is_given.copy(), np.zeros_like(is_given)
    for at, target in enumerate(task.targets):
        if not (sources := task.sources(target)):
            continue
        follows = is_given[:, sources].any(axis=1)
        is_corrected = (codes[:, sources] != results.codes[:, sources]).any(axis=1)
        is_complete = is_given[:, sources].all(axis=1)
        is_settled[:, at] |= is_complete
        for row, possible in _possible(results, given, at):
            if is_given[row, at] and (not possible or given[row, at] in possible):
                continue
            is_at_odds[row, at] = is_given[row, at]
            if follows[row]:
                # The model may know more or less than its labels say, as of a T1 tumour with no size.
                answer = results.codes[row, at]
                holds = answer in possible or (answer == NO_LABEL and not is_complete[row])
                is_replaced[row, at] = is_corrected[row] or not holds
                derived = possible[0] if len(possible) == 1 else NO_LABEL
                codes[row, at] = derived if is_replaced[row, at] else answer
                is_given[row, at] = False
    doubts = results.doubts.copy()
    if results.probabilities is None:
        # One finding may include another that has just been corrected.
        doubts[(doubts == 0) & (codes != results.codes).any(axis=1, keepdims=True)] = Doubt.BESIDE_CORRECTION
    doubts[is_settled], doubts[is_at_odds] = Doubt.NONE, Doubt.AT_ODDS
    overruled = replace(results, codes=codes, needs_review=any_doubt(doubts), doubts=doubts)
    return _without_grounds(overruled, is_replaced), is_given


def _possible(results: Results, given: Ints, at: int) -> Iterator[tuple[int, list[int]]]:
    """Each report with a label given for a derived target or its sources, and the classes left possible."""
    target = results.task.targets[at]
    derivation, sources = target.derivation, results.task.sources(target)
    assert derivation
    codes, columns = np.where(given == NO_LABEL, results.codes, given), []
    for source in sources:
        own = results.task.targets[source]
        labels = (
            np.where(is_found(own)[:-1], YES, NO).tolist()
            if isinstance(derivation, Opposite)
            else own.classes
        )
        columns.append(np.array([*map(str, labels), None])[codes[:, source]])
    if has_others(derivation):
        # A label given for the target itself overrules the model on the other findings.
        is_unknown = (given[:, at] != NO_LABEL) | (results.codes[:, at] == NO_LABEL)
        columns.append(
            np.where(is_unknown, np.array(None), np.where(finds_others(results, at, sources), YES, NO))
        )
    known = _known_labels(target)
    for row in np.flatnonzero((given[:, [at, *sources]] != NO_LABEL).any(axis=1)).tolist():
        yield (
            row,
            [known[label_key(label)] for label in allowed(derivation, tuple(own[row] for own in columns))],
        )


def _without_grounds(results: Results, is_replaced: Flags) -> Results:
    """What the model said for its answers does not hold for those that replace them."""

    def blanked(cells: Any, blank: float) -> Any:
        return None if cells is None else np.where(is_replaced.T, blank, cells.T).T

    probabilities, rules = results.probabilities, results.rules
    if probabilities is not None:
        probabilities = np.where(
            is_replaced.repeat(np.diff(results.task.bounds), axis=1), np.nan, probabilities
        )
    if rules is not None:
        rules = [
            tuple(None if replaced else rule for rule, replaced in zip(own, flags, strict=True))
            for own, flags in zip(rules, is_replaced.tolist(), strict=True)
        ]
    return replace(
        results,
        confidence=blanked(results.confidence, np.nan),
        evidence=blanked(results.evidence, NO_SPAN),
        terms=blanked(results.terms, NO_SPAN),
        cues=blanked(results.cues, NO_SPAN),
        certainties=blanked(results.certainties, NO_LABEL),
        ranges=blanked(results.ranges, NO_LABEL),
        probabilities=probabilities,
        rules=rules,
    )
