"""What a run does with each batch of reports."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

import polars as pl

from radsift.batch.model_pickle import fingerprint_model
from radsift.batch.parts import Counts, Part
from radsift.core.errors import InputError
from radsift.core.reports import ReportBatch
from radsift.formats.writers import TableWriter

Page = AbstractContextManager[Callable[[ReportBatch], Counts]]


class Job(ABC):
    """Turns a batch of reports into rows of a table. It is pickled for Dask, and shared among threads."""

    doing = "Reading reports"

    @abstractmethod
    def rows(self, batch: ReportBatch, nested: bool) -> tuple[pl.DataFrame, Counts]:
        """The same columns for every batch, an empty one too. With `nested`, the format can hold objects."""

    def open_page(self, path: Path, notice: str | None, origin: Mapping[str, str]) -> Page:
        """Yields a function that adds a batch to an HTML page."""
        raise InputError(f"This command writes tables, and {path.name} would be a page.")

    def settings(self) -> dict[str, str]:
        """A digest of all that can change a row, under the names that a user is told of."""
        return {"options": fingerprint_model(self)}

    def most_reports(self, nested: bool) -> int | None:
        """Larger batches are cut to this size."""
        return None

    def threads(self, cores: int | None) -> int | None:
        """How many to run on, when the user has asked for `cores`. None is all."""
        return cores

    @property
    def runs_alone(self) -> bool:
        """Whether it must not be called from two threads at once."""
        return False


def make_part(writer: type[TableWriter], job: Job, batch: ReportBatch) -> Part:
    """What threads and Dask workers run."""
    frame, counts = job.rows(batch, writer.nested_evidence)
    return Part(
        writer.encode(frame), len(batch), counts.needing_review, counts.problems, counts.labels.tobytes()
    )
