"""Critical results: urgent findings that are new or worse, and whether the report says that someone was told.

A lesion on the list counts if it is present or uncertain, but not if it is unlikely. It is passed over if
it is stable or better, or is called old and neither new nor worse.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from radsift.core.arrays import Flags
from radsift.core.card import CardTable, ModelCard
from radsift.core.doubts import Doubt
from radsift.core.errors import InputError, ModelError
from radsift.core.results import Results
from radsift.core.runs import run_numbers
from radsift.core.task import Target, Task
from radsift.extraction import records as r
from radsift.extraction.concepts import catalogue
from radsift.extraction.mentions import Mentions
from radsift.extraction.urgency import TOLD, Urgency, urgency_wording
from radsift.rules.extractor import Extractor
from radsift.rules.rule_set import RuleSet, report_problems, top_rows
from radsift.text import codes as c
from radsift.text.corpus import Corpus

_KEYS = ("add", "remove", "only", "terms")
_NONE, _OTHER = "none", "other"
_CRITICAL, _FINDING, _COMMUNICATED = range(3)
_ROW = np.dtype([(name, np.int64) for name in ("report", "sentence", "first", "end")])


def _built_in() -> tuple[str, ...]:
    return catalogue().critical


@dataclass(frozen=True)
class CriticalResults(RuleSet):
    """Answers `critical`, its first `finding`, and whether it was `communicated`. It gives no confidence.

    >>> result = CriticalResults().classify(["New pneumothorax. Dr Lee was informed."])[0]
    >>> [answer.label for answer in result.values()]
    ['yes', 'pneumothorax', 'yes']
    """

    findings: tuple[str, ...] = field(default_factory=_built_in)
    terms: tuple[str, ...] = ()

    @classmethod
    def from_list(cls, tables: Mapping[str, Any], path: Path) -> "CriticalResults":
        """From a site's file, whose one table is [critical]."""
        own = tables["critical"]
        if len(tables) > 1 or not isinstance(own, dict) or not own.keys() <= set(_KEYS):
            raise ModelError(f"{path}: it takes only [critical], with {', '.join(_KEYS)}.")
        lists = {}
        for key, names in own.items():
            if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
                raise ModelError(
                    f'{path}: [critical] {key} must be a list in quotes, such as ["one", "another"].'
                )
            try:
                lists[key] = names and (Extractor(terms=names) if key == "terms" else Extractor(names)).names
            except InputError as error:
                raise ModelError(f"{path}: [critical] {key}: {error}") from None
        listed = dict.fromkeys([*lists.get("only", _built_in()), *lists.get("add", ())])
        if strays := [name for name in lists.get("remove", ()) if name not in listed]:
            raise ModelError(
                f"{path}: [critical] remove: {strays[0]} is not on the list: {', '.join(listed)}."
            )
        findings = tuple(name for name in listed if name not in lists.get("remove", ()))
        if not (findings or lists.get("terms")):
            raise ModelError(f"{path}: [critical] leaves no finding and no term.")
        return cls((), findings, tuple(name for name in lists.get("terms", ()) if name not in findings))

    @cached_property
    def task(self) -> Task:
        return Task(
            (
                Target("critical", ("no", "yes"), positive=1),
                Target("finding", (_NONE, *self.findings, *self.terms, _OTHER)),
                Target("communicated", ("no", "attempted", "yes")),
            )
        )

    def card(self) -> ModelCard:
        rows = (*((name, "built in") for name in self.findings), *((name, "term") for name in self.terms))
        notes = (
            "An audit aid, not an alarm: it misses some results. No clinician has reviewed its list.",
            "To change the list, write a .toml file with a [critical] table, and give that as MODEL.",
        )
        return ModelCard(
            "Critical results", self.facts(), notes, (CardTable("The list", ("finding", "kind"), rows),)
        )

    @cached_property
    def _extractor(self) -> Extractor:
        return Extractor(self.findings, self.terms, languages=self.languages)

    def answer(self, corpus: Corpus, evidence: bool) -> Results:
        mentions, urgency = self._extractor.mentions(corpus), Urgency(corpus)
        table, reports = mentions.rows[1:], run_numbers(mentions.bounds)
        listed = self._extractor.counts_for[table["finding"]]
        is_hedged = table["status"] == c.UNCERTAIN
        is_claim = (table["status"] == c.PRESENT) | (
            is_hedged & (corpus.certainties(table["cue"]) != c.UNLIKELY)
        )
        is_lesion = table["lesion"] == np.arange(1, len(table) + 1)
        places = np.flatnonzero(is_lesion & is_claim & listed.any(axis=1))
        is_new, is_settled = (flags[places + 1] for flags in _ages(mentions, urgency))
        found, (levels, is_alarm) = table[places], urgency.notices()
        noted = np.flatnonzero((levels > 0) | is_alarm)
        levels, is_alarm, notes = levels[noted], is_alarm[noted], urgency.terms[noted]

        # The evidence: the lesions, and then the words that call a result critical or tell of a call.
        rows = np.zeros(len(found) + len(notes), _ROW)
        rows["report"] = np.concatenate([reports[places], notes["report"]])
        for name in ("sentence", "first", "end"):
            rows[name] = np.concatenate([found[name], notes[name]])
        is_summed_up = (found["section"] == c.IMPRESSION) | (found["last_section"] == c.IMPRESSION)
        ranks = np.concatenate([is_new * (2 + 2 * ~is_hedged[places] + is_summed_up), is_alarm]).astype(int)
        told = np.concatenate([np.zeros(len(found), np.int64), levels])
        shape, first_target = (len(corpus), 1), np.zeros(len(rows), np.int64)
        urgent, calls = (top_rows(shape, rows["report"], first_target, each) for each in (ranks, told))
        names = np.concatenate(
            [1 + listed[places].argmax(axis=1), np.full(len(notes), listed.shape[1] + 1), [0]]
        )
        finding, communicated = names[urgent[:, 0, 0]], np.append(told, 0)[calls[:, 0, 0]]
        codes = np.stack([finding > 0, finding, communicated], axis=1)

        def of_lesions(flags: Flags) -> Flags:
            return np.append(flags, np.zeros(len(notes) + 1, bool))[urgent[:, 0, 0]]

        def on(target: int, flags: Flags) -> Flags:
            return np.asarray(flags[:, None] & (np.arange(codes.shape[1]) == target))

        is_passed_over = np.bincount(reports[places], ~is_new & ~is_settled, len(corpus)) > 0
        causes = {
            Doubt.UNLISTED: on(_FINDING, finding > listed.shape[1]),
            Doubt.HEDGED: on(_CRITICAL, of_lesions(is_hedged[places])),
            Doubt.CONTRADICTED: on(_CRITICAL, of_lesions(found["is_doubtful"])),
            Doubt.NOT_NEW: on(_CRITICAL, is_passed_over & (finding == 0)),
            Doubt.NOT_TOLD: on(_COMMUNICATED, (finding > 0) & (communicated != TOLD)),
        }
        problems = report_problems(
            corpus, urgency_wording(), np.bincount(reports, table["finding"], len(corpus)) > 0
        )
        chosen = np.concatenate([urgent, urgent, calls], axis=1)
        return self.results(corpus, codes, causes, problems, chosen, rows if evidence else None)


def _ages(mentions: Mentions, urgency: Urgency) -> tuple[Flags, Flags]:
    """For each lesion's first mention: whether it counts as new, and whether it is stable or better."""
    rows = mentions.rows
    is_old, is_fresh = (np.bincount(rows["lesion"], flags, len(rows)) > 0 for flags in urgency.ages(rows))
    change = mentions.changes(rows)
    is_settled = change >= r.STABLE
    return (change == r.NEW) | (change == r.WORSE) | (~is_settled & (is_fresh | ~is_old)), is_settled
