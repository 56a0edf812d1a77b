"""The rule sets that ship with radsift, by name."""

from pathlib import Path

PACKS = Path(__file__).with_name("packs")
BUILT_IN = ("chest-xray", "chest-ct", "lung-tnm8", "lung-tnm9", "rads", "critical", "followups")
