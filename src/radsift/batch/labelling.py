"""The job of `predict` and `find`: a row of a model's answers for each report."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from radsift.batch.checkpoint import digest
from radsift.batch.frames import Columns, uses_all_cores
from radsift.batch.given_labels import answer_batch
from radsift.batch.job import Job
from radsift.batch.model_pickle import fingerprint_model
from radsift.batch.parts import Counts
from radsift.core.arrays import Flags
from radsift.core.errors import InputError
from radsift.core.labeller import Labeller
from radsift.core.reports import ReportBatch
from radsift.core.results import Results
from radsift.core.task import NO_LABEL

# A slow model would take many minutes over a whole batch: too much to lose, and too little to share out.
_SLOW_ROWS = 256
# A batch takes memory for each report and target, and `find` may have thousands of targets.
_MOST_ANSWERS = 250_000
# With more, most of the work is on columns and holds the GIL, so more threads add little but memory.
_MANY_TARGETS = 200


@dataclass(frozen=True)
class Labelling(Job):
    """Its counts' `labels` are laid out by `Task.columns`."""

    model: Labeller
    columns: Columns

    doing = "Labelling reports"

    def rows(self, batch: ReportBatch, nested: bool) -> tuple[pl.DataFrame, Counts]:
        answered = self._answer(batch)
        return replace(self.columns, nested_evidence=nested).frame(*answered), _counts(answered[1])

    @contextmanager
    def open_page(
        self, path: Path, notice: str | None, origin: Mapping[str, str]
    ) -> Iterator[Callable[[ReportBatch], Counts]]:
        from radsift.render import open_predictions_page

        def add(batch: ReportBatch) -> Counts:
            page.write(*(answered := self._answer(batch)))
            return _counts(answered[1])

        if self.columns.layout:
            raise InputError("--layout is for tables, not for an HTML page.")
        with open_predictions_page(path, "Labelled reports", notice, origin) as page:
            yield add

    def settings(self) -> dict[str, str]:
        return {"model": fingerprint_model(self.model), "options": digest(astuple(self.columns))}

    def most_reports(self, nested: bool) -> int:
        """An answer with its spans takes twice the memory of one with a quote."""
        most = max(
            _MOST_ANSWERS // (len(self.model.task.targets) * (1 + (self.columns.evidence and nested))), 1
        )
        return min(most, _SLOW_ROWS) if self.runs_alone else most

    def threads(self, cores: int | None) -> int | None:
        return cores or (1 if len(self.model.task.targets) > _MANY_TARGETS else None)

    @property
    def runs_alone(self) -> bool:
        return uses_all_cores(self.model)

    def _answer(self, batch: ReportBatch) -> tuple[ReportBatch, Results, Flags | None]:
        columns = self.columns
        return answer_batch(self.model, batch, evidence=columns.evidence, with_labels=columns.with_labels)


def _counts(results: Results) -> Counts:
    bounds, is_labelled = results.task.bounds, results.codes != NO_LABEL
    unlabelled = np.flatnonzero(~is_labelled.any(axis=1)).tolist()
    places = (results.codes + np.array(bounds[:-1]))[is_labelled]
    return Counts(
        len(results.codes),
        int(results.needs_review.sum()),
        sum(results.problems[row] is not None for row in unlabelled),
        labels=np.bincount(places, minlength=bounds[-1]).astype(np.int64),
    )
