"""From the MODEL that a user names to something that answers. Each kind is imported only when asked for."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from radsift.core.errors import ModelError
from radsift.core.labeller import Labeller
from radsift.rules.built_in import BUILT_IN, PACK_NAMES, REGIONS
from radsift.store import MANIFEST


def load(name: str | os.PathLike[str], *, languages: Iterable[str | Path] = ()) -> Labeller:
    """Open a trained model's folder, as a fitted `ReportClassifier`; or a term pack or built-in name.

    For a term pack, `languages` may settle the reports' language by its code, or add a language's folder.
    """
    from radsift.classifier.model import Model

    labeller = load_labeller(name, languages)
    if not isinstance(labeller, Model):
        return labeller
    from radsift.estimator import ReportClassifier

    return ReportClassifier.from_model(labeller)


def load_labeller(model: str | os.PathLike[str], languages: Iterable[str | Path] = ()) -> Labeller:
    """A built-in name means the built-in, and a folder of that name is `./name`.

    People do call their own models "chest" or "spine", so such a model goes before the region's pack.
    """
    name, path = os.fspath(model), Path(model)
    is_pack = name in PACK_NAMES and not (name in REGIONS and (path / MANIFEST).is_file())
    is_file = path.suffix.lower() == ".toml" and not path.is_dir()
    tables = _critical_list(path) if is_file else None
    if is_pack or (is_file and not tables):
        from radsift.rules.pack_file import built_in_pack, read_pack
        from radsift.rules.term_pack import TermPack

        return TermPack(built_in_pack(name, languages) if is_pack else read_pack(path, languages))
    if list(languages):
        raise ModelError(f"A language can be given only with a term pack, which {path} is not.")
    if name in BUILT_IN and name.startswith("lung-tnm"):
        from radsift.rules.staging import LungStager

        return LungStager(edition=int(name[-1]))
    if name == "rads":
        from radsift.rules.rads import Categories

        return Categories()
    if name == "followups":
        from radsift.rules.recommended import RecommendedTests

        return RecommendedTests()
    if name == "critical" or tables:
        from radsift.rules.critical import CriticalResults

        return CriticalResults.from_list(tables, path) if tables else CriticalResults()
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
