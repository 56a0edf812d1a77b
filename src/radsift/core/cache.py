"""Where things that can be made again are kept. None holds report text."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from radsift import __version__
from radsift.core.errors import InputError
from radsift.core.files import private_folder

_PACKAGE = Path(__file__).parents[1]


def cache_folder(part: str) -> Path:
    try:
        return Path(os.environ.get("RADSIFT_CACHE") or "~/.cache/radsift").expanduser() / part
    except RuntimeError:  # A container's user may have no home at all.
        return Path(os.devnull, part)


@cache
def machine_code_folder() -> Path | None:
    """The first place that can be written, or None. A hospital's container may allow only /tmp.

    numba misses a change to a file that a loop merely uses, so each installation gets a folder of its own.
    """
    name = f"numba-{__version__}-{int(Path(__file__).stat().st_mtime)}"
    built = _PACKAGE / "__pycache__"
    places: list[Callable[[], Path]] = [
        lambda: Path(os.environ.get("NUMBA_CACHE_DIR") or built),
        lambda: cache_folder("compiled"),
        # numba's files are pickles, so nobody else may write there.
        lambda: private_folder(Path(tempfile.gettempdir(), f"radsift-{getattr(os, 'geteuid', str)()}")),
    ]
    for place in places:
        with suppress(OSError, InputError):
            return _prepared(place() / name, built / name)
    return None


def _prepared(folder: Path, built: Path) -> Path:
    """Starts from what was compiled before the package was made read-only. Raises if it cannot be written."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    if built.is_dir() and not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft, suppress(OSError):
            for file in built.glob("*/*.nb?"):
                (copy := Path(draft, "copy", file.relative_to(built))).parent.mkdir(
                    parents=True, exist_ok=True
                )
                shutil.copyfile(file, copy)
            Path(draft, "copy").rename(folder)
    folder.mkdir(exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return folder
