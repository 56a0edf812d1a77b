"""Opening a file, gzipped or not, as bytes or as text."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from radsift.core.errors import InputError
from radsift.formats import limits
from radsift.formats.options import Notify, ignore

BAD_BYTE = "\uffff"
"""Stands for bytes that could not be decoded. It is no character, so no sound text holds it."""
MARK_BAD_BYTES = "radsift.mark"
codecs.register_error(MARK_BAD_BYTES, lambda error: (BAD_BYTE, cast(UnicodeDecodeError, error).end))

_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"),
    *("cp932", "euc_jp", "iso2022_jp", "iso2022_jp_ext", "gb18030", "big5", "cp949"),
)
_OTHER_ALPHABETS = ("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257")
_SAMPLE_BYTES = 1 << 16


def plain_name(path: Path) -> Path:
    """The path without a `.gz` at its end."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if file.peek(2)[:2] == b"\x1f\x8b" else file
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path} is a damaged or unfinished gzip file. Copy or export it again.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def check_encoding(name: str) -> None:
    try:
        "".encode(name)
    except LookupError:
        raise InputError(f"There is no encoding {name!r}. Try utf-8, utf-16, cp1252 or cp932.") from None


def decode(data: bytes, encoding: str | None = None, notify: Notify = ignore) -> str:
    return data.decode(encoding or _encoding(data, "Some text", notify), MARK_BAD_BYTES).removeprefix(
        "\ufeff"
    )


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def file_encoding(path: Path, notify: Notify) -> str:
    """The encoding of a file of any size, judged by its first stretch that is not plain ASCII."""
    with open_bytes(path) as stream:
        while (sample := stream.read(_SAMPLE_BYTES)) and _is_plain(sample):
            pass
        sample += stream.readline(_SAMPLE_BYTES)
    lines = [sample] if 0 in sample else [line for line in sample.splitlines() if not _is_plain(line)]
    return _encoding(b"\n".join(lines), str(path), notify)


def read_text(path: Path, encoding: str, size: int, longest: int = limits.RECORD_BYTES) -> Iterator[str]:
    """A file's text in runs of whole lines: so many characters, and then on to the end of a line."""
    with open_bytes(path) as stream, io.TextIOWrapper(stream, encoding, MARK_BAD_BYTES, newline="") as file:
        try:
            start = file.read(size).removeprefix("\ufeff")
            while start:
                if len(end := file.readline(longest)) >= longest:
                    raise InputError(f"{path} has a line longer than the limit of {longest:,} characters.")
                start, end = start + end, ""
                yield start
                start = file.read(size)
        except UnicodeError:
            raise InputError(f"{path} is not {encoding} text. See --encoding.") from None


def _is_plain(data: bytes) -> bool:
    """UTF-16 and ISO-2022-JP can be all ASCII bytes, but not without NUL or Escape."""
    return data.isascii() and 0 not in data and 0x1B not in data


def _encoding(data: bytes, source: str, notify: Notify) -> str:
    # A guess takes five times as long as the rest of a message, and one stray byte turns it against UTF-8.
    wide = "" if _is_plain(data) else re.sub("[\1-\x1a\x1c-\x7f]+", "", data.decode(errors="replace"))
    if 4 * sum(map(wide.count, "\ufffd\0\x1b")) <= len(wide):
        return "utf-8"
    import chardet

    # Where signs are all there is, as in "5 × 3 cm³", they would pass for Russian or Polish letters.
    candidates = _ENCODINGS + _OTHER_ALPHABETS * bool(re.search(rb"[\xc0-\xd6\xd8-\xff]", data))
    name = chardet.detect(data, include_encodings=candidates)["encoding"] or "utf-8"
    if not name.lower().startswith(("utf", "ascii")):
        notify(f"{source} is read as {name.lower()}. If letters come out wrong, give --encoding.")
    return name
