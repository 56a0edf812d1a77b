"""Training's state after each epoch, in the user's cache. It holds weights and no report text."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from safetensors import SafetensorError
from safetensors import numpy as safetensors

from radsift.core.arrays import Arrays
from radsift.core.cache import cache_folder

_ABANDONED_SECONDS = 30 * 24 * 3600

_to_remove: ContextVar[list[Path] | None] = ContextVar("to_remove", default=None)


class Checkpoint:
    """Where the cache cannot be written, training goes on without it."""

    def __init__(self, key: str) -> None:
        self.path = cache_folder("training") / f"{key}.safetensors"

    def load(self) -> Arrays | None:
        try:
            return safetensors.load(self.path.read_bytes())
        except (OSError, SafetensorError):
            return None

    def save(self, arrays: Arrays) -> None:
        draft = self.path.with_suffix(f".{os.getpid()}.part")
        with suppress(OSError):
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.touch(mode=0o600)
            draft.write_bytes(safetensors.save(arrays))
            draft.replace(self.path)


@contextmanager
def keeping_checkpoints() -> Iterator[list[Path]]:
    """Yield a list of checkpoints to remove once the outermost such block has ended without an error."""
    if (outer := _to_remove.get()) is not None:
        yield outer
        return
    paths: list[Path] = []
    token = _to_remove.set(paths)
    try:
        yield paths
    finally:
        _to_remove.reset(token)
    for path in paths:
        with suppress(OSError):
            for each in path.parent.iterdir():
                if each.name.startswith(path.stem) or time.time() - each.stat().st_mtime > _ABANDONED_SECONDS:
                    each.unlink()
