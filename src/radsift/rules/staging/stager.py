"""The guideline stager as a model."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from radsift.core.card import CardTable, ModelCard
from radsift.core.errors import InputError
from radsift.core.labeller import as_texts
from radsift.core.results import NO_SPAN, Results, no_evidence
from radsift.core.task import NO_LABEL, Target, Task
from radsift.rules.staging import tables as t
from radsift.rules.staging.categories import GROUPS, categorise, grouping
from radsift.rules.staging.facts import Facts, read_facts
from radsift.rules.staging.reasons import M_CLASSES, N_CLASSES, T_CLASSES
from radsift.text.codes import BODY_SECTIONS
from radsift.text.corpus import Corpus, make_analyser
from radsift.text.coverage import Coverage
from radsift.text.language import BUILT_IN_LANGUAGES

NO_TUMOUR = "describes no lung tumour"
_EDITIONS = (8, 9)
_EVIDENCE_SENTENCES = 3


class _Staging(NamedTuple):
    """One report's answers, a value for each target."""

    codes: list[int]
    rules: tuple[str, ...]
    sentences: list[list[int]]
    needs_review: bool
    open_groups: Sequence[str]


class LungStager:
    """Answers `t`, `n`, `m` and `stage`, each with its rule and sentences. It gives no confidence.

    >>> LungStager().classify(["A 34 mm carcinoma in the left upper lobe."])[0]["t"].rule
    'tumour 34 mm: over 30 and up to 40, so T2a'
    """

    def __init__(self, edition: int = 8) -> None:
        if edition not in _EDITIONS:
            raise InputError(f"The TNM edition is 8 or 9, not {edition!r}.")
        self.edition, table = edition, t.TABLES[str(edition)]
        # The 9th edition keeps N2 and M1c for reports that lack the count.
        n, m = (N_CLASSES, M_CLASSES) if edition == 9 else (tuple(table["n"]), tuple(table["m"]))
        stage = Target("stage", GROUPS, is_ordered=True, derivation=grouping((T_CLASSES, n, m), edition))
        self.task = Task((Target("t", T_CLASSES), Target("n", n), Target("m", m), stage))
        self._codes = [{name: code for code, name in enumerate(each.classes)} for each in self.task.targets]
        self._analyser = make_analyser()
        self._coverage = Coverage(BUILT_IN_LANGUAGES, self._analyser.languages)

    def classify(self, texts: Iterable[Any], *, evidence: bool = True) -> Results:
        chunks = self._analyser.read_chunks(as_texts(texts))
        return Results.join([self._classify(chunk, evidence) for chunk in chunks])

    def card(self) -> ModelCard:
        tables = t.TABLES
        table = tables[str(self.edition)]
        sizes = tuple((name, limit) for name, limit in tables["size"]["solid"].items() if np.isfinite(limit))
        invasions = tuple(
            (name, ", ".join(structures).replace("_", " ")) for name, structures in tables["invasion"].items()
        )
        groups = tuple((name, *row) for name, row in table["groups"].items())
        return ModelCard(
            "Lung cancer stager",
            {"edition": self.edition, "languages": ", ".join(BUILT_IN_LANGUAGES)},
            ("A research and registry aid, not a medical device. No clinician has reviewed its rules.",),
            (
                CardTable("T by size", ("T", "solid part up to (mm)"), sizes),
                CardTable("T by invasion", ("T, at least", "structures"), invasions),
                CardTable("Stage groups with M0", ("T", *table["n"]), groups),
            ),
        )

    def _classify(self, whole: Corpus, evidence: bool) -> Results:
        corpus = whole.only(BODY_SECTIONS)
        # Each report's facts are dropped at once: a chunk of them would keep the garbage collector busy.
        stagings = [self._stage(facts, evidence) for facts in read_facts(corpus, needs_tumour=True)]
        is_covered = self._coverage.covers(
            whole, np.array([each is not None for each in stagings], dtype=bool)
        )
        problems, shape = whole.problems(BODY_SECTIONS), (len(corpus), len(self.task.targets))
        codes, sentences = np.full(shape, NO_LABEL, np.int32), np.full((*shape, _EVIDENCE_SENTENCES), NO_SPAN)
        needs_review, ranges = np.ones(len(corpus), dtype=bool), np.full((*shape, 2), NO_LABEL, np.int32)
        rules: list[tuple[str | None, ...]] = [(None,) * shape[1]] * shape[0]
        for row, staging in enumerate(stagings):
            if problems[row] or not is_covered[row] or staging is None:
                problems[row] = problems[row] or (NO_TUMOUR if is_covered[row] else self._coverage.problem)
                continue
            codes[row], rules[row], needs_review[row] = staging.codes, staging.rules, staging.needs_review
            if groups := staging.open_groups:
                ranges[row, -1] = GROUPS.index(groups[0]), GROUPS.index(groups[-1])
            if evidence:
                sentences[row] = staging.sentences
        spans = corpus.sentence_spans(sentences).astype(np.int32) if evidence else no_evidence(*shape)
        confidence = np.full(shape, np.nan)
        return Results(
            self.task,
            whole.texts,
            codes,
            confidence,
            needs_review,
            problems,
            spans,
            rules=rules,
            ranges=ranges,
        )

    def _stage(self, facts: Facts, evidence: bool) -> _Staging | None:
        if not _has_tumour(facts):
            return None
        answers = categorise(facts, self.edition)
        return _Staging(
            [known.get(each.label, NO_LABEL) for known, each in zip(self._codes, answers, strict=True)],
            tuple(each.rule for each in answers),
            [_padded(each.sentences) for each in answers] if evidence else [],
            _is_primary_in_doubt(facts) or any(each.needs_review for each in answers),
            answers[-1].options,
        )


def _has_tumour(facts: Facts) -> bool:
    """A primary, or metastases from one that the report looked for and did not find."""
    if facts.primary or "primary_unseen" not in facts.report.notes:
        return bool(facts.primary)
    return any(
        each.certainty >= t.POSSIBLE
        for found in (facts.nodes, facts.distant, facts.serosal)
        for each in found
    )


def _is_primary_in_doubt(facts: Facts) -> bool:
    primary = facts.primary
    return (
        not primary
        or primary.is_one_of_several
        or not primary.is_diagnosed
        or "lung_surgery" in facts.report.notes
    )


def _padded(sentences: Iterable[int]) -> list[int]:
    return [*dict.fromkeys(sentences), *[NO_SPAN] * _EVIDENCE_SENTENCES][:_EVIDENCE_SENTENCES]
