"""A random forest and AdaBoost, fitted by scikit-learn and kept as one table of nodes."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from radsift.core.arrays import Arrays, Floats, Ints
from radsift.methods.classifiers.problem import Matrix, Problem, dense, in_blocks

_TREES = 100
_STUMPS = 50
_LEAF = -1

# A scikit-learn tree, the columns of the scores that it adds to, and what each of its nodes would add.
_Tree = tuple[Any, Ints, Floats]


def fit_forest(problem: Problem) -> Arrays:
    from sklearn.ensemble import RandomForestClassifier

    def trees() -> Iterator[_Tree]:
        for rows, labels, columns in problem.lessons():
            forest = RandomForestClassifier(_TREES, random_state=problem.seed)
            for each in forest.fit(problem.features[rows], labels).estimators_:
                yield each.tree_, columns, each.tree_.value[:, 0] / _TREES

    return _table(problem, trees())


def score_forest(features: Matrix, arrays: Arrays) -> Floats:
    return np.asarray(np.log(_sum_values(features, arrays) + 0.5 / _TREES) + arrays["bias"])


def fit_adaboost(problem: Problem) -> Arrays:
    from sklearn.ensemble import AdaBoostClassifier

    def trees() -> Iterator[_Tree]:
        for rows, labels, columns in problem.lessons():
            boosted = AdaBoostClassifier(n_estimators=_STUMPS, random_state=problem.seed)
            # scikit-learn refuses a target whose first stump is no better than chance. It gets no trees.
            with suppress(ValueError):
                boosted.fit(problem.features[rows], labels)
            for each, weight in zip(boosted.estimators_, boosted.estimator_weights_, strict=False):
                yield (
                    each.tree_,
                    columns,
                    weight * np.eye(len(columns))[each.tree_.value[:, 0].argmax(axis=1)],
                )

    return _table(problem, trees())


def score_adaboost(features: Matrix, arrays: Arrays) -> Floats:
    return np.asarray(_sum_values(features, arrays) + arrays["bias"])


def _table(problem: Problem, trees: Iterable[_Tree]) -> Arrays:
    """What nodes add is kept sparse: a forest's leaves mostly hold one class of the many."""
    roots, size = [], 0
    nodes, thresholds = [np.zeros((0, 3), int)], [np.zeros(0)]
    cells = [np.zeros((0, 2), int)]
    values: list[Floats] = [np.zeros(0)]
    for tree, columns, adds in trees:
        is_leaf = tree.children_left == _LEAF
        links = np.column_stack([tree.feature, tree.children_left + size, tree.children_right + size])
        nodes.append(np.where(is_leaf[:, np.newaxis], _LEAF, links))
        thresholds.append(tree.threshold)
        leaves, classes = np.nonzero(adds * is_leaf[:, np.newaxis])
        cells.append(np.column_stack([leaves + size, columns[classes]]))
        values.append(adds[leaves, classes])
        roots.append(size)
        size += tree.node_count
    return {
        "roots": np.array(roots, np.int32),
        "nodes": np.concatenate(nodes).astype(np.int32),
        "thresholds": np.concatenate(thresholds),
        "cells": np.concatenate(cells).astype(np.int32),
        "values": np.concatenate(values).astype(np.float32),
        "bias": problem.bias(),
    }


def _sum_values(features: Matrix, arrays: Arrays) -> Floats:
    from scipy.sparse import csr_array

    roots, nodes, thresholds = arrays["roots"], arrays["nodes"], arrays["thresholds"]
    values = csr_array((arrays["values"], tuple(arrays["cells"].T)), shape=(len(nodes), len(arrays["bias"])))

    def score(block: Matrix) -> Floats:
        rows = dense(block)
        at = np.tile(roots, len(rows))
        walking = np.arange(len(at))
        # No path is longer than the table, so even a damaged one cannot loop for ever.
        for _ in range(len(nodes)):
            walking = walking[nodes[at[walking], 0] != _LEAF]
            if not len(walking):
                break
            here = at[walking]
            at[walking] = nodes[here, 1 + (rows[walking // len(roots), nodes[here, 0]] > thresholds[here])]
        starts = np.arange(len(rows) + 1) * len(roots)
        reached = csr_array((np.ones(len(at), np.float32), at, starts), shape=(len(rows), len(nodes)))
        return dense(reached @ values)

    return in_blocks(features, features.shape[1] + 8 * len(roots), score)
