"""Giving up work that will not end in time. Whatever reports its progress can be given up."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# The first steps also warm caches up, so they say little about the pace.
_SECONDS_TO_JUDGE = 3.0

_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)


class OutOfTimeError(Exception):
    pass


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    token = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


def watch_pace(total: int | None) -> Callable[[int], None]:
    """A function to call with each amount of work done. It raises once the rest cannot end in time."""
    deadline, start, done = _deadline.get(), time.monotonic(), 0

    def check(amount: int) -> None:
        nonlocal done
        done += amount
        now = time.monotonic()
        can_judge = total and done and now - start > _SECONDS_TO_JUDGE
        if now + ((now - start) * ((total or 0) / done - 1) if can_judge else 0) > deadline:
            raise OutOfTimeError

    return check
