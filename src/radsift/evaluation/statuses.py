"""Scoring a term pack's six statuses against yes-or-no labels."""

from dataclasses import replace
from typing import Any

import numpy as np

from radsift.core.arrays import Flags
from radsift.core.errors import InputError
from radsift.core.labels import label_key
from radsift.core.results import CERTAINTIES, Results
from radsift.core.task import NO_LABEL, Target, Task
from radsift.evaluation.columns import LabelColumns
from radsift.rules.term_pack import ANSWERS

# The grades of `uncertain` that each rule counts as positive.
UNCERTAIN_RULES = {"positive": CERTAINTIES, "probable": ("probable", "differential"), "negative": ()}
_IN_WORDS = {
    "positive": "uncertain (and a label of -1) as 1",
    "probable": "probable and differential findings (and a label of -1) as 1",
    "negative": "uncertain (and a label of -1) as 0",
}


def counts_as_present(results: Results, uncertain: str) -> Flags:
    """Shape (reports, targets): whether a status is a finding, by one of UNCERTAIN_RULES."""
    if uncertain not in UNCERTAIN_RULES:
        raise InputError(f"--uncertain is one of: {', '.join(UNCERTAIN_RULES)}.")
    is_positive = results.codes == ANSWERS.index("present")
    if results.certainties is not None:
        is_positive |= np.isin(results.certainties, list(map(CERTAINTIES.index, UNCERTAIN_RULES[uncertain])))
    return np.asarray(is_positive)


def as_yes_or_no(results: Results, labels: LabelColumns, uncertain: str) -> tuple[Results, str | None]:
    """The results with 0 and 1 for each target whose labels are not statuses, and the rule in words."""
    values = np.where(results.codes == NO_LABEL, NO_LABEL, counts_as_present(results, uncertain))
    targets, codes = list(results.task.targets), results.codes.copy()
    for at, target in enumerate(targets):
        if target.name in labels and set(ANSWERS).isdisjoint(map(label_key, set(labels[target.name]))):
            targets[at], codes[:, at] = Target(target.name, (0, 1), positive=1), values[:, at]
    if tuple(targets) == results.task.targets:
        return results, None
    rule = f"Present is scored as 1, {_IN_WORDS[uncertain]}, and all else as 0."
    return replace(results, task=Task(tuple(targets)), codes=codes), rule


def settle_uncertain(labels: LabelColumns, uncertain: str) -> dict[str, list[Any]]:
    """Labels in CheXpert's style, with each -1 put to the same rule."""
    settled = {}
    for name, column in labels.items():
        doubts = {value for value in set(column) if label_key(value) == "-1"}
        settled[name] = [
            int(bool(UNCERTAIN_RULES[uncertain])) if value in doubts else value for value in column
        ]
    return settled
