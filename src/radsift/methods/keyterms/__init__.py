"""`keyterms`: tree models on counts of chosen terms (Terada and Noguchi, NTCIR-18 RadNLP, team TUSNLP).

A report's features are three counts for each term and group of a pack, and its largest size, which CatBoost
estimates from the counts when none is stated. For each target a forest's importances choose the features.
Then p = a class-balanced forest (the paper's T and M), or p = (forest + LightGBM) / 2 after scaling and
SMOTE (its N).

Departures: negation comes from the assertion engine, and SMOTE runs inside each fold. Outside `preset=paper`
there is no search, and T, N and M start from the guideline's bands. docs/methods/keyterms.md has them all.
"""

from typing import Self

import numpy as np

from radsift.core.arrays import Arrays, Flags, Floats, arrays_under, prefixed
from radsift.core.card import ModelCard
from radsift.core.errors import InputError
from radsift.core.task import NO_LABEL, Task
from radsift.extraction.summaries import NO_SIZE, largest_sizes
from radsift.methods.base import Examples, Method
from radsift.methods.keyterms.bands import Bands, Measures
from radsift.methods.keyterms.features import SIZE, TermCounter
from radsift.methods.keyterms.options import KeyTermOptions
from radsift.methods.keyterms.saved_pack import (
    find_pack,
    pack_from_array,
    pack_to_array,
    require_pack_languages,
)
from radsift.methods.keyterms.scoring import TargetScorer
from radsift.methods.trees import read_trees
from radsift.rules.staging.features import FACT_NAMES, stage_facts
from radsift.text.corpus import Corpus

# A class that no tree votes for is unlikely, not impossible.
_FLOOR = 0.01
_FACTS = tuple(f"{name} [stager]" for name in FACT_NAMES)
_FACT_NAMES = np.frombuffer("\n".join(_FACTS).encode(), dtype=np.uint8)


class KeyTerms(Method):
    options_type = KeyTermOptions

    def __init__(self, task: Task, options: KeyTermOptions, arrays: Arrays) -> None:
        super().__init__(task, options, arrays)
        self._counter = TermCounter(pack_from_array(arrays["pack"]), options)
        self._sizer = read_trees(arrays, "size", len(self._counter.names), 1)
        self.feature_names = [*self._counter.names, SIZE, *(_FACTS if options.facts else ())]
        if options.facts and not np.array_equal(arrays["fact_names"], _FACT_NAMES):
            raise ValueError("The stager's facts have changed since the model was trained.")
        scales = 1 + self._counter.levels
        self._scorers = [
            TargetScorer(arrays_under(arrays, f"{at}."), len(self.feature_names), scales, len(target.classes))
            for at, target in enumerate(task.targets)
        ]
        self._card = ModelCard("")

    @classmethod
    def is_slow(cls, options: KeyTermOptions) -> bool:
        return options.searches

    @classmethod
    def fit(cls, examples: Examples, options: KeyTermOptions, seed: int) -> Self:
        from radsift.methods.keyterms.card import describe_learners
        from radsift.methods.keyterms.learning import Rows, learn_sizes, learn_target, require_libraries

        require_libraries()
        corpus, task, sources = examples.corpus, examples.task, examples.sources
        voted, pack = options.voted(task), find_pack(options.pack)
        require_pack_languages(pack, corpus)
        arrays: Arrays = {"pack": pack_to_array(pack)} | (
            {"fact_names": _FACT_NAMES} if options.facts else {}
        )
        counts = TermCounter(pack_from_array(arrays["pack"]), options).count(corpus)
        if not counts.any():
            raise InputError(
                f"No term of the pack {options.pack!r} is in the training reports. "
                "Give one for their subject and language with --set pack=FILE."
            )
        sizes = largest_sizes(corpus)
        stated = sizes != NO_SIZE
        sizer, size_choice = learn_sizes(Rows(counts[stated], sizes[stated], sources[stated]), options, seed)
        arrays |= sizer.to_arrays("size")
        features, measures = cls(Task(()), options, arrays)._read(corpus)
        learned, banded = {}, []
        for at, (target, codes) in enumerate(zip(task.targets, examples.codes.T, strict=True)):
            known = codes != NO_LABEL
            truth, classes = codes[known], len(target.classes)
            patients = len(np.unique(sources[known]))
            if options.uses_bands and (bands := Bands.of(target, measures.values.shape[1], patients)):
                truth, classes = bands.recode(codes, measures)[known], classes + 1
                arrays |= prefixed(bands.arrays, f"{at}.bands.")
                banded.append(target.name)
            # Exceptions to the bands should stay as rare as they are.
            rows = Rows(features[known], truth, sources[known], is_balanced=target.name not in banded)
            learned[target.name] = learn_target(rows, classes, target.name in voted, options, seed)
            arrays |= prefixed(learned[target.name].arrays, f"{at}.")
        method = cls(task, options, arrays)
        method._card = describe_learners(learned, banded, method.feature_names, stated, size_choice)
        return method

    def features(self, corpus: Corpus) -> tuple[Floats, Flags]:
        """Shape (reports, `feature_names`), and for each report whether its size is an estimate."""
        features, measures = self._read(corpus)
        return features, ~measures.is_stated[:, 0]

    def _read(self, corpus: Corpus) -> tuple[Floats, Measures]:
        (counts, levels), sizes = self._counter.read(corpus), largest_sizes(corpus)
        is_estimated = sizes == NO_SIZE
        sizes[is_estimated] = self._sizer.total(counts[is_estimated])[:, 0]
        extra = [stage_facts(corpus)[0]] if self.options.facts else []
        is_stated = np.column_stack([~is_estimated, np.ones_like(levels, bool)])
        return np.column_stack([counts, sizes, *extra]), Measures(np.column_stack([sizes, levels]), is_stated)

    def score(self, corpus: Corpus) -> Floats:
        features, measures = self._read(corpus)
        shares = np.hstack([scorer.probabilities(features, measures) for scorer in self._scorers])
        return np.asarray(np.log(shares + _FLOOR))[np.newaxis]

    def describe(self) -> ModelCard:
        return self._card
