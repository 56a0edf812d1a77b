"""From the MODEL that a user names to something that answers. Each kind is imported only when asked for."""

import os
from pathlib import Path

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
    if name in BUILT_IN or (path.suffix.lower() == ".toml" and not path.is_dir()):
        from radsift.rules.pack_file import read_pack
        from radsift.rules.term_pack import TermPack

        return TermPack(read_pack(PACKS / f"{name}.toml" if name in BUILT_IN else path))
    if not path.exists():
        raise ModelError(f"There is no model at {path}. The built-in ones are: {', '.join(BUILT_IN)}.")
    if path.is_file():
        raise ModelError(f"{path} is a file, and not a model's folder or a term pack. The model comes first.")
    from radsift.classifier.saving import load_model

    return load_model(path)
