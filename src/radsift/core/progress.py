"""Progress bars: on a terminal's standard error, and nowhere else."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from radsift.core.time_limit import watch_pace

if TYPE_CHECKING:
    from rich.progress import Progress

_display: ContextVar["Progress | None"] = ContextVar("display", default=None)


@contextmanager
def show_progress() -> Iterator[None]:
    """Draw the bars of all work done inside the block, unless standard error is piped."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        token = _display.set(display)
        try:
            yield
        finally:
            _display.reset(token)


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each amount of work done. Silent outside `show_progress`.

    Inside a `time_limit`, that function raises once the work cannot end in time.
    """
    display, check = _display.get(), watch_pace(total)
    if display is None:
        yield check
        return
    bar = display.add_task(description, total=total)

    def advance(amount: int) -> None:
        display.advance(bar, amount)
        check(amount)

    try:
        yield advance
    finally:
        display.remove_task(bar)
