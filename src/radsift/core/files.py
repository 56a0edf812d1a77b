"""Writing a file so that an interruption leaves the earlier one whole."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from radsift.core.errors import InputError


def refuse_overwriting_inputs(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input, under any name, or a folder that holds one."""
    if not out.exists():
        return
    for source in inputs:
        if source.exists() and any(out.samefile(place) for place in (source, *source.resolve().parents)):
            raise InputError(f"Writing {out} would replace the input {source}. Choose another name.")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write to. It becomes `target` only if the block ends without an error."""
    if target.is_dir():
        raise InputError(f"{target} is a folder. Name a file to write.")
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as folder:
        draft = Path(folder) / target.name
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
