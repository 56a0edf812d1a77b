"""Decision trees as plain arrays, so that predicting needs none of the libraries that grew them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from radsift.core.arrays import Arrays, Floats, Ints, compiled

LEAF = -1


class Trees(NamedTuple):
    """A row goes `left` when its `feature` is at most `threshold`. `value` is (nodes, outputs)."""

    roots: Ints
    feature: Ints
    threshold: Floats
    left: Ints
    right: Ints
    value: Floats

    def total(self, features: Floats) -> Floats:
        return _total(np.ascontiguousarray(features, dtype=np.float32), self)

    def to_arrays(self, prefix: str) -> Arrays:
        return {f"{prefix}.{name}": array for name, array in self._asdict().items()}


def read_trees(arrays: Arrays, prefix: str, features: int, outputs: int) -> Trees:
    """Raises ValueError unless every walk ends at a leaf and stays inside the arrays."""
    trees = Trees(*(arrays[f"{prefix}.{name}"] for name in Trees._fields))
    roots, feature, _, left, right, value = trees
    count, splits = len(value), np.flatnonzero(left != LEAF)
    if not (
        value.shape == (count, outputs)
        and all(column.shape == (count,) for column in trees[1:5])
        and all(column.ndim == 1 and column.dtype.kind == "i" for column in (roots, feature, left, right))
        and ((roots >= 0) & (roots < count)).all()
        and ((feature[splits] >= 0) & (feature[splits] < features)).all()
        and all(((child[splits] > splits) & (child[splits] < count)).all() for child in (left, right))
    ):
        raise ValueError("The trees do not fit together.")
    return trees


def join_trees(parts: Sequence[tuple[Any, ...]]) -> Trees:
    """Each part is one tree's feature, threshold, left, right and value, with its root first."""
    sizes = [len(part[0]) for part in parts]
    roots = np.cumsum([0, *sizes[:-1]])
    feature, threshold, left, right, value = (np.concatenate(column) for column in zip(*parts, strict=True))
    left, right = (
        np.where(c == LEAF, LEAF, c + np.repeat(roots, sizes)).astype(np.int32) for c in (left, right)
    )
    return Trees(
        roots, feature.astype(np.int32), threshold.astype(np.float64), left, right, value.astype(np.float32)
    )


@compiled
def _total(features: Floats, trees: Trees) -> Floats:
    total = np.zeros((len(features), trees.value.shape[1]), np.float32)
    for root in trees.roots:
        for row in range(len(features)):
            node = root
            while trees.left[node] != LEAF:
                goes_left = features[row, trees.feature[node]] <= trees.threshold[node]
                node = trees.left[node] if goes_left else trees.right[node]
            for output in range(total.shape[1]):
                total[row, output] += trees.value[node, output]
    return total


def forest_trees(forest: Any, outputs: int) -> Trees:
    """The total is a scikit-learn forest's probability of each class code."""
    parts = []
    for tree in (each.tree_ for each in forest.estimators_):
        value = np.zeros((tree.node_count, outputs))
        value[:, forest.classes_] = tree.value[:, 0] / len(forest.estimators_)
        parts.append((tree.feature, tree.threshold, tree.children_left, tree.children_right, value))
    return join_trees(parts)
