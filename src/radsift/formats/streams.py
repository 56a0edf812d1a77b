"""Opening a file, gzipped or not, as bytes or as text."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, cast

from radsift.core.errors import InputError
from radsift.formats import limits, problems
from radsift.formats.options import Notify, ignore

BAD_BYTE = "\uffff"
"""Stands for bytes that could not be decoded. It is no character, so no sound text holds it."""
MARK_BAD_BYTES = "radsift.mark"
codecs.register_error(MARK_BAD_BYTES, lambda error: (BAD_BYTE, cast(UnicodeDecodeError, error).end))

_ENCODINGS = ["utf_16", "utf_32", "cp1252", "iso2022_jp"]
# Windows-1252's °, ±, µ and × are all letters in CP932, but Japanese has its two-byte ones in runs.
_JAPANESE = re.compile(rb"(?:[\x81-\x9f][\x40-\xfc]){2}")
_LINE_END = re.compile(rb"[\r\n]")
_TO_KANJI = b"\x1b$"  # ISO-2022-JP is all ASCII bytes.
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


def read_record(path: Path) -> bytes:
    """The bytes of a file that holds one report."""
    try:
        with open_bytes(path) as stream:
            data = stream.read(_SAMPLE_BYTES)
            data += stream.read(limits.RECORD_BYTES) if len(data) == _SAMPLE_BYTES else b""
    except InputError:
        raise problems.Unreadable(f"{problems.UNREADABLE}the file is damaged or cannot be opened") from None
    if len(data) > limits.RECORD_BYTES:
        raise problems.Unreadable(problems.TOO_LARGE)
    return data


def check_encoding(name: str) -> None:
    try:
        "".encode(name)
    except LookupError:
        raise InputError(f"There is no encoding {name!r}. Try utf-8, utf-16, cp1252 or cp932.") from None


def decode(data: bytes, encoding: str | None = None, notify: Notify = ignore) -> str:
    encoding = encoding or _detect(data, "Some text", notify)
    return data.decode(encoding, MARK_BAD_BYTES).removeprefix("\ufeff")


def file_encoding(path: Path, notify: Notify) -> str:
    """The encoding of a file of any size, judged by its first lines that are not plain ASCII."""
    with open_bytes(path) as stream:
        sample = stream.read(_SAMPLE_BYTES)
        if sample.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return _detect(sample[:4], str(path), notify)
        while _is_plain(sample) and _LINE_END.search(sample):
            sample = stream.read(_SAMPLE_BYTES)
        sample += _LINE_END.split(stream.read(_SAMPLE_BYTES))[0]
    lines = (line for line in _LINE_END.split(sample) if not _is_plain(line))
    return _detect(b"\n".join(lines), str(path), notify)


@contextmanager
def open_lines(
    path: Path, encoding: str, longest: int = limits.RECORD_BYTES, block: int = 0
) -> Iterator[Iterator[str]]:
    """Yield the lines of a file, each with its own line end; or runs of them, of about `block` characters."""

    with open_reader(path, encoding, longest) as read:
        yield iter(partial(read, block), "")


@contextmanager
def open_reader(
    path: Path, encoding: str, longest: int = limits.RECORD_BYTES
) -> Iterator[Callable[[int], str]]:
    """Yield a function that reads so many characters, and then on to the end of a line."""
    mark = "\ufeff"

    def read(size: int) -> str:
        nonlocal mark
        try:
            start, end = text.read(size) if size else "", text.readline(longest)
        except UnicodeError:
            raise InputError(f"{path} is not {encoding} text. See --encoding.") from None
        lines, mark = (start + end).removeprefix(mark), ""
        if len(lines) >= longest - 1 and len(lines) - max(map(start.rfind, "\r\n")) >= longest:
            raise InputError(f"{path} has a line longer than the limit of {longest:,} characters.")
        return lines

    with open_bytes(path) as stream, io.TextIOWrapper(stream, encoding, MARK_BAD_BYTES, newline="") as text:
        yield read


def _is_plain(data: bytes) -> bool:
    # One byte is far quicker to search for than two.
    return data.isascii() and (_TO_KANJI[0] not in data or _TO_KANJI not in data)


def _detect(data: bytes, source: str, notify: Notify) -> str:
    """Only what is not UTF-8 is guessed at: on a few words, the guess can go against sound UTF-8."""
    with suppress(UnicodeDecodeError):
        if _TO_KANJI not in data:
            codecs.utf_8_decode(data, "strict", len(data) < _SAMPLE_BYTES and data[:3] != codecs.BOM_UTF8)
            return "utf-8"
    from charset_normalizer import from_bytes

    candidates = [*_ENCODINGS, "cp932"] if _JAPANESE.search(data) else _ENCODINGS
    match = from_bytes(data, threshold=1.0, cp_isolation=candidates, preemptive_behaviour=False).best()
    if match and not match.bom:
        notify(f"{source} is read as {match.encoding}. If letters come out wrong, give --encoding.")
    return match.encoding if match else "utf-8"
