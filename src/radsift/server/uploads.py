"""The body of an upload: a line that lists the files, and then the files end to end."""

import os
import re
from pathlib import Path, PureWindowsPath
from typing import IO

from pydantic import BaseModel, Field, NonNegativeInt

from radsift.core.errors import InputError
from radsift.formats import ReadOptions
from radsift.formats.json_results import Json
from radsift.server.service import Service

_BLOCK_BYTES = 1 << 20
_MANIFEST_BYTES = 16_000_000
_FIELDS = {"text": "Text columns", "id": "Id column", "encoding": "Encoding", "sheet": "Sheet"}
_OPTION = re.compile(rf"(?<= )--({'|'.join(_FIELDS)})\b")


class Manifest(BaseModel):
    files: list[tuple[str, NonNegativeInt]] = Field(min_length=1, fail_fast=True)
    text: tuple[str, ...] = ()
    id: str | None = None
    encoding: str | None = None
    sheet: str | None = None


def load_upload(service: Service, upload: IO[bytes], folder: Path) -> Json:
    """`folder` is private scratch, which the reply does not name."""
    manifest = Manifest.model_validate_json(upload.readline(_MANIFEST_BYTES))
    paths = [_unpack(upload, size, folder, name) for name, size in manifest.files]

    def as_sent(message: str) -> str:
        message = _OPTION.sub(lambda option: f"the field “{_FIELDS[option[1]]}”", message)
        return message.replace(f"{folder}{os.sep}", "")

    try:
        outcome = service.load(paths, ReadOptions(**manifest.model_dump(exclude={"files"})))
    except InputError as error:
        raise InputError(as_sent(str(error))) from None
    return outcome | {"notes": list(map(as_sent, outcome["notes"]))}


def _unpack(upload: IO[bytes], size: int, folder: Path, name: str) -> Path:
    """The file keeps its own name, which tells its format and is the id of a lone report."""
    path = folder / PureWindowsPath(name).name
    try:
        file = path.open("xb")
    except (OSError, ValueError):
        raise InputError("Two files have the same name, or one has a name that no file can have.") from None
    with file:
        while size and (block := upload.read(min(size, _BLOCK_BYTES))):
            size -= file.write(block)
    if size:
        raise InputError("The upload was cut short. Load it again.")
    return path
