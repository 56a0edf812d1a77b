"""Who does a batch's work: this machine's threads, or a Dask cluster."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

from radsift.core.cores import usable_cores
from radsift.core.reports import ReportBatch

_Done = TypeVar("_Done")

# A thread that comes back from a compiled loop waits this long for the reader to let go of the GIL.
_SWITCH_SECONDS = 0.0002
# One thread reads, and cannot feed more than this. Each holds a batch or two in memory.
_MOST_THREADS = 32


@dataclass(frozen=True)
class Workers(Generic[_Done]):
    """`start` begins a batch and returns the wait for its result. `count` is how many can run at once."""

    start: Callable[[ReportBatch], Callable[[], _Done]]
    count: Callable[[], int]


@contextmanager
def threads(work: Callable[[ReportBatch], _Done], count: int | None) -> Iterator[Workers[_Done]]:
    """By default, one for each core."""
    size = count or min(usable_cores(), _MOST_THREADS)
    pool, usual = ThreadPoolExecutor(size, "radsift"), sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        yield Workers(lambda batch: pool.submit(work, batch).result, lambda: size)
    finally:
        sys.setswitchinterval(usual)
        pool.shutdown(cancel_futures=True)
