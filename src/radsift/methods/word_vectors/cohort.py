"""Which terms of the training reports get a vector, and which may be shown."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from radsift.core.arrays import Hashes, Ints
from radsift.embeddings.stems import READABLE_SOURCES, Terms, find_terms
from radsift.methods.base import Examples
from radsift.text.lookup import MISSING


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """The training reports' terms. Vectors are learned for the `common` ones alone, most widespread first.

    `ids` and `bounds` are the sentences in those terms. A spelling too rare to show has no name.
    """

    terms: Terms
    common: Ints
    spellings: list[str]
    names: list[str]
    ids: Ints
    bounds: Ints

    @classmethod
    def of(cls, examples: Examples) -> Self:
        terms = find_terms(examples.corpus)
        counts = terms.count(examples.corpus, examples.sources)
        common = examples.common(counts)
        common = common[np.argsort(-counts[common], kind="stable")]
        numbers = np.full(len(terms.keys), MISSING)
        numbers[common] = np.arange(len(common))
        usual, sources = terms.usual_spellings(examples.corpus, examples.sources)
        names = [usual[term] if sources[term] >= READABLE_SOURCES else "" for term in common.tolist()]
        return cls(terms, common, [usual[term] for term in common.tolist()], names, *terms.numbered(numbers))

    @property
    def keys(self) -> Hashes:
        return self.terms.keys[self.common]
