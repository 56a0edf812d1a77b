"""The eight measures of RadNLP 2024: joint, T, N and M accuracy, each fine and coarse."""

import re

import numpy as np

from radsift.core.arrays import Ints
from radsift.core.labels import encode_labels, label_key
from radsift.core.results import Results
from radsift.core.task import Label
from radsift.evaluation.bootstrap import Bootstrap
from radsift.evaluation.columns import LabelColumns
from radsift.evaluation.summaries import RadnlpScores, StagingAccuracy
from radsift.formats.layouts import radnlp_category

_CATEGORY = re.compile(r"[tnm](\d|x|is)")


def score_radnlp(
    results: Results, labels: LabelColumns, clusters: Ints | None = None, resamples: int = 1000, seed: int = 0
) -> RadnlpScores | None:
    """None unless `t`, `n` and `m` are all labelled, and are TNM categories. Unjudged reports are wrong."""
    places = {name.casefold(): at for at, name in enumerate(results.task.names) if name in labels}
    if not places.keys() >= {*"tnm"}:
        return None
    true, answered = [], []
    for name in "tnm":
        target = results.task.targets[places[name]]
        if not all(_CATEGORY.match(label_key(label) or "") for label in target.classes):
            return None
        extended, codes = encode_labels(target, labels[target.name])
        grades = np.array([*map(_grades, extended.classes), ("", "")])  # NO_LABEL is the last.
        true.append(grades[codes])
        answered.append(grades[results.codes[:, places[name]]])
    truth = np.array(true)  # (categories, reports, grades)
    bootstrap, labelled = Bootstrap(len(results), clusters, resamples, seed), truth[..., 0] != ""
    accuracies = []
    for is_right in np.moveaxis(truth == np.array(answered), -1, 0):
        joint = bootstrap.share(is_right.all(axis=0), labelled.all(axis=0))
        accuracies.append(StagingAccuracy(joint, *map(bootstrap.share, is_right, labelled)))
    return RadnlpScores(*accuracies)


def _grades(label: Label) -> tuple[str, str]:
    """The fine category and the coarse one."""
    fine = label_key(radnlp_category(label)) or ""
    return fine, "t1" if fine == "tis" else fine[:2]
