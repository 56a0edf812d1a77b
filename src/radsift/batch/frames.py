"""Answers as a data frame, for a batch of a run and for a frame of the user's."""

from dataclasses import dataclass
from typing import Any, TypeVar, cast

import polars as pl

from radsift.core.arrays import Flags
from radsift.core.errors import InputError
from radsift.core.forks import refuse_inherited_polars
from radsift.core.labeller import Labeller, as_texts, label_batch
from radsift.core.reports import ReportBatch
from radsift.core.results import Results
from radsift.formats import results_frame
from radsift.formats.layouts import layout_frame
from radsift.formats.problems import is_ours
from radsift.methods.base import Method

_Frame = TypeVar("_Frame")


@dataclass(frozen=True)
class Columns:
    """Which columns the answers are given in."""

    evidence: bool = True
    probabilities: bool = False
    layout: str | None = None
    nested_evidence: bool = False
    with_labels: bool = False

    def frame(self, batch: ReportBatch, results: Results, is_given: Flags | None = None) -> pl.DataFrame:
        if self.layout:
            return layout_frame(self.layout, batch, results)
        return results_frame(
            batch,
            results,
            evidence=self.evidence,
            probabilities=self.probabilities,
            nested_evidence=self.nested_evidence,
            is_given=is_given,
        )


def uses_all_cores(model: Labeller) -> bool:
    """Such a model is slow, and must not be called from two threads at once."""
    method = getattr(model, "method", None)  # Importing `Model` would load scipy for rules too.
    return isinstance(method, Method) and method.uses_all_cores


def label_frame(
    model: Labeller,
    reports: _Frame,
    *,
    text: str = "text",
    id: str = "id",
    evidence: bool = True,
    probabilities: bool = False,
) -> _Frame:
    """The rows that `radsift predict` would write for a pandas or polars frame, as a frame of that kind.

    Ids keep their type. A report to which `radsift read` gave a `problem` gets no label.
    """
    refuse_inherited_polars("label_frame")
    table: Any = reports
    for name in (id, text):
        if name not in table.columns:
            raise InputError(f"The frame has no column {name!r}. Name its columns with id= and text=.")
    texts = as_texts(table[text])
    notes = table["problem"].to_list() if "problem" in table.columns else [None] * len(texts)
    batch = ReportBatch([""] * len(texts), texts, [note if is_ours(note) else None for note in notes])
    answers = Columns(evidence, probabilities).frame(batch, label_batch(model, batch, evidence=evidence))
    if isinstance(table, pl.DataFrame):
        return cast(_Frame, answers.with_columns(id=table[id]))
    import pandas as pd  # type: ignore[import-untyped, unused-ignore]

    # pandas' nullable types, so that one missing label does not turn 1 into 1.0.
    kinds = {pl.String: "string", pl.Int64: "Int64", pl.Float64: "Float64", pl.Boolean: "boolean"}
    cells = {column.name: pd.array(column.to_list(), kinds[type(column.dtype)]) for column in answers}
    return cast(_Frame, pd.DataFrame(cells | {"id": table[id].array}, index=table.index))
