"""Polars' threads do not survive `fork`, and work that is handed to them in the child waits for ever."""

from pathlib import Path

import polars as pl

from radsift.core.errors import RadsiftError


def refuse_inherited_polars(purpose: str) -> None:
    # Asking for the size starts the pool. If its threads are still not there, it is a parent's.
    size, threads = pl.thread_pool_size(), Path("/proc/self/task")
    if threads.is_dir() and sum(1 for _ in threads.iterdir()) <= size:
        raise RadsiftError(
            f"{purpose} uses polars, which would hang in this process: it was forked from one that had used "
            'polars. Make the pool with multiprocessing.get_context("spawn"), or use threads.'
        )
