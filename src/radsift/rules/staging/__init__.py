"""Lung cancer staging by the guideline: from mentions to lesions, then facts, reasons and categories."""

from radsift.rules.staging.features import stage_facts
from radsift.rules.staging.stager import LungStager

__all__ = ["LungStager", "stage_facts"]
