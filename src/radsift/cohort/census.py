"""A model's answers for a whole archive, without its texts."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from radsift.batch.frames import uses_all_cores
from radsift.batch.given_labels import given_codes, holds_answers
from radsift.batch.workers import threads
from radsift.cohort.question import Question
from radsift.core.arrays import Flags, Ints
from radsift.core.errors import InputError
from radsift.core.labels import label_key
from radsift.core.progress import progress
from radsift.core.reports import ReportBatch
from radsift.core.task import NO_LABEL, Target, Task
from radsift.formats.parallel import ahead
from radsift.formats.problems import SUPERSEDED, WITHDRAWN
from radsift.text.dates import read_dates
from radsift.worklist.sample import was_trained_on

RANDOM_SAMPLE = "random_sample"
"""The column in which the worklist's export tells its random sample from reports that a reviewer chose."""

# One report in this many is checked against the training set, to see how many such the sample should have.
_CHECKED_ONE_IN = 20


@dataclass(frozen=True, eq=False)
class Census:
    """`answers` and `given` are (reports, targets) class codes, and a status is only present or absent.

    `reports` has each one's `id`, `needs_review` and `problem`, and any `patient` and `date`. `is_sampled`
    says which labels were drawn at random, and `is_trained_on` is 1 or 0 where that was checked, or -1.
    With a criterion, `is_open` marks the absent answers whose report does not say enough to tell.
    Among patients, the `passed_over` reports were cancelled or replaced, and are in no array.
    """

    task: Task
    answers: Ints
    given: Ints
    is_sampled: Flags
    is_trained_on: Ints
    is_open: Flags
    reports: pl.DataFrame
    has_criterion: bool
    passed_over: int = 0


def take_census(
    question: Question,
    batches: Iterable[ReportBatch],
    group: str | None = None,
    date: str | None = None,
    date_order: str | None = None,
    cores: int | None = None,
) -> Census:
    """A batch's columns that are named after targets hold the sample's labels."""
    model, has_criterion = question.model, bool(question.criterion)
    targets, columns = question.task.targets, {"patient": group, "date": date}
    task = Task(
        tuple(
            replace(each, classes=("absent", "present"), positive=1) if each.is_status else each
            for each in targets
        )
    )

    def count(batch: ReportBatch) -> Census:
        if holds_answers(model.task, batch.columns):
            raise InputError("--labels holds a model's answers. Give a sample that a person has labelled.")
        answers, is_open, needs_review, problems = question.answer(batch)
        given = np.column_stack([_given(target, batch, question.uncertain) for target in targets])
        is_drawn = [label_key(cell) != "0" for cell in batch.columns.get(RANDOM_SAMPLE, [None])]
        is_sampled = (given != NO_LABEL).any(axis=1) & is_drawn
        is_trained_on = np.full(len(batch), -1, dtype=np.int8)
        checked = np.flatnonzero(is_sampled | (np.arange(len(batch)) % _CHECKED_ONE_IN == 0))
        is_trained_on[checked] = was_trained_on(model, [batch.texts[row] for row in checked.tolist()])
        cells = {"id": batch.ids, "problem": problems}
        cells |= {name: batch.columns[column] for name, column in columns.items() if column}
        reports = pl.DataFrame(cells, dict.fromkeys(cells, pl.String)).with_columns(needs_review=needs_review)
        answers, given = answers.astype(np.int16), given.astype(np.int16)
        return Census(task, answers, given, is_sampled, is_trained_on, is_open, reports, has_criterion)

    parts = []
    with (
        threads(count, 1 if uses_all_cores(model) else cores) as workers,
        progress("Labelling reports") as advance,
    ):
        for done in ahead(map(workers.start, batches), workers.count):
            parts.append(done())
            advance(len(parts[-1].reports))
    reports = pl.concat([part.reports for part in parts])
    if date:
        reports = reports.with_columns(
            date=pl.Series(read_dates(reports["date"], date_order, reports["id"].to_list()))
        )
    # Such a report is nobody's, and must not leave its patient's answer open.
    is_gone = reports["problem"].str.contains(f"^({WITHDRAWN}|{SUPERSEDED})").fill_null(False)
    stands = ~(is_gone.to_numpy() & bool(group))
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])[stands]
        for name in ("answers", "given", "is_sampled", "is_trained_on", "is_open")
    }
    return replace(parts[0], reports=reports.filter(stands), passed_over=int((~stands).sum()), **arrays)


def _given(target: Target, batch: ReportBatch, uncertain: str) -> Ints:
    codes = given_codes(target, batch)
    if not target.is_status:
        return codes
    found = ["present", *(["uncertain"] if uncertain != "negative" else [])]
    return np.array([*(label in found for label in target.classes), NO_LABEL])[codes]
