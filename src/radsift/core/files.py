"""Writing a file so that an interruption leaves the earlier one whole."""

import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from radsift.core.errors import InputError

WORKBOOK_AUTHOR = "radsift"


def refuse_overwriting_inputs(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input, under any name, or a folder that holds one."""
    if not out.exists():
        return
    for source in inputs:
        if source.exists() and any(out.samefile(place) for place in (source, *source.resolve().parents)):
            raise InputError(f"Writing {out} would replace the input {source}. Choose another name.")


def refuse_overwriting_workbook(out: Path) -> None:
    """Workbooks are where people label by hand, so only one that is as radsift left it may be replaced."""
    if out.suffix.lower() == ".xlsx" and out.is_file() and out.stat().st_size and not _is_untouched(out):
        raise InputError(
            f"{out} was not written by radsift, or has been edited since. Choose another name, or delete it."
        )


def _is_untouched(workbook: Path) -> bool:
    """A spreadsheet program keeps the author when it saves, but not the time of the last change."""
    try:
        with zipfile.ZipFile(workbook) as archive, archive.open("docProps/core.xml") as part:
            found = dict(re.findall(r"<\w+:(\w+)[^<>]*>([^<]+)", part.read(1 << 16).decode(errors="replace")))
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError):
        return False
    is_ours = found.get("creator") == found.get("lastModifiedBy") == WORKBOOK_AUTHOR
    return is_ours and found.get("created") == found.get("modified")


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
