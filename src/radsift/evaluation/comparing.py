"""Several methods on the same rows, with paired differences."""

from collections.abc import Mapping, Sequence

import numpy as np

from radsift.core.arrays import Ints
from radsift.core.errors import InputError
from radsift.core.results import Results
from radsift.core.task import Label
from radsift.evaluation.bootstrap import Bootstrap, estimate
from radsift.evaluation.columns import LabelColumns
from radsift.evaluation.evaluating import evaluate_with
from radsift.evaluation.summaries import Comparison, MethodEvaluation


def compare_results(
    results_by_method: Mapping[str, Results],
    labels: LabelColumns,
    *,
    ids: Sequence[str] | None = None,
    clusters: Ints | None = None,
    second_reader: LabelColumns | None = None,
    positive: Label | None = None,
    seconds: Mapping[str, float] | None = None,
    notes: Sequence[str] = (),
    seed: int = 0,
    resamples: int = 1000,
) -> Comparison:
    """Rank methods by accuracy, or by macro F1 for several targets. See `evaluate_results` for the rest."""
    shapes = {(len(results), *results.task.names) for results in results_by_method.values()}
    if len(shapes) != 1:
        raise InputError("A comparison needs one or more methods, all with the same reports and targets.")
    bootstrap = Bootstrap(len(next(iter(results_by_method.values()))), clusters, resamples, seed)
    evaluations, draws = {}, {}
    for method, results in results_by_method.items():
        evaluations[method], draws[method] = evaluate_with(
            bootstrap, results, labels, ids, second_reader, positive, ()
        )
    ranking = sorted(draws, key=lambda method: -np.nan_to_num(draws[method][0], nan=-1))
    best = ranking[0]
    several = len(evaluations[best].targets) > 1
    shared = [note for note in evaluations[best].notes if all(note in e.notes for e in evaluations.values())]
    own = [f"{name}: {note}" for name in ranking for note in evaluations[name].notes if note not in shared]
    methods = tuple(
        MethodEvaluation(
            method,
            score=evaluations[method].macro_f1 if several else evaluations[method].targets[0].accuracy,
            difference=None if method == best else estimate(draws[method] - draws[best]),
            seconds=(seconds or {}).get(method),
            evaluation=evaluations[method],
        )
        for method in ranking
    )
    return Comparison("macro_f1" if several else "accuracy", best, methods, (*notes, *shared, *own))
