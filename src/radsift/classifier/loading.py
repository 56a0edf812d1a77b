"""From the MODEL that a user names to something that answers."""

import os
from pathlib import Path

from radsift.core.errors import ModelError
from radsift.core.labeller import Labeller
from radsift.rules.built_in import BUILT_IN, load_rules


def load_labeller(name: str | os.PathLike[str]) -> Labeller:
    """A built-in name always means the built-in. A folder of that name is `./name`."""
    path = Path(name)
    if os.fspath(name) in BUILT_IN or (path.suffix.lower() == ".toml" and not path.is_dir()):
        return load_rules(os.fspath(name))
    if not path.exists():
        raise ModelError(f"There is no model at {path}. The built-in ones are: {', '.join(BUILT_IN)}.")
    if path.is_file():
        raise ModelError(f"{path} is a file, and not a model's folder or a term pack. The model comes first.")
    from radsift.classifier.saving import load_model

    return load_model(path)
