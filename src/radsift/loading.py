"""From the MODEL that a user names to something that answers. Each kind is imported only when asked for."""

import os
from pathlib import Path
from typing import Any

from radsift.core.errors import ModelError
from radsift.core.labeller import Labeller
from radsift.rules.built_in import BUILT_IN, PACKS


def load(name: str | os.PathLike[str]) -> Labeller:
    """Open a trained model's folder, as a fitted `ReportClassifier`; or a term pack or built-in name."""
    from radsift.classifier.model import Model

    labeller = load_labeller(name)
    if not isinstance(labeller, Model):
        return labeller
    from radsift.estimator import ReportClassifier

    return ReportClassifier.from_model(labeller)


def load_labeller(model: str | os.PathLike[str]) -> Labeller:
    """A built-in name always means the built-in. A folder of that name is `./name`."""
    name, path = os.fspath(model), Path(model)
    if name in BUILT_IN and name.startswith("lung-tnm"):
        from radsift.rules.staging import LungStager

        return LungStager(edition=int(name[-1]))
    if name == "rads":
        from radsift.rules.rads import Categories

        return Categories()
    if name == "followups":
        from radsift.rules.recommended import RecommendedTests

        return RecommendedTests()
    is_file = name not in BUILT_IN and path.suffix.lower() == ".toml" and not path.is_dir()
    if name == "critical" or (is_file and (tables := _critical_list(path))):
        from radsift.rules.critical import CriticalResults

        return CriticalResults.from_list(tables, path) if is_file else CriticalResults()
    if name in BUILT_IN or is_file:
        from radsift.rules.pack_file import read_pack
        from radsift.rules.term_pack import TermPack

        return TermPack(read_pack(PACKS / f"{name}.toml" if name in BUILT_IN else path))
    if not path.exists():
        raise ModelError(f"There is no model at {path}. The built-in ones are: {', '.join(BUILT_IN)}.")
    if path.is_file():
        raise ModelError(f"{path} is a file, and not a model's folder or a term pack. The model comes first.")
    from radsift.classifier.saving import load_model

    return load_model(path)


def _critical_list(path: Path) -> dict[str, Any]:
    """A file's tables, unless it is a term pack."""
    from radsift.text.language import read_toml

    tables = read_toml(path)
    return tables if "critical" in tables else {}
