"""Decision trees as plain arrays, so that predicting needs none of the libraries that grew them."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from radsift.core.arrays import Arrays, Floats, Ints, compiled, prefixed

LEAF = -1
_ROWS_AT_ONCE = 32


class Tree(NamedTuple):
    """One tree, root first. `links` has each node's feature, left child and right child, or LEAF for a child.

    A row goes left when its feature is at most the threshold. Leaf n adds `adds[n]` to the outputs `columns`.
    """

    links: Ints
    thresholds: Floats
    columns: Ints
    adds: Floats


class Trees(NamedTuple):
    """Trees end to end. Node n has the `columns` and `adds` at `bounds[n] : bounds[n + 1]`, all nonzero."""

    start: Floats
    roots: Ints
    links: Ints
    thresholds: Floats
    bounds: Ints
    columns: Ints
    adds: Floats

    def total(self, features: Floats) -> Floats:
        """Shape (rows, outputs): `start`, plus what each row's leaves add."""
        return _total(np.ascontiguousarray(features, dtype=np.float32), self)

    def to_arrays(self, prefix: str) -> Arrays:
        return prefixed(self._asdict(), f"{prefix}.")


def read_trees(arrays: Arrays, prefix: str, features: int, outputs: int) -> Trees:
    """Raises ValueError unless every walk ends at a leaf and stays inside the arrays."""
    trees = Trees(*(arrays[f"{prefix}.{name}"] for name in Trees._fields))
    _, roots, links, thresholds, bounds, columns, adds = trees
    nodes, cells = thresholds.size, adds.size
    shapes = [(outputs,), (roots.size,), (nodes, 3), (nodes,), (nodes + 1,), (cells,), (cells,)]
    if [each.shape for each in trees] == shapes and "".join(each.dtype.kind for each in trees) == "fiifiif":
        splits = np.flatnonzero(links[:, 1] != LEAF)
        limits: list[tuple[Ints, Any, int]] = [
            (roots, 0, nodes),
            (links[splits, 0], 0, features),
            (links[splits, 1:].T, splits + 1, nodes),
            (bounds, 0, cells + 1),
            (columns, 0, outputs),
        ]
        if all(((low <= indices) & (indices < high)).all() for indices, low, high in limits):
            return trees
    raise ValueError("The trees do not fit together.")


def join_trees(start: Floats, trees: Iterable[Tree] = ()) -> Trees:
    roots, size = [], 0
    parts: list[Any] = [(np.zeros((0, 3), int), np.zeros(0), np.zeros(0, int), np.zeros(0, int), np.zeros(0))]
    for links, thresholds, columns, adds in trees:
        is_leaf = links[:, 1:2] == LEAF
        leaves, outputs = np.nonzero(adds * is_leaf)
        moved = np.where(is_leaf, LEAF, links + np.array([0, size, size]))
        parts.append((moved, thresholds, leaves + size, columns[outputs], adds[leaves, outputs]))
        roots.append(size)
        size += len(links)
    links, thresholds, leaves, columns, adds = map(np.concatenate, zip(*parts, strict=True))
    return Trees(
        start.astype(np.float32),
        np.array(roots, dtype=np.int32),
        links.astype(np.int32),
        thresholds,
        np.searchsorted(leaves, np.arange(size + 1)).astype(np.int32),
        columns.astype(np.int32),
        adds.astype(np.float32),
    )


def scikit_tree(tree: Any, columns: Ints, adds: Floats) -> Tree:
    links = np.column_stack([tree.feature, tree.children_left, tree.children_right])
    return Tree(links, tree.threshold, columns, adds)


def forest_trees(forest: Any) -> Iterator[Tree]:
    """Their total is a scikit-learn forest's probabilities, each in the column that is its class."""
    for each in forest.estimators_:
        yield scikit_tree(each.tree_, forest.classes_, each.tree_.value[:, 0] / len(forest.estimators_))


@compiled
def _total(features: Floats, trees: Trees) -> Floats:
    start, roots, links, thresholds, bounds, columns, adds = trees
    total = np.zeros((len(features), len(start)), np.float32) + start
    nodes, walking = np.empty(_ROWS_AT_ONCE, np.uint32), np.empty(_ROWS_AT_ONCE, np.uint32)
    for first in range(0, len(features), _ROWS_AT_ONCE):
        block, sums = features[first : first + _ROWS_AT_ONCE], total[first : first + _ROWS_AT_ONCE]
        for root in roots:
            for place in range(len(block)):
                nodes[place], walking[place] = root, place
            # Rows take their steps in turn, so that the processor need not wait for one before the next.
            count = np.uint64(len(block) if links[root, 1] != LEAF else 0)
            while count:
                kept = np.uint64(0)
                for row in walking[:count]:
                    node = nodes[row]
                    goes_left = block[row, np.uint64(links[node, 0])] <= thresholds[node]
                    nodes[row] = links[node, np.uint64(2) - np.uint64(goes_left)]
                    walking[kept] = row
                    kept += np.uint64(links[nodes[row], 1] != LEAF)
                count = kept
            for place in range(len(block)):
                for cell in range(bounds[nodes[place]], bounds[nodes[place] + 1]):
                    sums[place, np.uint64(columns[np.uint64(cell)])] += adds[np.uint64(cell)]
    return total
