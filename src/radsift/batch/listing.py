"""Jobs that list any number of things for each report, a row for each."""

import numpy as np
import polars as pl

from radsift.batch.job import Job
from radsift.batch.parts import Counts
from radsift.core.reports import ReportBatch
from radsift.formats.column_names import column_key
from radsift.formats.output import table_of


class Listing(Job):
    """Adds to a list its reports' ids, the problems that they were read with, and the kept columns."""

    counted: tuple[str, ...] = ()
    """The values of the first column after `id` whose rows are counted, as the counts' `labels`."""

    def completed(self, frame: pl.DataFrame, batch: ReportBatch) -> tuple[pl.DataFrame, Counts]:
        """In `frame`, `id` numbers the reports from 0, and there are `needs_review` and `problem`.

        A report with nothing to list has one row, whose first column after `id` is empty.
        """
        reports = frame["id"].cast(pl.Int64)

        def spread(name: str, cells: list[str] | list[str | None]) -> pl.Series:
            return pl.Series(name, cells, pl.String).gather(reports)

        problems = spread("problem", batch.problems).fill_null(frame["problem"])
        flags = frame["needs_review"] | problems.is_not_null()
        frame = frame.with_columns(spread("id", batch.ids), problems, flags)
        # Exports often have a `site` or a `status` of their own.
        taken = set(map(column_key, frame.columns[1:]))
        kept = [
            spread(f"{name}_given" if column_key(name) in taken else name, cells)
            for name, cells in batch.columns.items()
        ]
        tally = dict(frame.to_series(1).value_counts().iter_rows())
        return table_of([*frame, *kept]), Counts(
            len(batch),
            reports.filter(flags).n_unique(),
            reports.filter(problems.is_not_null()).n_unique(),
            labels=np.array([tally.get(name, 0) for name in self.counted], np.int64),
        )
