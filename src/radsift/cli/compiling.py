"""Tell the user why a first run is slow. numba reports a compilation only when its cache lacks the loop."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from typing import Any

from radsift.cli.options import tell
from radsift.core.cache import machine_code_folder
from radsift.core.progress import progress

NOTICE = "Compiling for this job. That happens only once, and can take a few minutes."
_UNKEPT = "Compiling radsift, which can take a few minutes. To do so only once, set NUMBA_CACHE_DIR."


@contextmanager
def show_compiling(is_possible: bool) -> Iterator[None]:
    """Say once that loops are being compiled, and count them on a bar meanwhile."""
    if not is_possible:
        yield
        return
    from numba.core.event import Listener, install_listener

    # Loops are compiled on worker threads too, whose own context has no display.
    context, bar = copy_context(), ExitStack()

    class Watcher(Listener):  # type: ignore[misc]
        """numba's lock lets one thread compile at a time. A loop's callees are compiled within its events."""

        depth = done = 0

        def on_start(self, event: Any) -> None:
            if not _is_ours(event):
                return
            if not self.depth:
                if not self.done:
                    tell(NOTICE if machine_code_folder() else _UNKEPT)
                self.advance = context.run(bar.enter_context, progress("Compiling"))
                self.advance(self.done)
            self.depth += 1

        def on_end(self, event: Any) -> None:
            if not _is_ours(event):
                return
            self.depth, self.done = self.depth - 1, self.done + 1
            self.advance(1)
            if not self.depth:
                bar.close()

    with install_listener("numba:compile", Watcher()):
        yield


def _is_ours(event: Any) -> bool:
    return str(event.data["dispatcher"].py_func.__module__).startswith("radsift.")
