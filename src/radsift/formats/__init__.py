"""Readers and writers: from the files that hospitals export to batches of reports, and back to tables."""

from radsift.formats.clinical.dicom_sr import parse_dicom
from radsift.formats.clinical.fhir import parse_fhir
from radsift.formats.clinical.hl7v2 import parse_hl7
from radsift.formats.options import ReadOptions
from radsift.formats.output import reports_frame, results_frame
from radsift.formats.reading import read_batches, read_reports
from radsift.formats.writers import TABLE_SUFFIXES, open_table

__all__ = [
    "TABLE_SUFFIXES",
    "ReadOptions",
    "open_table",
    "parse_dicom",
    "parse_fhir",
    "parse_hl7",
    "read_batches",
    "read_reports",
    "reports_frame",
    "results_frame",
]
