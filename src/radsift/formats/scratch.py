"""Work that would not fit in memory for a whole archive."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO

import numpy as np
import polars as pl

from radsift.core.errors import InputError

_HASHES_AT_ONCE = 1 << 21


@contextmanager
def scratch_database(schema: str) -> Iterator[sqlite3.Connection]:
    """A database in a private temporary file, which SQLite removes even if the process is killed."""
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            database.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -65536; {schema}")
            yield database
    except sqlite3.OperationalError as error:
        raise InputError(f"The temporary index failed ({error}). Set TMPDIR to a disk with room.") from None


class RepeatCounter:
    """Counts ids seen before, from their hashes in a temporary file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def add(self, ids: pl.Series) -> None:
        self._file.write(ids.hash().to_numpy().tobytes())

    def count(self) -> int:
        total = self._file.tell() // 8
        shares = total // _HASHES_AT_ONCE + 1
        return total - sum(self._distinct(share, shares) for share in range(shares))

    def _distinct(self, share: int, shares: int) -> int:
        self._file.seek(0)
        parts = [np.empty(0, np.uint64)]
        while chunk := self._file.read(_HASHES_AT_ONCE):
            hashes = np.frombuffer(chunk, np.uint64)
            parts.append(hashes[hashes % shares == share])
        ordered = np.sort(np.concatenate(parts))
        return len(ordered) - int((ordered[1:] == ordered[:-1]).sum())
