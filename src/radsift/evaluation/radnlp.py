"""The eight measures of RadNLP 2024: joint, T, N and M accuracy, each fine and coarse."""

import re

import numpy as np

from radsift.core.arrays import Ints
from radsift.core.labels import label_key
from radsift.core.results import Results
from radsift.evaluation.bootstrap import Bootstrap
from radsift.evaluation.evaluating import LabelColumns
from radsift.evaluation.summaries import RadnlpScores, StagingAccuracy

_CATEGORY = re.compile(r"[tnm](\d|x|is)")


def score_radnlp(
    results: Results, labels: LabelColumns, clusters: Ints | None = None, resamples: int = 1000, seed: int = 0
) -> RadnlpScores | None:
    """None unless `t`, `n` and `m` are all labelled, and are TNM categories. Unjudged reports are wrong."""
    places = {name.casefold(): at for at, name in enumerate(results.task.names) if name in labels}
    if not places.keys() >= {*"tnm"}:
        return None
    truth, answers = [], []
    for name in "tnm":
        target = results.task.targets[places[name]]
        classes = [label_key(label) or "" for label in target.classes]
        if not all(map(_CATEGORY.match, classes)):
            return None
        truth.append([label_key(label) or "" for label in labels[target.name]])
        answers.append(np.array([*classes, ""])[results.codes[:, places[name]]].tolist())
    bootstrap, labelled = Bootstrap(len(results), clusters, resamples, seed), np.array(truth) != ""
    accuracies = []
    for grade in (np.vectorize(_fine, otypes=[object]), np.vectorize(_coarse, otypes=[object])):
        is_right = grade(truth) == grade(answers)
        joint = bootstrap.share(is_right.all(axis=0), labelled.all(axis=0))
        accuracies.append(StagingAccuracy(joint, *map(bootstrap.share, is_right, labelled)))
    return RadnlpScores(*accuracies)


def _fine(category: str) -> str:
    return "t0" if category == "tx" else category


def _coarse(category: str) -> str:
    return "t1" if category == "tis" else _fine(category)[:2]
