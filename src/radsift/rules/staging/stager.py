"""The guideline stager as a model."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from radsift.core.card import CardTable, ModelCard
from radsift.core.errors import InputError
from radsift.core.labeller import as_texts
from radsift.core.results import NO_SPAN, Results
from radsift.core.task import NO_LABEL, Target, Task
from radsift.rules.staging.categories import GROUPS, categorise
from radsift.rules.staging.facts import Facts, read_facts
from radsift.rules.staging.reasons import M_CLASSES, N_CLASSES, T_CLASSES
from radsift.rules.staging.vocabulary import POSSIBLE, data, vocabulary
from radsift.text.codes import BODY_SECTIONS
from radsift.text.corpus import Corpus
from radsift.text.coverage import Coverage
from radsift.text.language import BUILT_IN_LANGUAGES

NO_TUMOUR = "describes no lung tumour"
_EDITIONS = (8, 9)
_EVIDENCE_SENTENCES = 3


class LungStager:
    """Answers `t`, `n`, `m` and `stage`, each with its rule and sentences. It gives no confidence.

    >>> LungStager().classify(["A 34 mm carcinoma in the left upper lobe."])[0]["t"].rule
    'tumour 34 mm: over 30 and up to 40, so T2a'
    """

    def __init__(self, edition: int = 8) -> None:
        if edition not in _EDITIONS:
            raise InputError(f"The TNM edition is 8 or 9, not {edition!r}.")
        self.edition, table = edition, data("tables")[str(edition)]
        # The 9th edition keeps N2 and M1c for reports that lack the count.
        n, m = (N_CLASSES, M_CLASSES) if edition == 9 else (tuple(table["n"]), tuple(table["m"]))
        self.task = Task((Target("t", T_CLASSES), Target("n", n), Target("m", m), Target("stage", GROUPS)))
        self._codes = [{name: code for code, name in enumerate(each.classes)} for each in self.task.targets]
        self._analyser = vocabulary().analyser
        self._coverage = Coverage(BUILT_IN_LANGUAGES, self._analyser.languages)

    def classify(self, texts: Iterable[Any], *, evidence: bool = True) -> Results:
        return Results.join([self._classify(chunk) for chunk in self._analyser.read_chunks(as_texts(texts))])

    def card(self) -> ModelCard:
        tables = data("tables")
        table = tables[str(self.edition)]
        sizes = tuple((name, limit) for name, limit in tables["size"]["solid"].items() if np.isfinite(limit))
        invasions = tuple((name, ", ".join(structures)) for name, structures in tables["invasion"].items())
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

    def _classify(self, whole: Corpus) -> Results:
        corpus = whole.only(BODY_SECTIONS)
        all_facts = list(read_facts(corpus, needs_tumour=True))
        has_tumour = np.array([_has_tumour(facts) for facts in all_facts], dtype=bool)
        problems = [
            problem or (self._coverage.problem if not is_covered else None if found else NO_TUMOUR)
            for problem, is_covered, found in zip(
                whole.problems(BODY_SECTIONS),
                self._coverage.covers(whole, has_tumour),
                has_tumour,
                strict=True,
            )
        ]
        shape = (len(corpus), len(self.task.targets))
        codes, sentences = np.full(shape, NO_LABEL, np.int32), np.full((*shape, _EVIDENCE_SENTENCES), NO_SPAN)
        needs_review = np.ones(len(corpus), dtype=bool)
        rules: list[tuple[str | None, ...]] = [(None,) * shape[1]] * shape[0]
        for row, facts in enumerate(all_facts):
            if problems[row]:
                continue
            answers = categorise(facts, self.edition)
            codes[row] = [
                known.get(each.label, NO_LABEL) for known, each in zip(self._codes, answers, strict=True)
            ]
            sentences[row] = [_padded(each.sentences) for each in answers]
            rules[row] = tuple(each.rule for each in answers)
            needs_review[row] = _is_primary_in_doubt(facts) or any(each.needs_review for each in answers)
        evidence = corpus.sentence_spans(sentences).astype(np.int32)
        return Results(
            self.task,
            whole.texts,
            codes,
            np.full(shape, np.nan),
            needs_review,
            problems,
            evidence,
            rules=rules,
        )


def _has_tumour(facts: Facts) -> bool:
    """A primary, or metastases from one that the report looked for and did not find."""
    has_spread = any(each.certainty >= POSSIBLE for each in (*facts.nodes, *facts.distant))
    has_spread |= any(each.certainty >= POSSIBLE for each in facts.serosal)
    return bool(facts.primary) or ("unseen" in facts.report.special and has_spread)


def _is_primary_in_doubt(facts: Facts) -> bool:
    primary = facts.primary
    return (
        not primary
        or primary.is_one_of_several
        or not primary.is_diagnosed
        or "treated" in facts.report.special
    )


def _padded(sentences: Iterable[int]) -> list[int]:
    return [*dict.fromkeys(sentences), *[NO_SPAN] * _EVIDENCE_SENTENCES][:_EVIDENCE_SENTENCES]
