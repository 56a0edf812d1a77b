"""Writing a file so that an interruption leaves the earlier one whole."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from radsift.core.errors import InputError


def is_standard_output(path: Path) -> bool:
    """`-`, or `-` with the suffix of a format."""
    return str(path) == f"-{path.suffix}"


def private_folder(folder: Path) -> Path:
    """Make or reuse a folder in a shared place, where another user could have put one first."""
    try:
        folder.mkdir(mode=0o700, parents=True)
    except FileExistsError:
        if os.name == "posix" and folder.lstat().st_uid != os.geteuid():
            raise InputError(f"{folder} is another user's. Choose another name for the output.") from None
        folder.chmod(0o700)
    return folder


def put_in_place(draft: Path, target: Path) -> None:
    target = target.resolve()
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


@contextmanager
def replacing(target: Path, finish: Callable[[Path, Path], None] = put_in_place) -> Iterator[Path]:
    """Yield a path to write to. It becomes `target` only if the block ends without an error."""
    if target.is_dir():
        raise InputError(f"{target} is a folder. Name a file to write.")
    beside = None if is_standard_output(target) else target.resolve().parent
    if beside:
        beside.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=beside) as folder:
        draft = Path(folder) / target.name
        yield draft
        with draft.open("rb+") as written:
            if not beside:
                shutil.copyfileobj(written, sys.stdout.buffer)
                return
            os.fsync(written.fileno())
        finish(draft, target)
