"""GloVe and word2vec files, read as a stream. No message quotes one: it may be reports, named by mistake.

gensim's reader would hold the whole file, which for a public base is gigabytes. Few of its words are needed.
"""

import codecs
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np

from radsift.core.arrays import Floats
from radsift.core.errors import InputError
from radsift.embeddings.vectors import WordVectors
from radsift.formats.streams import open_bytes, plain_name

MAX_DIMENSIONS = 2048
_LONGEST_LINE = 1 << 17
_LONGEST_WORD = 1 << 10
_LARGEST_NUMBER = 1e15
_BLOCK_ROWS = 1000
_EXPECTED = "Each row of a GloVe or word2vec file is a word and then its numbers, with spaces between."

# A row's line, its word, and its numbers as fields of text or as packed floats.
_Row = tuple[int, bytes, list[bytes] | bytes]


def read_vectors(path: Path, choose: Callable[[list[str]], list[int]] | None = None) -> WordVectors:
    """Read text, or word2vec's binary format if the name ends in `.bin`; either may be gzipped.

    `choose` is given each block of words and returns the places of those to keep. Only they take memory.
    """
    words: list[str] = []
    vectors: list[Floats] = []
    with open_bytes(path) as stream:
        rows = _rows(path, stream)
        while block := list(islice(rows, _BLOCK_ROWS)):
            names = [word.decode("utf-8", "replace") for _, word, _ in block]
            for place in choose(names) if choose else range(len(names)):
                words.append(names[place])
                vectors.append(_parse(path, block[place]))
    if not words:
        raise InputError(f"{path} holds no vectors of words. {_EXPECTED}")
    return WordVectors(words, np.stack(vectors))


def write_vectors(path: Path, vectors: WordVectors) -> None:
    """Write word2vec's text format."""
    count, dimensions = vectors.vectors.shape
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f"{count} {dimensions}\n")
        for word, vector in zip(vectors.words, vectors.vectors, strict=True):
            file.write(word + " %.5g" * dimensions % tuple(vector.tolist()) + "\n")


def _rows(path: Path, stream: IO[bytes]) -> Iterator[_Row]:
    lines = _lines(path, stream)
    if (first := next(lines, None)) is None:
        return
    number, fields = first
    if fields[0].startswith(b"PK\x03\x04"):
        raise InputError(f"{path} is a zip archive. Unpack it, and name the vector file inside.")
    has_header = len(fields) == 2 and all(field.isdigit() and len(field) < 12 for field in fields)
    dimensions = int(fields[1]) if has_header else len(fields) - 1
    if not 2 <= dimensions <= MAX_DIMENSIONS:
        raise InputError(f"{path}, line {number}: vectors need 2 to {MAX_DIMENSIONS:,} numbers. {_EXPECTED}")
    if not has_header:
        _parse(path, (number, fields[0], fields[1:]))
        yield from _text_rows(path, chain([first], lines), dimensions)
        return
    is_binary = plain_name(path).suffix.lower() == ".bin"
    rows = _binary_rows(path, stream, dimensions) if is_binary else _text_rows(path, lines, dimensions)
    count = 0
    for row in rows:
        count += 1
        yield row
    if count != int(fields[0]):
        raise InputError(
            f"{path}, line {number}: the header promises {int(fields[0]):,} rows, but there are {count:,}. "
            "Copy the file again or, if you shortened it, remove that line."
        )


def _lines(path: Path, stream: IO[bytes]) -> Iterator[tuple[int, list[bytes]]]:
    for number, line in enumerate(iter(lambda: stream.readline(_LONGEST_LINE), b""), 1):
        if len(line) == _LONGEST_LINE:
            raise InputError(f"{path}, line {number}: longer than {_LONGEST_LINE:,} bytes. {_EXPECTED}")
        if fields := (line.removeprefix(codecs.BOM_UTF8) if number == 1 else line).split():
            yield number, fields


def _text_rows(path: Path, lines: Iterator[tuple[int, list[bytes]]], dimensions: int) -> Iterator[_Row]:
    for number, fields in lines:
        # Stanford's largest GloVe file has a few words with spaces in them.
        is_phrase = len(fields) > dimensions + 1 and not any(map(_is_number, fields[1:-dimensions]))
        if len(fields) != dimensions + 1 and not is_phrase:
            raise InputError(
                f"{path}, line {number}: {len(fields) - 1:,} values follow the word, "
                f"where the first line calls for {dimensions:,}. {_EXPECTED}"
            )
        yield number, b" ".join(fields[:-dimensions]), fields[-dimensions:]


def _binary_rows(path: Path, stream: IO[bytes], dimensions: int) -> Iterator[_Row]:
    size, number, buffer, at = 4 * dimensions, 1, b"", 0
    while True:
        if len(buffer) - at < _LONGEST_WORD + size:
            buffer, at = buffer[at:] + stream.read(1 << 20), 0
        if len(buffer) - at < 3 and not buffer[at:].strip():
            return
        number += 1
        space = buffer.find(b" ", at, at + _LONGEST_WORD)
        if space < 0 or len(buffer) < space + 1 + size:
            raise InputError(f"{path}, line {number}: cut short, or not in word2vec's binary format.")
        yield number, buffer[at:space].strip(), buffer[space + 1 : space + 1 + size]
        at = space + 1 + size


def _parse(path: Path, row: _Row) -> Floats:
    number, _, values = row
    try:
        vector = np.frombuffer(values, "<f4") if isinstance(values, bytes) else np.array(values, np.float64)
    except ValueError:
        vector = np.array([np.nan])
    if not np.abs(vector).max() < _LARGEST_NUMBER:
        raise InputError(f"{path}, line {number}: a value is not a usable number. {_EXPECTED}")
    return vector.astype(np.float32)


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True
