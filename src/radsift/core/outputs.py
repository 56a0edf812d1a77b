"""The guard on what commands write: radsift replaces only its own unchanged output, unless told to.

It knows its own by a receipt, a hidden file beside the output that holds the output's SHA-256. A receipt in
the home folder would be lost with each container, and most formats have no place for one inside.
"""

import hashlib
import os
import re
import stat
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from radsift.core.errors import InputError
from radsift.core.files import is_standard_output, put_in_place, replacing

MODEL_FILE = re.compile(r"radsift-model\.json|weights-[0-9a-f]{12}\.safetensors", re.IGNORECASE)


def check_output(out: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, what `publish` would refuse, and an output that is an input."""
    if not is_standard_output(out):
        refuse_replacing_inputs(out, inputs)
        _own_digest(out, overwrite)


def refuse_replacing_inputs(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input, under any name, or a folder that holds one."""
    if not out.exists():
        return
    for source in inputs:
        if str(source) == "-":
            places = [os.fstat(0)]
        else:
            places = [each.stat() for each in (source, *source.resolve().parents) if source.exists()]
        if any(os.path.samestat(out.stat(), place) for place in places):
            raise InputError(f"Writing {out} would replace the input {source}. Choose another name.")


def writing(out: Path, overwrite: bool) -> AbstractContextManager[Path]:
    """Yield a path to write to, which is published as `out` if the block ends without an error."""
    return replacing(out, partial(publish, overwrite=overwrite))


def publish(draft: Path, out: Path, overwrite: bool) -> None:
    """`out` is checked again, because it may have been made or edited while `draft` was being written."""
    receipt = draft.with_name(f"{draft.name}.receipt")
    # The receipt covers both versions, as the run may be killed between the two renames.
    digests = [_digest(draft), _own_digest(out, overwrite)]
    receipt.write_text("".join(f"{digest}\n" for digest in digests if digest), encoding="ascii")
    receipt.replace(_receipt(out))
    put_in_place(draft, out)


def _own_digest(out: Path, overwrite: bool) -> str | None:
    """Raises if `out` must stay. None if there is nothing to lose, or leave to lose it."""
    if MODEL_FILE.fullmatch(out.resolve().name):
        raise InputError(f"{out} is the name of a model's file. Choose another name.")
    if not out.exists():
        return None
    if not out.is_file():
        kind = "a folder" if out.is_dir() else "a device or a pipe"
        raise InputError(f"{out} is {kind}. Name a file to write, or - for standard output.")
    if overwrite or not out.stat().st_size:
        return None
    if not out.stat().st_mode & stat.S_IWUSR:
        fault = "is marked read-only"
    elif not _receipt(out).is_file():
        fault = "exists, and radsift has no record of writing it"
    elif (digest := _digest(out)).encode() not in _receipt(out).read_bytes():
        fault = "has been changed since radsift wrote it"
    else:
        return digest
    raise InputError(f"{out} {fault}. Choose another name, or add --overwrite to replace it.")


def _receipt(out: Path) -> Path:
    return out.resolve().with_name(f".{out.resolve().name}.radsift")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
