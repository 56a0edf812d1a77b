"""Clustering the training reports, and giving each expert its clusters and classes."""

from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Flags, Floats, Ints
from radsift.core.errors import InputError
from radsift.methods.sgmoe.options import SgmoeOptions

# A centroid is saved, and the embedding of one report would tell much of its text.
_FEWEST_PER_CENTROID = 3
_SILHOUETTE_REPORTS = 3000


class Clustering(NamedTuple):
    """Each report's cluster, the clusters' centroids, and the silhouette of each N that was tried."""

    clusters: Ints
    centroids: Floats
    silhouettes: dict[int, float]


class Assignment(NamedTuple):
    """`holds` is (experts, classes), and `owns` is (experts, clusters)."""

    holds: Flags
    owns: Flags
    centroids: Floats


def cluster_reports(embeddings: Floats, options: SgmoeOptions, seed: int) -> Clustering:
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    distinct = np.unique(embeddings, axis=0)
    most, fewest = len(distinct) // _FEWEST_PER_CENTROID, options.clusters or 2
    if most < fewest:
        raise InputError(
            f"There are too few reports to cluster: {len(distinct)} different texts to learn from, where "
            f"{fewest} clusters need {fewest * _FEWEST_PER_CENTROID}. Label more reports, "
            + ("ask for fewer clusters, " if fewest > 2 else "")
            + "or use --method encoder."
        )
    highest = min(options.clusters or max(options.max_clusters, options.min_clusters), most)
    tried = range(options.clusters or min(options.min_clusters, highest), highest + 1)
    fitted = {count: KMeans(count, n_init=3, random_state=seed).fit(embeddings) for count in tried}
    sample = np.random.default_rng(seed).permutation(len(embeddings))[:_SILHOUETTE_REPORTS]
    silhouettes = {
        count: float(silhouette_score(embeddings[sample], labels))
        if np.ptp(labels := each.labels_[sample])
        else 0.0
        for count, each in fitted.items()
    }
    best = fitted[max(silhouettes, key=silhouettes.__getitem__)]
    centroids = best.cluster_centers_.astype(np.float32)
    for cluster in np.flatnonzero(
        np.bincount(best.predict(distinct), minlength=len(centroids)) < _FEWEST_PER_CENTROID
    ):
        nearest = np.argsort(np.linalg.norm(distinct - centroids[cluster], axis=1))[:_FEWEST_PER_CENTROID]
        centroids[cluster] = distinct[nearest].mean(axis=0)
    return Clustering(best.labels_, centroids, silhouettes)


def assign_experts(clustering: Clustering, codes: Ints, classes: int) -> Assignment:
    """Cluster j keeps class i when n_ij / n_i >= 1 / N. The clusters left with one class share an expert."""
    count = len(clustering.centroids)
    reports = np.zeros((count, classes), dtype=int)
    np.add.at(reports, (clustering.clusters, codes), 1)
    keeps = (reports * count >= reports.sum(axis=0)) & (reports > 0)
    sizes = keeps.sum(axis=1)
    owns = np.vstack([np.eye(count, dtype=bool)[sizes > 1], sizes == 1])
    owns = owns[owns.any(axis=1)]
    return Assignment(owns @ keeps, owns, clustering.centroids)


def shuffle_classes(roles: Assignment, seed: int) -> Assignment:
    """Random classes for each expert, as many as it had. Every class still has an expert."""
    random, classes = np.random.default_rng(seed), np.flatnonzero(roles.holds.any(axis=0))
    sizes, holds = roles.holds.sum(axis=1), np.zeros_like(roles.holds)
    seats = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    holds[seats[: len(classes)], classes] = True
    for own, size in zip(holds, sizes, strict=True):
        own[random.choice(classes[~own[classes]], size - own.sum(), replace=False)] = True
    return roles._replace(holds=holds)
