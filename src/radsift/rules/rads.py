"""The category that each report assigns, in seven reporting systems.

1. An addendum's category replaces the earlier ones, but for those of the other side.
2. A category that is called overall outranks the others, and a plain one outranks a doubtful one.
3. Of those that are left, the most urgent is the answer.
"""

from dataclasses import dataclass

import numpy as np

from radsift.core.arrays import Flags, Ints, compiled
from radsift.core.card import CardTable, ModelCard
from radsift.core.doubts import Doubt
from radsift.core.results import Results
from radsift.core.task import Target, Task
from radsift.extraction.rads import (
    DOUBTFUL,
    LEVELS,
    NOT_OWN,
    PLAIN,
    SYSTEMS,
    category_wording,
    read_categories,
)
from radsift.extraction.records import Table
from radsift.rules.rule_set import RuleSet, report_problems, top_rows
from radsift.text import codes as c
from radsift.text.corpus import Corpus

NONE = "not_mentioned"
# From the least urgent to the most.
_CLASSES = {
    "bi_rads": "1 2 3 6 0 4 4A 4B 4C 5",
    "lung_rads": "0 1 2 3 4 4A 4B 4X",
    "pi_rads": "1 2 3 4 5",
    "ti_rads": "1 2 3 4 5",
    "li_rads": "1 2 3 4 5 M TIV",
    "o_rads": "0 1 2 3 4 5",
    "cad_rads": "0 1 2 3 4 4A 4B 5",
}
_TASK = Task(tuple(Target(name, (NONE, *_CLASSES[name].split()), is_ordered=True) for name in SYSTEMS[1:]))
_BOTH_SIDES = 3


def _code(target: Target, level: str) -> int:
    """A system with no letters reads "4A" as 4. A level that it lacks is 0."""
    return next((target.classes.index(name) for name in (level, level[:1]) if name in target.classes), 0)


_CODES = np.array([[_code(target, level) for level in LEVELS] for target in _TASK.targets])


@dataclass(frozen=True)
class Categories(RuleSet):
    """Answers each system's stated category, or `not_mentioned`. It gives no confidence.

    >>> Categories().classify(["Right breast: BI-RADS II. Left: 4a."])[0]["bi_rads"].label
    '4A'
    """

    task = _TASK

    def card(self) -> ModelCard:
        rows = tuple((name, ", ".join(levels.split())) for name, levels in _CLASSES.items())
        return ModelCard(
            "Stated categories",
            self.facts(),
            ("It reads the category that a report states. It never works one out from the findings.",),
            (CardTable("Systems", ("target", "categories, the most urgent last"), rows),),
        )

    def answer(self, corpus: Corpus, evidence: bool) -> Results:
        rows, is_named = read_categories(corpus)
        shape, cells = (len(corpus), len(self.task.targets)), (rows["report"], rows["system"] - 1)
        own = _CODES[cells[1], rows["level"]]
        rows["standing"] *= own > 0
        is_corrected = _apply_addenda(rows, corpus.sentences.section, np.zeros(shape, np.int8))
        best, passed_over = np.zeros((2, *shape), np.int64)
        np.maximum.at(best, cells, rows["standing"])
        np.maximum.at(passed_over, cells, own * (rows["standing"] > NOT_OWN))
        chosen = top_rows(shape, *cells, own * (rows["standing"] == np.maximum(best[cells], 1)))
        codes = np.append(own, 0)[chosen[:, :, 0]]
        causes = {
            Doubt.CORRECTED: is_corrected,
            Doubt.HIGHER: passed_over > codes,
            Doubt.UNCLEAR: np.append(rows["is_unsure"] | (rows["standing"] <= DOUBTFUL), False)[
                chosen[:, :, 0]
            ],
            Doubt.NO_CATEGORY: is_named[:, 1:] & (codes == 0),
        }
        # "BI-RADS 2" reads the same in any language, but one that is not covered may deny it or date it.
        problems = report_problems(corpus, category_wording(), codes.max(axis=1) > 0, c.SECTIONS)
        return self.results(corpus, codes, causes, problems, chosen, rows if evidence else None)


@compiled
def _apply_addenda(rows: Table, sections: Ints, sides: Ints) -> Flags:
    """Set aside what an addendum replaces, and return where it has. `sides` is room for each answer."""
    is_corrected = np.zeros(sides.shape, np.bool_)
    for row in rows[::-1]:
        cell, own = (row.report, row.system - 1), row.side or _BOTH_SIDES
        if sections[row.sentence] == c.ADDENDUM and row.standing >= PLAIN:
            sides[cell] |= own
            row.standing = PLAIN
        elif sides[cell] & own and row.standing:
            is_corrected[cell], row.standing = True, NOT_OWN
        elif sides[cell]:
            row.standing = min(row.standing, PLAIN)
    return is_corrected
