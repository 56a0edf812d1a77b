"""Listening, until told to stop."""

import gc
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import uvicorn

from radsift.core.errors import InputError
from radsift.loading import load_labeller
from radsift.server.app import create_app

_WARM_UP = "FINDINGS: No pleural effusion. A 12 mm nodule in the right upper lobe."
# A reply is thousands of objects without cycles, which are freed without the collector.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def run(
    name: str,
    database: Path,
    token: str,
    address: tuple[str, int],
    hosts: Sequence[str],
    ready: Callable[[int], None],
) -> None:
    """`ready` is called with the port once connections are taken."""
    model = load_labeller(name)
    model.classify([_WARM_UP])  # Compiled loops load on first use.
    try:
        listener = socket.create_server(address, backlog=2048)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise InputError(f"Cannot listen on {address[0]}:{address[1]}: {cause}. See --port.") from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        app = create_app(model, name, database, token, [address[0], *hosts])
        # The access log would hold the sign-in link.
        config = uvicorn.Config(
            app,
            access_log=False,
            log_level="warning",
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=5,
        )
        # Requests must not wait 5 ms for a busy thread, nor for the collector to walk the libraries.
        sys.setswitchinterval(0.001)
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        ready(listener.getsockname()[1])
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
