"""Standard input and named pipes, which readers cannot look into and then start again."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from radsift.core.errors import InputError

PIPED = "standard input"
"""How the name of a copy starts."""


@contextmanager
def as_files(paths: Sequence[Path]) -> Iterator[tuple[list[Path], Callable[[str], str]]]:
    """The paths, with a private copy of `-` and of each pipe. A path that does not exist is refused.

    The function takes the copies' folder out of a message.
    """
    files, folder = list(paths), ""
    if list(map(str, paths)).count("-") > 1:
        raise InputError("Standard input can be read only once: give - for one input.")
    with ExitStack() as stack:
        for at, path in enumerate(paths):
            if str(path) == "-" or path.is_fifo():
                folder = folder or stack.enter_context(tempfile.TemporaryDirectory()) + os.sep
                files[at] = Path(folder, PIPED if str(path) == "-" else f"{PIPED} {path.name}")
                source = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
                with files[at].open("wb") as copy:
                    shutil.copyfileobj(source, copy)
            elif not path.exists():
                hint = ' If it is part of a name with spaces, quote that name, as in --label "My Label".'
                is_word = not path.suffix and len(path.parts) == 1
                raise InputError(f"There is no file or folder {path}.{hint * is_word}")
        yield files, lambda message: message.replace(folder, "")
