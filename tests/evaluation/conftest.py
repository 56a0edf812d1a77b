import numpy as np
import pytest

from radsift.core.results import Results, no_evidence
from radsift.core.task import NO_LABEL, Target, Task


def _results(targets, probabilities, needs_review=None):
    """The answers that `probabilities` imply. A row of NaN is a report that could not be judged."""
    probabilities = [np.array(each, dtype=float) for each in probabilities]
    confidence = np.column_stack([each.max(axis=1) for each in probabilities])
    codes = np.column_stack([each.argmax(axis=1) for each in probabilities])
    codes[np.isnan(confidence)] = NO_LABEL
    rows = len(codes)
    return Results(
        Task(tuple(targets)),
        ["Secret wording."] * rows,
        codes,
        confidence,
        np.zeros(rows, dtype=bool) if needs_review is None else np.array(needs_review, dtype=bool),
        ["empty report" if code == NO_LABEL else None for code in codes[:, 0]],
        no_evidence(rows, len(targets)),
        np.hstack(probabilities),
    )


@pytest.fixture
def binary_results():
    """Results for one target, "label", from each report's probability of being abnormal."""

    def build(abnormal, needs_review=None):
        target = Target("label", ("abnormal", "normal"), 0)
        return _results([target], [[(each, 1 - each) for each in abnormal]], needs_review)

    return build


@pytest.fixture
def random_results():
    """Results of a middling model, with tied scores, and the true labels. Labels equal their codes."""

    def build(sizes, rows=400, seed=0):
        random = np.random.default_rng(seed)
        targets, probabilities, labels = [], [], {}
        for place, size in enumerate(sizes):
            targets.append(Target(f"t{place}", tuple(range(size)), 1 if size == 2 else None))
            truth = random.choice(size, rows, p=np.arange(size, 0, -1) / (size * (size + 1) / 2))
            scores = np.exp(np.round(random.normal(size=(rows, size)) + 1.5 * np.eye(size)[truth], 1))
            probabilities.append(np.round(scores / scores.sum(axis=1, keepdims=True), 7))
            labels[f"t{place}"] = truth
        return _results(targets, probabilities), labels

    return build
