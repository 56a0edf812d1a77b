"""Streaming an archive through a model into a file."""

from radsift.batch.frames import label_frame
from radsift.batch.running import Counts, Output, copy_reports, label_reports

__all__ = ["Counts", "Output", "copy_reports", "label_frame", "label_reports"]
