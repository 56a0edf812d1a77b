"""Work that would not fit in memory for a whole archive."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO

import numpy as np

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


def count_repeats(hashes: IO[bytes]) -> int:
    """How many of the 64-bit numbers in a file repeat an earlier one. A share is sorted at a time."""
    shares, repeats = hashes.tell() // 8 // _HASHES_AT_ONCE + 1, 0
    for share in range(shares):
        hashes.seek(0)
        parts = (np.frombuffer(part, np.int64) for part in iter(lambda: hashes.read(_HASHES_AT_ONCE), b""))
        own = np.sort(
            np.concatenate([np.empty(0, np.int64), *(part[part % shares == share] for part in parts)])
        )
        repeats += int((own[1:] == own[:-1]).sum())
    return repeats
