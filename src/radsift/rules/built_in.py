"""The rule sets that ship with radsift, by name."""

from pathlib import Path

from radsift.core.labeller import Labeller

PACKS = Path(__file__).with_name("packs")
BUILT_IN = ("chest-xray", "chest-ct", "lung-tnm8", "lung-tnm9")


def load_rules(name: str) -> Labeller:
    """A built-in name, or the path of a term pack."""
    if name in BUILT_IN and name.startswith("lung-tnm"):
        from radsift.rules.staging import LungStager

        return LungStager(edition=int(name[-1]))
    from radsift.rules.pack_file import read_pack
    from radsift.rules.term_pack import TermPack

    return TermPack(read_pack(PACKS / f"{name}.toml" if name in BUILT_IN else Path(name)))
