"""Model folders: a JSON manifest and a safetensors file. Loading one runs no code."""

import hashlib
import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import numpy as safetensors

from radsift.core.arrays import Arrays
from radsift.core.errors import InputError, ModelError
from radsift.core.files import replacing

FORMAT_VERSION = 1
MANIFEST = "radsift-model.json"


def check_target(folder: Path) -> None:
    """Refuse to save over anything but a model or an empty folder."""
    if folder.exists() and not (
        folder.is_dir() and ((folder / MANIFEST).is_file() or not any(folder.iterdir()))
    ):
        raise InputError(f"{folder} exists and is not a radsift model. Choose another name for the model.")


def save_folder(folder: Path, content: Mapping[str, Any], arrays: Arrays) -> None:
    """Write a model, so that the folder always holds the whole earlier model or the whole new one."""
    check_target(folder)
    weights = safetensors.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
    checksum = _checksum(content, weights)
    manifest = {"format_version": FORMAT_VERSION, "checksum": checksum, "model": content}

    def fill(place: Path) -> None:
        # The weights have a name of their own, so replacing the manifest switches models in one step.
        with replacing(_weights_path(place, checksum)) as draft:
            draft.write_bytes(weights)
        with replacing(place / MANIFEST) as draft:
            draft.write_text(json.dumps(manifest, ensure_ascii=False, indent=1), encoding="utf-8")

    if folder.exists():
        fill(folder)
        for outdated in set(folder.glob("weights-*.safetensors")) - {_weights_path(folder, checksum)}:
            outdated.unlink()
    else:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
            fill(Path(scratch, "model"))
            Path(scratch, "model").rename(folder)


def load_folder(folder: Path) -> tuple[dict[str, Any], Arrays]:
    if not (folder / MANIFEST).is_file():
        raise ModelError(f"{folder} is not a radsift model: it has no {MANIFEST}.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version = manifest["format_version"]
        is_newer = version > FORMAT_VERSION
        if not is_newer:
            content, checksum = manifest["model"], manifest["checksum"]
            weights = _weights_path(folder, checksum).read_bytes()
    except FileNotFoundError:
        raise damaged(folder, "its weights file is missing") from None
    except (ValueError, KeyError, TypeError):
        raise damaged(folder, f"{MANIFEST} cannot be read") from None
    if is_newer:
        raise ModelError(
            f"The model {folder} has format {version}, which is newer than this radsift's {FORMAT_VERSION}. "
            "Upgrade radsift."
        )
    if _checksum(content, weights) != checksum:
        raise damaged(folder, "its files have changed since it was saved")
    return content, safetensors.load(weights)


def damaged(folder: Path, fault: str) -> ModelError:
    return ModelError(f"The model {folder} is damaged: {fault}. Copy it again, or train it again.")


def _weights_path(folder: Path, checksum: str) -> Path:
    return folder / f"weights-{int(checksum[:12], 16):012x}.safetensors"


def _checksum(content: Mapping[str, Any], weights: bytes) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode() + weights).hexdigest()
