"""The features that a training set supports, and what is known of each before fitting."""

from dataclasses import dataclass

import numpy as np

from radsift.core.arrays import Flags, Floats, Hashes, Ints
from radsift.core.task import NO_LABEL
from radsift.methods.base import Examples
from radsift.methods.evidence.features import NO_FEATURE, feature_keys
from radsift.text.lookup import MISSING
from radsift.text.ngrams import Ngrams, count_sources


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """`parts` is (n-grams, kinds): a feature's number, or MISSING. `correlation` is (features, classes)."""

    keys: Hashes
    parts: Ints
    idf: Floats
    correlation: Floats

    def is_kind(self, kind: int) -> Flags:
        return np.isin(np.arange(len(self.keys)), self.parts[:, kind])


def learn_vocabulary(examples: Examples, ngrams: Ngrams) -> Vocabulary:
    all_keys = feature_keys(examples.corpus, ngrams)
    keys, parts = np.unique(all_keys, return_inverse=True)
    parts[all_keys == NO_FEATURE] = MISSING
    counts = count_sources(ngrams, examples.corpus, examples.sources, parts, len(keys))
    kept = examples.common(counts)
    numbers = np.full(len(keys) + 1, MISSING, dtype=np.int32)
    numbers[kept] = np.arange(len(kept))
    known = numbers[parts]
    return Vocabulary(
        keys[kept], known, examples.idf(counts[kept]), _correlation(examples, ngrams, known, len(kept))
    )


def phi(both: Floats, overall: Floats, class_size: Ints, total: Ints) -> Floats:
    """From counts of reports. It is smoothed for features and classes that are nowhere or everywhere."""
    spread = (overall + 0.1) * (total - overall + 1) * (class_size + 0.1) * (total - class_size + 0.1)
    return np.asarray((both * total - overall * class_size) / np.sqrt(spread))


def _correlation(examples: Examples, ngrams: Ngrams, parts: Ints, size: int) -> Floats:
    rows, correlations = np.arange(len(examples.codes)), []

    def count(is_member: Flags) -> Floats:
        sources = np.where(is_member, rows, MISSING)
        return count_sources(ngrams, examples.corpus, sources, parts, size).astype(float)

    everywhere = count(rows >= 0)
    for target, codes in zip(examples.task.targets, examples.codes.T, strict=True):
        members = np.equal.outer(np.arange(len(target.classes)), codes)
        overall, total = everywhere - count(codes == NO_LABEL), members.sum()
        # The largest class is what the others leave, which saves most of a pass for each target.
        largest = members.sum(axis=1).argmax()
        with_class = np.array([count(own & (code != largest)) for code, own in enumerate(members)])
        with_class[largest] = overall - with_class.sum(axis=0)
        for both, class_size in zip(with_class, np.sum(members, axis=1), strict=True):
            correlations.append(phi(both, overall, class_size, total))
    return np.column_stack(correlations)
