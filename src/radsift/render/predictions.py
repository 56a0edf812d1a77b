"""The page of reports with their answers and evidence, written a batch at a time."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import TextIO

import numpy as np

from radsift.core.arrays import Flags
from radsift.core.errors import InputError
from radsift.core.files import replacing
from radsift.core.health import clear_classes, denial_of_health
from radsift.core.reports import ReportBatch
from radsift.core.results import Results
from radsift.core.task import NO_LABEL, Target
from radsift.render.cells import figure
from radsift.render.highlights import highlight
from radsift.render.templating import open_text, template, write_page

MAX_PAGE_REPORTS = 10_000
_MAX_UNFOLDED_TARGETS = 4


class PredictionsPage:
    """Takes batches of reports, and counts what the page's summary and filters show."""

    def __init__(self, body: TextIO) -> None:
        self._body = body
        self.reports = self.flagged = self.unjudged = 0
        self.has_confidence = False
        self.targets: tuple[Target, ...] = ()
        self.answers: Counter[tuple[int, int]] = Counter()

    def write(self, batch: ReportBatch, results: Results, is_given: Flags | None = None) -> None:
        """Add the reports. Their other columns are shown too, so pass only those that the user keeps."""
        if self.reports + len(batch) > MAX_PAGE_REPORTS:
            raise InputError(
                f"An HTML page holds at most {MAX_PAGE_REPORTS:,} reports, and there are more. "
                "Write .csv, .parquet or .jsonl instead, or give fewer reports."
            )
        self.targets = targets = results.task.targets
        self.has_confidence |= not np.isnan(results.confidence).all()
        clear = [clear_classes(target) for target in targets]
        negatives = list(map(_negative_codes, targets))
        article = template("report.html")
        # Most answers are alike, and drawing each anew would be half of the page's cost.
        item = cache(attrgetter("answer")(template("parts.html").module))
        for row, (report, result, codes) in enumerate(
            zip(batch, results, results.codes.tolist(), strict=True)
        ):
            answers, problem = list(result.values()), result.problem
            judged = [place for place, code in enumerate(codes) if code != NO_LABEL]
            found = [place for place in judged if codes[place] not in clear[place] + negatives[place]]
            # A stage that is left open has no label, but its rule gives the range.
            explained = [place for place, answer in enumerate(answers) if place in judged or answer.rule]
            is_long = len(targets) > _MAX_UNFOLDED_TARGETS
            shown = [place for place in explained if not is_long or codes[place] not in negatives[place]]
            items = []
            for place, (name, answer) in enumerate(result.answers.items()):
                share = None if answer.confidence is None else figure(answer.confidence)
                basis = "given" if is_given is not None and is_given[row, place] else answer.rule
                items.append(item(place, codes[place], name, answer.label, share, basis, place in found))
            self._body.write(
                article.render(
                    report=report,
                    problem=problem,
                    has_label=bool(judged),
                    needs_review=result.needs_review,
                    items=items,
                    shown=shown,
                    folded=[place for place in judged if place not in shown],
                    pieces=highlight(report.text, answers, shown, found),
                )
            )
            self.reports += 1
            self.flagged += result.needs_review
            self.unjudged += problem is not None and not judged
            self.answers.update((place, codes[place]) for place in judged)


@contextmanager
def open_predictions_page(
    path: Path, title: str, notice: str | None = None, origin: Mapping[str, str] | None = None
) -> Iterator[PredictionsPage]:
    """Yield a page to `write` batches to. It replaces `path` only if the block ends without an error."""
    # The summary leads the page but is known last, so the reports wait in a file beside the draft.
    with replacing(path) as draft, open_text(draft.with_name(f"{draft.name}.body"), "w+") as body:
        page = PredictionsPage(body)
        yield page
        body.seek(0)
        blocks = iter(lambda: body.read(1 << 20), "")
        write_page(
            draft, "predictions.html", origin or {}, title=title, notice=notice, page=page, blocks=blocks
        )


def _negative_codes(target: Target) -> list[int]:
    """The answers to fold away. That `no_finding` is absent may be all that shows a report to be abnormal."""
    if "not_mentioned" in target.classes:
        silent = ["not_mentioned"] + ["absent"] * (denial_of_health(target) is None)
        return [target.classes.index(status) for status in silent]
    return clear_classes(target) if denial_of_health(target) is None else []
