"""The guideline stager as a model."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from radsift.core.card import CardTable, ModelCard
from radsift.core.doubts import Doubt, any_doubt, first_doubts
from radsift.core.errors import InputError
from radsift.core.labeller import as_texts
from radsift.core.results import NO_SPAN, Results, no_evidence
from radsift.core.task import NO_LABEL, Target, Task
from radsift.rules.staging import tables as t
from radsift.rules.staging.categories import GROUPS, categorise, grouping
from radsift.rules.staging.facts import read_facts
from radsift.rules.staging.reasons import M_CLASSES, N_CLASSES, T_CLASSES
from radsift.text.codes import BODY_SECTIONS
from radsift.text.corpus import Corpus, make_analyser
from radsift.text.coverage import Coverage
from radsift.text.language import BUILT_IN_LANGUAGES

NO_TUMOUR = "describes no lung tumour"
_EDITIONS = (8, 9)
_NO_SENTENCES = (NO_SPAN,) * 3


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
        self._codes = {name: code for each in self.task.targets for code, name in enumerate(each.classes)}
        self._codes[""] = NO_LABEL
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
        corpus, shape = whole.only(BODY_SECTIONS), (len(whole), len(self.task.targets))
        has_tumour, facts = read_facts(corpus)
        is_covered, problems = (
            self._coverage.covers(whole, has_tumour).tolist(),
            whole.problems(BODY_SECTIONS),
        )
        rules: list[tuple[str | None, ...]] = [(None,) * shape[1]] * shape[0]
        rows, cells, places, in_doubt = [], [], [], []
        for row, (is_staged, own) in enumerate(zip(has_tumour.tolist(), facts, strict=True)):
            if problems[row] or not (is_covered[row] and is_staged):
                problems[row] = problems[row] or (NO_TUMOUR if is_covered[row] else self._coverage.problem)
                continue
            answers, sentences = categorise(own, self.edition)
            rules[row], groups = tuple(each.rule for each in answers), answers[-1].options or ("",)
            rows.append(row)
            in_doubt.append(own.is_doubtful)
            cells += [self._codes[each.label] for each in answers] + [each.needs_review for each in answers]
            cells += self._codes[groups[0]], self._codes[groups[-1]]
            for each in sentences if evidence else ():
                places += [*dict.fromkeys(each), *_NO_SENTENCES][: len(_NO_SENTENCES)]
        codes, ranges = np.full(shape, NO_LABEL, np.int32), np.full((*shape, 2), NO_LABEL, np.int32)
        codes[rows], is_open, ranges[rows, -1] = np.split(
            np.array(cells, int).reshape(-1, 2 * shape[1] + 2), [shape[1], -2], axis=1
        )
        # All four rest on the primary, and the stage on the other three.
        causes = {Doubt.OPEN: is_open > 0, Doubt.PRIMARY: np.array(in_doubt, dtype=bool)}
        causes[Doubt.FOLLOWS] = np.outer(is_open.any(axis=1), [False, False, False, True])
        doubts, spans = np.full(shape, Doubt.UNJUDGED, np.uint8), no_evidence(*shape)
        doubts[rows] = first_doubts(is_open.shape, causes)
        if evidence:
            chosen = np.full((*shape, len(_NO_SENTENCES)), NO_SPAN)
            chosen[rows] = np.array(places, int).reshape(-1, *chosen.shape[1:])
            spans = corpus.sentence_spans(chosen).astype(np.int32)
        results = Results(
            self.task, whole.texts, codes, np.full(shape, np.nan), any_doubt(doubts), problems, spans
        )
        return replace(results, rules=rules, ranges=ranges, doubts=doubts)
