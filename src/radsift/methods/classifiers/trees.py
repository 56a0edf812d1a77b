"""A random forest and AdaBoost, fitted by scikit-learn and kept as one table of nodes."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from radsift.core.arrays import Arrays, Floats
from radsift.methods.classifiers.features import Matrix, dense, in_blocks
from radsift.methods.classifiers.problem import Problem
from radsift.methods.trees import Tree, forest_trees, join_trees, read_trees, scikit_tree

_TREES = 100
_STUMPS = 50


def fit_forest(problem: Problem) -> Arrays:
    from sklearn.ensemble import RandomForestClassifier

    def trees() -> Iterator[Tree]:
        for rows, labels, _ in problem.lessons():
            forest = RandomForestClassifier(_TREES, random_state=problem.seed)
            yield from forest_trees(forest.fit(problem.features[rows], labels))

    return _table(problem, trees())


def score_forest(features: Matrix, arrays: Arrays) -> Floats:
    return np.asarray(np.log(_sum_values(features, arrays) + 0.5 / _TREES) + arrays["bias"])


def fit_adaboost(problem: Problem) -> Arrays:
    from sklearn.ensemble import AdaBoostClassifier

    def trees() -> Iterator[Tree]:
        for rows, labels, columns in problem.lessons():
            boosted = AdaBoostClassifier(n_estimators=_STUMPS, random_state=problem.seed)
            # scikit-learn refuses a target whose first stump is no better than chance. It gets no trees.
            with suppress(ValueError):
                boosted.fit(problem.features[rows], labels)
            for each, weight in zip(boosted.estimators_, boosted.estimator_weights_, strict=False):
                adds = weight * np.eye(len(columns))[each.tree_.value[:, 0].argmax(axis=1)]
                yield scikit_tree(each.tree_, columns, adds)

    return _table(problem, trees())


def score_adaboost(features: Matrix, arrays: Arrays) -> Floats:
    return np.asarray(_sum_values(features, arrays) + arrays["bias"])


def _table(problem: Problem, trees: Iterable[Tree]) -> Arrays:
    return join_trees(np.zeros(problem.classes), trees).to_arrays("trees") | {"bias": problem.bias()}


def _sum_values(features: Matrix, arrays: Arrays) -> Floats:
    trees = read_trees(arrays, "trees", features.shape[1], len(arrays["bias"]))
    return in_blocks(features, features.shape[1], lambda block: trees.total(dense(block)))
