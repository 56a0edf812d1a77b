"""Scoring a term pack's six statuses against yes-or-no labels."""

from dataclasses import replace
from typing import Any

import numpy as np

from radsift.core.errors import InputError
from radsift.core.labels import label_key
from radsift.core.results import Results
from radsift.core.task import NO_LABEL, Target, Task
from radsift.evaluation.evaluating import LabelColumns
from radsift.rules.term_pack import ANSWERS

UNCERTAIN_RULES = {"positive": 1, "negative": 0}


def as_yes_or_no(results: Results, labels: LabelColumns, uncertain: str) -> tuple[Results, str | None]:
    """The results with 0 and 1 for each target whose labels are not statuses, and the rule in words."""
    if uncertain not in UNCERTAIN_RULES:
        raise InputError(f"--uncertain is one of: {', '.join(UNCERTAIN_RULES)}.")
    positives = {"present": 1, "uncertain": UNCERTAIN_RULES[uncertain]}
    values = np.array([*(positives.get(status, 0) for status in ANSWERS), NO_LABEL], dtype=np.int32)
    targets, codes = list(results.task.targets), results.codes.copy()
    for at, target in enumerate(targets):
        if target.name in labels and set(ANSWERS).isdisjoint(map(label_key, set(labels[target.name]))):
            targets[at], codes[:, at] = Target(target.name, (0, 1), positive=1), values[codes[:, at]]
    if tuple(targets) == results.task.targets:
        return results, None
    rule = f"Present counts as positive, uncertain (and a label of -1) as {uncertain}, all else as negative."
    return replace(results, task=Task(tuple(targets)), codes=codes), rule


def settle_uncertain(labels: LabelColumns, uncertain: str) -> dict[str, list[Any]]:
    """Labels in CheXpert's style, with each -1 put to the same rule."""
    settled = {}
    for name, column in labels.items():
        doubts = {value for value in set(column) if label_key(value) == "-1"}
        settled[name] = [UNCERTAIN_RULES[uncertain] if value in doubts else value for value in column]
    return settled
