"""The orders of review. Each measure is of shape (reports, targets), and is summed to rank whole reports."""

from collections.abc import Sequence

import numpy as np

from radsift.classifier.model import Model
from radsift.classifier.review import is_doubtful
from radsift.core.arrays import Flags, Floats
from radsift.core.labeller import Labeller
from radsift.core.results import NO_SPAN, Results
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


def doubt(questions: Sequence[Question], results: Results) -> Floats:
    """How likely each answer is to be wrong.

    Rules give no confidence. Their doubtful answers are those to settle, and those that a report contradicts.
    """
    if results.probabilities is not None:
        return np.asarray(np.nan_to_num(1 - results.confidence.astype(float)))
    is_open = np.column_stack(
        [
            np.array([*(label is None for label in questions[at].labels), True])[codes]
            for at, codes in enumerate(results.codes.T)
        ]
    )
    if results.rules is None:
        is_asked = [target.derivation is None for target in results.task.targets]
        is_open |= (results.evidence[:, :, 1:, 0] != NO_SPAN).any(axis=2) & is_asked
    return is_open.astype(float)


def flags(model: Labeller, doubts: Floats, results: Results) -> Flags:
    """Which answers need review. A stager does not say which of a flagged report's do."""
    if isinstance(model, Model):
        return is_doubtful(model.task, model.thresholds, results.codes, results.confidence)
    return np.asarray((doubts > 0) | (results.needs_review[:, None] & (results.rules is not None)))


def certainty(doubts: Floats, results: Results) -> Floats:
    """Lowest for the reports to review first: minus the expected number of wrong answers.

    Under rules the flagged reports come first, those with most doubts in the lead.
    """
    if results.probabilities is not None:
        return np.asarray(-doubts.sum(axis=1))
    return np.asarray(-(1 + doubts.mean(axis=1)) * results.needs_review)
