"""What a run has done so far: a batch's rows, and the counts of all."""

import io
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl


class Part(NamedTuple):
    """A batch's output rows as Parquet, fit to send and to save, and what the run counts of them."""

    rows: bytes
    needing_review: int
    problems: int

    def frame(self) -> pl.DataFrame:
        return pl.read_parquet(io.BytesIO(self.rows))


@dataclass
class Counts:
    """`resumed` is how many of the reports an interrupted run had already labelled."""

    reports: int = 0
    needing_review: int = 0
    problems: int = 0
    resumed: int = 0
