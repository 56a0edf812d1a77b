"""From texts and labels as given to the examples that a method learns from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from radsift.classifier.settings import Settings
from radsift.classifier.splits import assign_folds, find_clusters, find_sources, split_rows
from radsift.core.arrays import Hashes, Ints
from radsift.core.errors import InputError
from radsift.core.labels import label_key, learn_labels
from radsift.core.task import NO_LABEL, Label
from radsift.methods.base import Examples


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The usable reports. `rows` are their places in the input; reports of one cluster are never split."""

    examples: Examples
    rows: Ints
    fingerprints: Hashes
    clusters: Ints
    notes: tuple[str, ...]

    def take(self, rows: Ints) -> "TrainingSet":
        clusters = np.unique(self.clusters[rows], return_inverse=True)[1]
        return TrainingSet(self.examples.take(rows), self.rows[rows], self.fingerprints[rows], clusters, ())

    def labels(self) -> dict[str, list[Label | None]]:
        targets = zip(self.examples.task.targets, self.examples.codes.T.tolist(), strict=True)
        return {
            target.name: [None if code == NO_LABEL else target.classes[code] for code in codes]
            for target, codes in targets
        }

    def folds(self, count: int, seed: int) -> list[tuple[Ints, Ints]]:
        return split_rows(assign_folds(self.examples.codes, self.clusters, count, seed))


def prepare(
    settings: Settings,
    texts: Sequence[str],
    labels: Mapping[str, Sequence[Any]],
    groups: Sequence[Any] | None = None,
    positive: Label | None = None,
) -> TrainingSet:
    """Read the reports, and leave out those with no label or nothing to read."""
    for name, column in [*labels.items(), *([] if groups is None else [("groups", groups)])]:
        if len(column) != len(texts):
            raise InputError(f"There are {len(texts):,} reports but {len(column):,} values of {name!r}.")
    corpus = settings.analyser.read(texts).only(settings.sections)
    has_words, has_label = corpus.has_words(), np.zeros(len(texts), dtype=bool)
    for column in labels.values():
        is_label = {value: label_key(value) is not None for value in set(column)}
        has_label |= np.fromiter(map(is_label.__getitem__, column), dtype=bool, count=len(texts))
    rows = np.flatnonzero(has_words & has_label)
    left_out = {
        "they have no label (blank or '?')": (~has_label).sum(),
        f"they have no text in the sections read ({', '.join(settings.sections)})": (
            has_label & ~has_words
        ).sum(),
    }
    notes = [f"Reports left out because {reason}: {count:,}." for reason, count in left_out.items() if count]
    if not len(rows):
        raise InputError(" ".join(["There are no labelled reports to train on.", *notes]))
    for name, column in labels.items():
        # Classes are printed and saved, so they must not be the reports themselves.
        if len(set(column)) == len(column) > 2 or all(column[row] == texts[row] for row in rows.tolist()):
            raise InputError(f"Column {name!r} looks like report text or ids, not labels that reports share.")
    labelling = learn_labels(
        {name: [column[row] for row in rows.tolist()] for name, column in labels.items()}, positive
    )
    labelling = settings.options.relabel(labelling)
    is_labelled = (labelling.codes != NO_LABEL).any(axis=1)
    rows, codes = rows[is_labelled], labelling.codes[is_labelled]
    corpus, groups = corpus.take(rows), None if groups is None else [groups[row] for row in rows.tolist()]
    fingerprints = corpus.fingerprints()
    examples = Examples(corpus, labelling.task, codes, find_sources(fingerprints, groups))
    return TrainingSet(
        examples, rows, fingerprints, find_clusters(fingerprints, groups), (*notes, *labelling.notes)
    )
