"""The rule sets that ship with radsift, by name."""

from pathlib import Path

PACKS = Path(__file__).with_name("packs")
WHOLE_BODY = "whole-body"
_PARTS = ("head", "neck", "chest", "breast", "abdomen", "pelvis", "vessels", "spine", "bones-joints")
REGIONS = (*_PARTS, WHOLE_BODY)
PACK_NAMES = ("chest-xray", "chest-ct", *REGIONS)
BUILT_IN = (*PACK_NAMES, "lung-tnm8", "lung-tnm9", "rads", "critical", "followups")
