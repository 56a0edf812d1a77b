"""`read`: just the reports, from any format to a table."""

from pathlib import Path
from typing import Annotated

from typer import Option

from radsift.cli.guard import Overwrite
from radsift.cli.options import Inputs, Keep, Reading, tell
from radsift.cli.places import AnyPlace, place
from radsift.cli.writing import TableName, Writing


def read(
    inputs: Inputs,
    out: Annotated[
        AnyPlace,
        Option(
            metavar="FILE",
            parser=place,
            help="A .csv, .tsv, .parquet, .jsonl or .xlsx file, a database's URL, or - for CSV on "
            "standard output.",
        ),
    ],
    reading: Reading,
    table: TableName = None,
    keep: Keep = None,
    overwrite: Overwrite = False,
) -> None:
    """Turn reports in any format into a table of id and text.

    Use it to check what radsift reads from your files.

    Example:
      radsift read reports/ --out reports.csv
    """
    writing = Writing(out, table, keep, cores=1, overwrite=overwrite)
    writing.protect(reading, *inputs)
    batches = reading.batches(inputs, writing.kept, must_agree=False)
    if isinstance(out, Path):
        from radsift.batch.report_table import copy_reports

        counts = copy_reports(batches, out, overwrite)
    else:
        from radsift.batch.updating import Copying

        counts = writing.run(Copying(), batches)
    tell(f"{writing.written} Reports: {counts.reports:,}. With a problem: {counts.problems:,}.")
