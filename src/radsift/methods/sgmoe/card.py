"""What `inspect` shows of a mixture: the paper's table of experts, and its t-SNE plot."""

import numpy as np

from radsift.core.arrays import Floats, Ints
from radsift.core.card import CardTable, ModelCard
from radsift.core.task import Target
from radsift.methods.sgmoe.assignment import Assignment, Clustering

_FEWEST_PLOTTED, _MOST_PLOTTED = 5, 400


def describe_mixture(
    target: Target,
    roles: Assignment,
    clustering: Clustering,
    weights: Floats,
    embeddings: Floats,
    codes: Ints,
) -> ModelCard:
    """`weights` are the gate's for the training reports, whose `embeddings` and `codes` follow."""
    experts = tuple(
        (
            number,
            ", ".join(str(cluster + 1) for cluster in np.flatnonzero(owns)),
            int(owns[clustering.clusters].sum()),
            ", ".join(str(target.classes[code]) for code in np.flatnonzero(holds)),
        )
        for number, (owns, holds) in enumerate(zip(roles.owns, roles.holds, strict=True), start=1)
    )
    leads = np.bincount(weights.argmax(axis=1), minlength=len(experts)) / len(weights)
    use = tuple(
        (at + 1, round(float(leads[at]), 3), round(float(weights[:, at].mean()), 3))
        for at in range(len(experts))
    )
    silhouettes = tuple((count, round(value, 4)) for count, value in clustering.silhouettes.items())
    tables = (
        CardTable("Experts", ("expert", "clusters", "reports", "classes"), experts),
        CardTable("Use of the experts", ("expert", "share of reports led", "mean weight"), use, "bar"),
        CardTable("Silhouette", ("clusters", "silhouette"), silhouettes, "line"),
        _plot_class(target, clustering.clusters, embeddings, codes),
    )
    notes = ("The clusters gave one expert, so this model is a single encoder.",) if len(experts) == 1 else ()
    return ModelCard("", {"clusters": len(roles.centroids), "experts": len(experts)}, notes, tables)


def _plot_class(target: Target, clusters: Ints, embeddings: Floats, codes: Ints) -> CardTable:
    """The class with the most reports outside its main cluster."""
    from sklearn.manifold import TSNE

    counts = np.zeros((len(target.classes), clusters.max() + 1))
    np.add.at(counts, (codes, clusters), 1)
    code = int(np.lexsort((counts.sum(axis=1), counts.sum(axis=1) - counts.max(axis=1)))[-1])
    rows = np.flatnonzero(codes == code)
    rows = rows[np.unique(embeddings[rows], axis=0, return_index=True)[1]]
    rows = np.random.default_rng(0).permutation(rows)[:_MOST_PLOTTED]
    points = []
    if len(rows) >= _FEWEST_PLOTTED:
        places = TSNE(perplexity=min(30, len(rows) / 4), random_state=0).fit_transform(embeddings[rows])
        points = sorted(
            zip((clusters[rows] + 1).tolist(), *places.astype(float).round(2).T.tolist(), strict=True)
        )
    title = f"Reports of {target.classes[code]} by cluster (t-SNE)"
    return CardTable(title, ("cluster", "x", "y"), tuple(points), "scatter")
