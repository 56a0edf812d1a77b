"""Turn free-text radiology reports into labels that a person can check."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from radsift.batch.frames import label_frame
    from radsift.core.errors import InputError, ModelError, RadsiftError
    from radsift.core.findings import Finding, Findings, ReportFindings
    from radsift.core.followups import FollowUp, FollowUps, ReportFollowUps
    from radsift.core.reports import Report
    from radsift.core.results import Answer, Evidence, Result, Results
    from radsift.estimator import ReportClassifier
    from radsift.formats import read_reports
    from radsift.loading import load
    from radsift.rules.extractor import Extractor, extract
    from radsift.rules.listing import list_findings
    from radsift.rules.search import find
    from radsift.rules.tracking import followups

__version__ = "0.1.0"
__all__ = [
    "Answer",
    "Evidence",
    "Extractor",
    "Finding",
    "Findings",
    "FollowUp",
    "FollowUps",
    "InputError",
    "ModelError",
    "RadsiftError",
    "Report",
    "ReportClassifier",
    "ReportFindings",
    "ReportFollowUps",
    "Result",
    "Results",
    "extract",
    "find",
    "followups",
    "label_frame",
    "list_findings",
    "load",
    "read_reports",
]

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "batch.frames": ("label_frame",),
    "estimator": ("ReportClassifier",),
    "loading": ("load",),
    "core.errors": ("InputError", "ModelError", "RadsiftError"),
    "core.reports": ("Report",),
    "core.results": ("Answer", "Evidence", "Result", "Results"),
    "formats": ("read_reports",),
    "core.findings": ("Finding", "Findings", "ReportFindings"),
    "rules.extractor": ("Extractor", "extract"),
    "rules.listing": ("list_findings",),
    "rules.search": ("find",),
    "core.followups": ("FollowUp", "FollowUps", "ReportFollowUps"),
    "rules.tracking": ("followups",),
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
