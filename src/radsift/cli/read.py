"""`read`: just the reports, from any format to a table."""

from pathlib import Path
from typing import Annotated

from typer import Option

from radsift.cli.guard import Overwrite, written
from radsift.cli.options import Inputs, Keep, Reading, names, tell


def read(
    inputs: Inputs,
    out: Annotated[
        Path,
        Option(
            metavar="FILE",
            help="A .csv, .tsv, .parquet, .jsonl or .xlsx file, or - for CSV on standard output.",
        ),
    ],
    reading: Reading,
    keep: Keep = None,
    overwrite: Overwrite = False,
) -> None:
    """Write just the reports, as id and text."""
    from radsift.batch.report_table import copy_reports

    reading.protect(out, *inputs, overwrite=overwrite)
    counts = copy_reports(reading.batches(inputs, names(*keep or ()), must_agree=False), out, overwrite)
    tell(f"{written(out)} Reports: {counts.reports:,}. With a problem: {counts.problems:,}.")
