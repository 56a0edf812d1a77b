"""What trained models and rule sets have in common."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from radsift.core.card import ModelCard
from radsift.core.errors import InputError
from radsift.core.labels import is_missing
from radsift.core.reports import Report, ReportBatch
from radsift.core.results import Results
from radsift.core.task import Task


class Labeller(Protocol):
    @property
    def task(self) -> Task: ...

    def classify(self, texts: Iterable[Any], *, evidence: bool = True) -> Results: ...

    def card(self) -> ModelCard: ...


def label_batch(model: Labeller, batch: ReportBatch, *, evidence: bool = True) -> Results:
    """A report that came with a problem keeps it, and gets no label whatever its text."""
    results = model.classify(batch.usable_texts, evidence=evidence)
    return replace(results, problems=batch.problems_or(results.problems))


def as_texts(reports: Iterable[Any]) -> list[str]:
    """Strings from a list, array, series or one-column table of texts or `Report`s. Missing is empty."""
    if isinstance(reports, str | bytes):
        raise InputError("Give a list of reports, not one string: [text].")
    if isinstance(reports, Mapping):
        raise InputError("Give a list of reports, not a dict: reports.values().")
    if len(getattr(reports, "shape", ())) == 2:
        table = np.asarray(reports, dtype=object)
        if table.shape[1] != 1:
            raise InputError(f"Give one column of report texts, not {table.shape[1]}.")
        reports = table[:, 0]
    texts = reports.tolist() if hasattr(reports, "tolist") else list(reports)
    return (
        texts if set(map(type, texts)) <= {str} else [_as_text(row, text) for row, text in enumerate(texts)]
    )


def _as_text(row: int, report: object) -> str:
    if isinstance(report, str):
        return str(report)
    if isinstance(report, Report):
        return "" if report.problem else report.text
    if is_missing(report):
        return ""
    raise InputError(f"Report {row} is of type {type(report).__name__}, not text.")
