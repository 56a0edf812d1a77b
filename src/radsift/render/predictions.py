"""The page of reports with their answers and evidence, written a batch at a time."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, partial
from itertools import count, repeat
from operator import attrgetter
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from markupsafe import Markup

from radsift.core.arrays import Flags
from radsift.core.doubts import REASONS
from radsift.core.health import clear_classes, denial_of_health
from radsift.core.reports import ReportBatch
from radsift.core.results import CERTAINTIES, Results
from radsift.core.task import NO_LABEL, Target
from radsift.render.cells import figure
from radsift.render.highlights import highlight, quotes_of
from radsift.render.reports import ReportsPage, open_reports_page
from radsift.render.templating import template

_MAX_UNFOLDED_TARGETS = 4


@dataclass
class Choice:
    """An entry of the list that filters by answer."""

    key: str
    name: str
    reports: int = 0


@dataclass(eq=False)
class _Entry:
    """An answer's item in a list, and the choices of the filter that pick it."""

    place: int
    item: str
    choices: list[Choice]
    is_found: bool
    is_shown: bool
    is_folded: bool


class PredictionsPage(ReportsPage):
    template = "predictions.html"

    def __init__(self, body: TextIO) -> None:
        super().__init__(body)
        self.has_confidence = False
        self.choices: dict[tuple[int, int, str], Choice] = {}

    def write(self, batch: ReportBatch, results: Results, is_given: Flags | None = None) -> None:
        """Add the reports. Their other columns are shown too, so pass only those that the user keeps."""
        self.make_room(len(batch))
        self.has_confidence |= not np.isnan(results.confidence).all()
        # A reason that all of a report's answers share is said once, under the heading.
        is_shared = (results.doubts == results.doubts[:, :1]).all(axis=1)
        doubts = np.where(is_shared[:, np.newaxis], 0, results.doubts)
        # Most answers are alike, and drawing each anew would be most of the page's cost.
        entry = cache(partial(self._entry, results.task.targets))
        article, drawn = attrgetter("article")(template("report.html").module), Counter[_Entry]()
        for row, (report, quotes) in enumerate(zip(batch, quotes_of(results), strict=True)):
            codes, problem = results.codes[row].tolist(), results.problems[row]
            entries = list(
                map(entry, count(), codes, doubts[row].tolist(), *_details(results, row, is_given))
            )
            drawn.update(entries)
            shown = [each for each in entries if each.is_shown]
            folded = [each.item for each in entries if each.is_folded]
            found = {place for _, _, place, _ in quotes if entries[place].is_found}
            has_label, needs_review = max(codes) != NO_LABEL, bool(results.needs_review[row])
            self._add(
                article(
                    report,
                    problem,
                    has_label,
                    needs_review,
                    REASONS[results.doubts[row, 0]] if is_shared[row] else None,
                    Markup("".join(each.item for each in shown)),
                    len(shown),
                    Markup("".join(folded)),
                    len(folded),
                    highlight(report.text, quotes, [each.place for each in shown], found),
                ),
                needs_review,
                problem is not None and not has_label,
            )
        for each, reports in drawn.items():
            for choice in each.choices:
                choice.reports += reports

    def _entry(
        self,
        targets: Sequence[Target],
        place: int,
        code: int,
        doubt: int,
        confidence: str | None,
        grade: int,
        rule: str | None,
        is_given: bool,
        ends: tuple[int, ...] | None,
    ) -> _Entry:
        target, reason = targets[place], REASONS[doubt]
        label = None if code == NO_LABEL else target.classes[code]
        if label is None and ends and ends[0] != NO_LABEL:
            label = " to ".join(str(target.classes[end]) for end in ends)
        certainty = None if grade == NO_LABEL else CERTAINTIES[grade]
        names = [] if label is None else [f"{target.name}: {label}"]
        choices = [
            self.choices.setdefault((place, code, name), Choice(f"{place}:{len(self.choices)}", name))
            for name in names + [f"{name}, {certainty}" for name in names if certainty]
        ]
        is_found = label is not None and code not in clear_classes(target)
        is_folded = len(targets) > _MAX_UNFOLDED_TARGETS and code in _negative_codes(target) and not reason
        keys, basis = [each.key for each in choices] or [f"{place}:"], "given" if is_given else rule
        draw = attrgetter("answer")(template("parts.html").module)
        item = draw(keys, target.name, label, confidence or certainty, basis, is_found, reason)
        return _Entry(place, item, choices, is_found, not is_folded and bool(names or rule), is_folded)


def _details(results: Results, row: int, is_given: Flags | None) -> tuple[Iterable[Any], ...]:
    """For each answer of a report: its confidence, certainty and rule, if it is given, and its range."""
    confidence = results.confidence[row]
    return (
        repeat(None)
        if np.isnan(confidence).all()
        else [None if each != each else figure(each) for each in confidence.tolist()],
        repeat(NO_LABEL) if results.certainties is None else results.certainties[row].tolist(),
        repeat(None) if results.rules is None else results.rules[row],
        repeat(False) if is_given is None else is_given[row].tolist(),
        repeat(None) if results.ranges is None else map(tuple, results.ranges[row].tolist()),
    )


def open_predictions_page(
    path: Path, title: str, notice: str | None = None, origin: Mapping[str, str] | None = None
) -> AbstractContextManager[PredictionsPage]:
    return open_reports_page(PredictionsPage, path, title, notice, origin)


def _negative_codes(target: Target) -> list[int]:
    """The answers to fold away. That `no_finding` is absent may be all that shows a report to be abnormal."""
    if target.is_status:
        silent = ["not_mentioned"] + ["absent"] * (denial_of_health(target) is None)
        return [target.classes.index(status) for status in silent]
    return clear_classes(target) if denial_of_health(target) is None else []
