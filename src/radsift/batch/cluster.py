"""Running a job on a Dask cluster. Only the client touches the input, model and output files."""

import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

import dask
from distributed import Client, KilledWorker, WorkerPlugin, get_worker
from distributed.comm.addressing import get_address_host_port

import radsift
from radsift.batch.job import Job
from radsift.batch.model_pickle import pack_model, unpack_model
from radsift.batch.parts import Part
from radsift.batch.workers import Workers
from radsift.core.errors import RadsiftError, describe_failure
from radsift.core.reports import ReportBatch
from radsift.formats.options import Notify

_Work = Callable[[Job, ReportBatch], Part]

_QUIET = {"distributed.admin.large-graph-warning-threshold": "1GB"}


class _Sealed:
    """A batch that Dask can neither look into nor print."""

    def __init__(self, batch: ReportBatch) -> None:
        self.batch = batch


class _Holder(WorkerPlugin):
    """The scheduler hands this to each worker once, also to those that join later or restart."""

    def __init__(self, packed_job: bytes, work: _Work) -> None:
        self._packed_job, self._work, self._version = packed_job, work, radsift.__version__

    def setup(self, worker: Any) -> None:
        self._lock = threading.Lock()
        self._job: Job | None = None

    def run(self, batch: ReportBatch) -> Part:
        if self._version != radsift.__version__:
            raise RadsiftError(f"A worker has radsift {radsift.__version__}. Give it {self._version}.")
        with self._lock:  # Not in `setup`, where a long load would stop the worker's heartbeat.
            if self._job is None:
                self._job = unpack_model(self._packed_job)
        with self._lock if self._job.runs_alone else nullcontext():
            return self._work(self._job, batch)


def _run(name: str, sealed: _Sealed) -> Part | str:
    """A fault is returned, not raised: the worker would log its message, which may quote a report."""
    try:
        plugin: Any = get_worker().plugins[name]
        return Part(*plugin.run(sealed.batch))
    except RadsiftError as error:
        return str(error)
    except BaseException as error:  # polars' panics are no `Exception`.
        return f"A worker failed. {describe_failure(error)}"


@contextmanager
def dask_workers(address: str, name: str, job: Job, work: _Work, notify: Notify) -> Iterator[Workers[Part]]:
    """A run that resumes has the same `name`, and so replaces the job that a killed one left on workers."""
    try:
        get_address_host_port(address)  # A client made with a malformed one hangs as it closes.
        client: Any = Client(address, set_as_default=False, name="radsift")  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise RadsiftError(
            f"No Dask scheduler answers at {address}. Give its tcp:// or tls:// address."
        ) from None

    def start(batch: ReportBatch) -> Callable[[], Part]:
        with _explained(address):
            return partial(finish, client.submit(_run, name, _Sealed(batch), key=f"radsift-{uuid.uuid4()}"))

    def finish(future: Any) -> Part:
        with _explained(address):
            part: Part | str = future.result()
        if isinstance(part, str):
            raise RadsiftError(part)
        return part

    def count() -> int:
        with _explained(address):
            return max(sum(client.nthreads().values()), 1)

    with client, dask.config.set(_QUIET):
        try:
            with _explained(address):
                if not client.nthreads():
                    notify(f"Waiting for a worker to join {address}.")
                client.register_plugin(_Holder(pack_model(job), work), name=name)
            yield Workers(start, count)
        finally:
            with suppress(Exception):  # The scheduler may be gone.
                client.unregister_worker_plugin(name)


@contextmanager
def _explained(address: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise RadsiftError("Install this version of radsift on the scheduler and every worker.") from None
    except KilledWorker:
        raise ConnectionError(
            0, "Several workers died on one batch. Give them more memory", address
        ) from None
    except (OSError, CancelledError):
        raise ConnectionError(0, "The connection to the scheduler was lost", address) from None
