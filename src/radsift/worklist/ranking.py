"""The orders of review. Each measure is of shape (reports, targets), and is summed to rank whole reports."""

from collections.abc import Sequence

import numpy as np

from radsift.core.arrays import Floats
from radsift.core.results import Results
from radsift.worklist.questions import Question


def suspicion(questions: Sequence[Question], results: Results) -> Floats:
    """How likely each answer is to be a finding, or how grave a class it is."""
    columns = []
    for at, target in enumerate(results.task.targets):
        weights = np.array([*questions[at].suspicion[: len(target.classes)], 0], dtype=float)
        if results.probabilities is not None:
            columns.append(np.nan_to_num(results.probabilities[:, results.task.columns[at]] @ weights[:-1]))
        else:
            columns.append(weights[results.codes[:, at]])
    return np.column_stack(columns)


def doubt(results: Results) -> Floats:
    """How likely each answer is to be wrong. Rules give no confidence, so their flags stand for it."""
    if results.probabilities is None:
        return results.flags.astype(float)
    return np.asarray(np.nan_to_num(1 - results.confidence.astype(float)))


def certainty(doubts: Floats, results: Results) -> Floats:
    """Lowest for the reports to review first: the flagged, by their expected number of wrong answers."""
    return np.asarray(-doubts.mean(axis=1) - results.needs_review)
