"""A trained model: read sections, score, calibrate, flag, explain."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from radsift.classifier.calibration import Calibration, probabilities
from radsift.classifier.explanation import find_evidence
from radsift.classifier.novelty import Novelty
from radsift.classifier.review import decide, doubt_answers
from radsift.classifier.settings import Settings
from radsift.core.arrays import Floats, Hashes, Ints
from radsift.core.card import ModelCard
from radsift.core.doubts import Doubt, any_doubt
from radsift.core.labeller import as_texts
from radsift.core.results import Results, no_evidence
from radsift.core.task import NO_LABEL, Task
from radsift.methods.base import Method
from radsift.text.corpus import Corpus


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """`thresholds` is the least confidence for each class; `seen` has the training texts' fingerprints."""

    settings: Settings
    method: Method
    calibration: Calibration
    thresholds: Floats
    novelty: Novelty
    seen: Hashes
    description: ModelCard

    @property
    def task(self) -> Task:
        return self.method.task

    def card(self) -> ModelCard:
        return self.description

    def probabilities(self, texts: Iterable[Any]) -> Floats:
        """Shape (reports, classes of all targets). NaN for a report that cannot be judged."""
        chunks = self.settings.analyser.read_chunks(as_texts(texts))
        narrowed = (corpus.only(self.settings.sections) for corpus in chunks)
        return np.concatenate([self._probabilities(each, self.method.score(each)) for each in narrowed])

    def classify(self, texts: Iterable[Any], *, evidence: bool = True) -> Results:
        chunks = self.settings.analyser.read_chunks(as_texts(texts))
        return Results.join([self._classify(corpus, evidence) for corpus in chunks])

    def logits(self, corpus: Corpus) -> Floats:
        return self.calibration.logits(self.method.score(corpus))

    def _probabilities(self, corpus: Corpus, scores: Floats) -> Floats:
        chances = probabilities(self.task, self.calibration.logits(scores))
        chances[~corpus.has_words()] = np.nan
        return chances

    def _classify(self, whole: Corpus, evidence: bool) -> Results:
        task, calibration, corpus = self.task, self.calibration, whole.only(self.settings.sections)
        scores, alone = (
            self.method.score_with_sentences(corpus) if evidence else (self.method.score(corpus), None)
        )
        chances = self._probabilities(corpus, scores)
        novel, problems = self.novelty.doubts(corpus, task, chances), whole.problems(self.settings.sections)
        results = judge(task, corpus.texts, chances, calibration.favour, self.thresholds, novel, problems)
        if alone is None:
            return results
        spans = find_evidence(task, corpus, results.codes, calibration.logits(alone), self.logits)
        return replace(results, evidence=spans)


def judge(
    task: Task,
    texts: Sequence[str],
    chances: Floats,
    favour: Floats | None,
    thresholds: Floats,
    novel: Ints,
    problems: list[str | None],
) -> Results:
    """Answers and their flags from probabilities, without evidence. `novel` has each report's own `Doubt`."""
    codes, confidence = decide(task, chances, favour)
    unjudged = np.isnan(chances[:, 0])
    doubts = doubt_answers(task, thresholds, codes, confidence)
    if np.count_nonzero(novel) or np.count_nonzero(unjudged):
        doubts[novel > 0] = novel[novel > 0, np.newaxis]
        codes[unjudged], doubts[unjudged] = NO_LABEL, Doubt.UNJUDGED
    none = no_evidence(*codes.shape)
    return Results(task, texts, codes, confidence, any_doubt(doubts), problems, none, chances, doubts=doubts)
