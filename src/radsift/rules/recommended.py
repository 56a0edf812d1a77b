"""Follow-ups as a model, with one answer for each test, so that they can be reviewed and scored."""

from dataclasses import dataclass

import numpy as np

from radsift.core.card import ModelCard
from radsift.core.doubts import Doubt
from radsift.core.results import Results
from radsift.core.task import Target, Task
from radsift.extraction.followups import read_follow_ups
from radsift.extraction.intervals import TESTS, follow_up_wording
from radsift.extraction.records import Table
from radsift.rules.rule_set import RuleSet, report_problems, top_rows
from radsift.text.corpus import Corpus

_ANSWERS = ("not_mentioned", "conditional", "recommended")


def read_covered(corpus: Corpus) -> tuple[Table, list[str | None]]:
    """The follow-ups of the reports that can be read, and each report's problem."""
    rows = read_follow_ups(corpus)
    problems = report_problems(
        corpus, follow_up_wording(), np.bincount(rows["report"], minlength=len(corpus)) > 0
    )
    is_read = np.array([problem is None for problem in problems], dtype=bool)
    return rows[is_read[rows["report"]]], problems


@dataclass(frozen=True)
class RecommendedTests(RuleSet):
    """Answers `recommended`, `conditional` or `not_mentioned` for each test."""

    task = Task(tuple(Target(name, _ANSWERS, is_ordered=True) for name in TESTS[1:]))

    def card(self) -> ModelCard:
        note = "`radsift followups` gives each recommendation's interval, finding and due date too."
        return ModelCard("Recommended tests", self.facts(), (note,))

    def answer(self, corpus: Corpus, evidence: bool) -> Results:
        rows, problems = read_covered(corpus)
        own, shape = 2 - rows["is_conditional"], (len(corpus), len(self.task.targets))
        chosen = top_rows(shape, rows["report"], rows["test"] - 1, own)
        doubts = {Doubt.CHOICE: np.asarray(np.append(rows["is_unsure"], False)[chosen].any(axis=2))}
        codes = np.append(own, 0)[chosen[:, :, 0]]
        return self.results(corpus, codes, doubts, problems, chosen, rows if evidence else None)
