"""Readers and writers: from the files that hospitals export to batches of reports, and back to tables."""

from radsift.formats.options import ReadOptions
from radsift.formats.output import reports_frame, results_frame
from radsift.formats.reading import read_batches, read_reports
from radsift.formats.writers import TABLE_SUFFIXES, TableWriter, open_table

__all__ = [
    "TABLE_SUFFIXES",
    "ReadOptions",
    "TableWriter",
    "open_table",
    "read_batches",
    "read_reports",
    "reports_frame",
    "results_frame",
]
