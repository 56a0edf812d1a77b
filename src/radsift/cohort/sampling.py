"""Drawing the random sample that corrects a count."""

import hashlib
from collections.abc import Iterable

import polars as pl

from radsift.core.reports import ReportBatch
from radsift.core.task import Task
from radsift.formats.output import table_of


def draw_sample(
    batches: Iterable[ReportBatch], task: Task, size: int, group: str | None, seed: int
) -> pl.DataFrame:
    """`size` reports, or all the reports of that many patients, with an empty column for each target.

    Each gets a lot from its name and the seed, and the lowest win, so a larger sample holds a smaller one.
    """
    kept: list[tuple[bytes, str, str | None, str]] = []
    for batch in batches:
        patients = batch.columns[group] if group else [None] * len(batch)
        for name, patient, text, problem in zip(
            batch.ids, patients, batch.texts, batch.problems, strict=True
        ):
            if not problem and text.strip():
                ticket = f"{seed} patient {patient.strip()}" if patient else f"{seed} report {name}"
                kept.append(
                    (
                        hashlib.blake2b(ticket.encode(errors="replace"), digest_size=8).digest(),
                        name,
                        patient,
                        text,
                    )
                )
        drawn = set(sorted({row[0] for row in kept})[:size])
        kept = [row for row in kept if row[0] in drawn]
    kept.sort(key=lambda row: row[0])
    named = [("id", 1), *([(group, 2)] if group else []), ("text", 3)]
    columns = [pl.Series(name, [row[place] for row in kept], pl.String) for name, place in named]
    labels = (pl.Series(target.name, [None] * len(kept), pl.String) for target in task.targets)
    return table_of([*columns, *labels])
