"""The page of reports with their answers and evidence, written a batch at a time."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import TextIO

import numpy as np

from radsift.core.arrays import Flags
from radsift.core.health import clear_classes, denial_of_health
from radsift.core.reports import ReportBatch
from radsift.core.results import Results
from radsift.core.task import NO_LABEL, Target
from radsift.render.cells import figure
from radsift.render.highlights import highlight
from radsift.render.reports import ReportsPage, open_reports_page
from radsift.render.templating import template

_MAX_UNFOLDED_TARGETS = 4


@dataclass
class Choice:
    """An entry of the list that filters by answer."""

    key: str
    name: str
    reports: int = 0


class PredictionsPage(ReportsPage):
    template = "predictions.html"

    def __init__(self, body: TextIO) -> None:
        super().__init__(body)
        self.has_confidence = False
        self.choices: dict[tuple[int, int, str], Choice] = {}

    def write(self, batch: ReportBatch, results: Results, is_given: Flags | None = None) -> None:
        """Add the reports. Their other columns are shown too, so pass only those that the user keeps."""
        self.make_room(len(batch))
        targets = results.task.targets
        self.has_confidence |= not np.isnan(results.confidence).all()
        clear, negatives = list(map(clear_classes, targets)), list(map(_negative_codes, targets))
        article = template("report.html")
        # Most answers are alike, and drawing each anew would be half of the page's cost.
        item = cache(attrgetter("answer")(template("parts.html").module))
        for row, (report, result, codes) in enumerate(
            zip(batch, results, results.codes.tolist(), strict=True)
        ):
            answers, problem = list(result.values()), result.problem
            items, shown, folded, found = [], [], [], []
            reasons = {answer.review_reason for answer in answers}
            shared = reasons.pop() if len(reasons) == 1 else None
            for place, (target, answer, code) in enumerate(zip(targets, answers, codes, strict=True)):
                label = answer.label
                if label is None and results.ranges is not None and results.ranges[row, place, 0] != NO_LABEL:
                    label = " to ".join(str(target.classes[end]) for end in results.ranges[row, place])
                keys: tuple[str, ...] = (f"{place}:",)
                if label is not None:
                    keys = self._count(place, code, f"{target.name}: {label}", answer.certainty)
                    found += [place] * (code not in clear[place])
                # A reason that all the answers share is said once, under the heading.
                reason = None if shared else answer.review_reason
                if len(targets) > _MAX_UNFOLDED_TARGETS and code in negatives[place] and not reason:
                    folded.append(place)
                elif label is not None or answer.rule:
                    shown.append(place)
                detail = answer.certainty if answer.confidence is None else figure(answer.confidence)
                basis = "given" if is_given is not None and is_given[row, place] else answer.rule
                items.append(item(keys, target.name, label, detail, basis, place in found, reason))
            has_label = max(codes) != NO_LABEL
            self._add(
                article.render(
                    report=report,
                    problem=problem,
                    has_label=has_label,
                    needs_review=result.needs_review,
                    reason=shared,
                    items=items,
                    shown=shown,
                    folded=folded,
                    pieces=highlight(report.text, answers, shown, found),
                ),
                result.needs_review,
                problem is not None and not has_label,
            )

    def _count(self, place: int, code: int, name: str, certainty: str | None) -> tuple[str, ...]:
        """Count an answer under each choice of the filter that picks it, and give those choices' keys."""
        keys = []
        for choice in (name, f"{name}, {certainty}") if certainty else (name,):
            counted = self.choices.get((place, code, choice))
            if counted is None:
                counted = self.choices[place, code, choice] = Choice(f"{place}:{len(self.choices)}", choice)
            counted.reports += 1
            keys.append(counted.key)
        return tuple(keys)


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
