"""Model folders: a JSON manifest and a safetensors file. Loading one runs no code."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from safetensors import numpy as safetensors

from radsift.core.arrays import Arrays
from radsift.core.errors import InputError, ModelError
from radsift.core.files import is_standard_output, replacing
from radsift.core.outputs import MODEL_FILE

FORMAT_VERSION = 2
MANIFEST = "radsift-model.json"
_LOCK = ".radsift-model.json.lock"


def check_target(folder: Path, overwrite: bool) -> None:
    """Refuse to save anywhere but in an empty folder or over an unchanged model, unless told to."""
    if is_standard_output(folder) or (folder.exists() and not folder.is_dir()):
        raise InputError(f"{folder} is not a radsift model, which is a folder. Choose another name for it.")
    if overwrite or not folder.exists():
        return
    # A save that is under way, or was killed, has a lock, drafts and weights there before its manifest.
    names = {path.name for path in folder.iterdir()}
    if MANIFEST not in names and all(MODEL_FILE.match(name.lstrip(".")) for name in names):
        return
    try:
        load_folder(folder)
    except ModelError:
        fault = "holds a model that was changed, or is of a newer radsift" if MANIFEST in names else None
        raise InputError(
            f"{folder} {fault or 'exists and is not a radsift model'}. Choose another name, or add "
            "--overwrite (in Python, overwrite=True) to save there. Files that are no part of a model stay."
        ) from None


def save_folder(folder: Path, content: Mapping[str, Any], arrays: Arrays, overwrite: bool = False) -> bool:
    """Write a model, so that the folder always holds a whole one. Says whether it replaced another."""
    check_target(folder, overwrite)
    weights = safetensors.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
    checksum = _checksum(content, weights)
    manifest = {"format_version": FORMAT_VERSION, "checksum": checksum, "model": content}
    folder.mkdir(parents=True, exist_ok=True)
    # Without the lock, two saves would each remove the other's weights as outdated.
    with FileLock(folder / _LOCK):
        replaces = (folder / MANIFEST).exists()
        # The weights have a name of their own, so replacing the manifest switches models in one step.
        with replacing(_weights_path(folder, checksum)) as draft:
            draft.write_bytes(weights)
        with replacing(folder / MANIFEST) as draft:
            draft.write_text(json.dumps(manifest, ensure_ascii=False, indent=1), encoding="utf-8")
        for outdated in set(folder.glob("weights-*")) - {_weights_path(folder, checksum)}:
            if MODEL_FILE.fullmatch(outdated.name):
                outdated.unlink()
    return replaces


def load_folder(folder: Path) -> tuple[dict[str, Any], Arrays]:
    if not (folder / MANIFEST).is_file():
        raise ModelError(f"{folder} is not a radsift model: it has no {MANIFEST}.")
    text = (folder / MANIFEST).read_bytes()
    try:
        manifest = json.loads(text)
        version = manifest["format_version"]
        is_newer = version > FORMAT_VERSION
        if not is_newer:
            content, checksum = manifest["model"], manifest["checksum"]
            weights = _weights_path(folder, checksum).read_bytes()
    except FileNotFoundError:
        # A save may have come between the two reads, or two saves that ended with this same model.
        if (folder / MANIFEST).read_bytes() != text or _weights_path(folder, checksum).exists():
            return load_folder(folder)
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
