"""Working on several pieces of a stream at once, in order and in bounded memory."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from radsift.core.cores import usable_cores

_Item = TypeVar("_Item")

_SECONDS_ALONE = 2.0  # Starting the processes takes about as long.
_MOST_PROCESSES = 8  # One process indexes what they parse, and cannot keep up with more.


def ahead(started: Iterable[_Item], workers: Callable[[], int]) -> Iterator[_Item]:
    """The same items, drawn just early enough to keep that many workers busy."""
    waiting: deque[_Item] = deque()
    for item in started:
        waiting.append(item)
        if len(waiting) > 2 * workers():
            yield waiting.popleft()
    yield from waiting


class Parsers:
    """Runs jobs in this process and, once they prove to be much work, in joblib's pool.

    `joblib.Parallel` would run ahead of a slow consumer without limit, and draw the jobs on another thread.
    """

    def __init__(self) -> None:
        self.count = 1 if multiprocessing.current_process().daemon else min(usable_cores(), _MOST_PROCESSES)
        self._seconds = 0.0
        self._pool: Any = None

    def start(self, job: Callable[..., _Item], *arguments: object) -> Callable[[], _Item]:
        """Begin a job, and return the wait for its result."""
        if self._seconds < _SECONDS_ALONE or self.count == 1:
            begun = time.thread_time()
            result = job(*arguments)
            self._seconds += time.thread_time() - begun
            return lambda: result
        if self._pool is None:
            # Unlike the standard pool, this one does not run the caller's script again in each process.
            from joblib.externals.loky import ProcessPoolExecutor  # type: ignore[import-untyped, unused-ignore]

            self._pool = ProcessPoolExecutor(self.count, initializer=_end_with, initargs=(os.getpid(),))
        wait: Callable[[], _Item] = self._pool.submit(job, *arguments).result
        return wait

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()


def _end_with(parent: int) -> None:
    """The parent answers Ctrl-C. If it is killed, its processes must not stay behind."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
