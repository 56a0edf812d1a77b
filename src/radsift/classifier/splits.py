"""Splits that keep a patient, and identical texts, on one side."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from radsift.core.arrays import Hashes, Ints
from radsift.core.errors import InputError
from radsift.core.labels import is_missing

FOLDS = 5

# One report exported twice may hold a name. A text that recurs more often than this is a template.
_COPIES_PER_SOURCE = 4


def find_clusters(fingerprints: Hashes, groups: Sequence[Any] | None) -> Ints:
    """A number for each report, shared by all that a chain of same patient or same text joins."""
    texts = np.unique(fingerprints, return_inverse=True)[1]
    if groups is None:
        return texts
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(texts)
    links = coo_array((np.ones(count), (texts, count + _patients(groups))), shape=(3 * count, 3 * count))
    return np.unique(connected_components(links, directed=False)[1][texts], return_inverse=True)[1]


def find_sources(fingerprints: Hashes, groups: Sequence[Any] | None) -> Ints:
    """A number for each report, shared by those that count as one towards making a word common."""
    if groups is not None:
        return _patients(groups)
    order = np.argsort(fingerprints, kind="stable")
    copy = np.arange(len(order)) - np.searchsorted(fingerprints[order], fingerprints[order])
    sources = np.empty(len(order), dtype=np.int64)
    sources[order] = np.cumsum(copy % _COPIES_PER_SOURCE == 0)
    return sources


def assign_folds(codes: Ints, clusters: Ints, folds: int, seed: int) -> Ints:
    """A fold for each report. Clusters stay whole, and rare classes are spread as evenly as they can be."""
    count = int(clusters.max()) + 1
    if count < 2:
        raise InputError(
            "All the reports have one text or one patient, or are chained together by these, "
            "so none can be set aside to measure the model. Add more reports."
        )
    # Each report stands for its rarest label, and each cluster for its rarest report.
    rarity = np.column_stack([np.bincount(column + 1)[column + 1] for column in codes.T])
    target = np.where(codes < 0, len(codes) + 1, rarity).argmin(axis=1)
    rows = np.arange(len(codes))
    strata = np.column_stack([rarity[rows, target], target, codes[rows, target]])
    stratum = np.full(count, len(codes))
    np.minimum.at(stratum, clusters, np.unique(strata, axis=0, return_inverse=True)[1].ravel())
    sizes = np.bincount(clusters)
    order = np.lexsort((np.random.default_rng(seed).permutation(count), -sizes, stratum))
    fold_of, totals = np.empty(count, dtype=np.int64), [0] * min(folds, count)
    in_stratum: dict[int, list[int]] = {}
    for cluster, own, size in zip(
        order.tolist(), stratum[order].tolist(), sizes[order].tolist(), strict=True
    ):
        loads = in_stratum.setdefault(own, [0] * len(totals))
        _, _, fold = min(zip(loads, totals, range(len(totals)), strict=True))
        fold_of[cluster] = fold
        loads[fold] += size
        totals[fold] += size
    return fold_of[clusters]


def split_rows(fold_of: Ints) -> list[tuple[Ints, Ints]]:
    """The training rows and the held-out rows of each fold."""
    return [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in np.unique(fold_of)]


def _patients(groups: Sequence[Any]) -> Ints:
    """A report with no patient is a patient of its own."""
    numbers: dict[str | int, int] = {}
    names = ("" if is_missing(group) else str(group).strip().casefold() for group in groups)
    return np.array(
        [numbers.setdefault(name or row, len(numbers)) for row, name in enumerate(names)], dtype=int
    )
