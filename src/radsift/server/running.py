"""Listening, until told to stop."""

import gc
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import uvicorn

from radsift import __version__
from radsift.core.errors import InputError
from radsift.loading import load_labeller
from radsift.server.app import create_app
from radsift.server.events import log, start_logging
from radsift.server.mllp.access import Access
from radsift.server.mllp.listener import Listener
from radsift.server.service import STOP_SECONDS, Service

_WARM_UP = "FINDINGS: No pleural effusion. A 12 mm nodule in the right upper lobe."
# A reply is thousands of objects without cycles, which are freed without the collector.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def run(
    name: str,
    database: Path,
    keeps_patient: bool,
    token: str,
    address: tuple[str, int],
    hosts: Sequence[str],
    feed: Access | None,
    encoding: str | None,
    ready: Callable[[int, int | None], None],
) -> None:
    """`ready` is called with the ports of the page and of the feed, once connections are taken."""
    model = load_labeller(name)
    model.classify([_WARM_UP])  # Compiled loops load on first use.
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(address, "--port"))
        feed_socket = feed and stack.enter_context(_listen(feed.address, "--mllp"))
        service = Service(model, name, database, keeps_patient)
        mllp = Listener(service, feed, feed_socket, encoding) if feed and feed_socket else None
        app = create_app(service, token, [address[0], *hosts], mllp)
        # The access log would hold the sign-in link.
        config = uvicorn.Config(
            app,
            access_log=False,
            log_level="warning",
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=STOP_SECONDS,
        )
        # Requests must not wait 5 ms for a busy thread, nor for the collector to walk the libraries.
        sys.setswitchinterval(0.001)
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        port, feed_port = listener.getsockname()[1], feed_socket.getsockname()[1] if feed_socket else None
        ready(port, feed_port)
        start_logging()
        log(
            "started",
            version=__version__,
            model=service.current.worklist.fingerprint,
            port=port,
            mllp=feed_port,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(address: tuple[str, int], option: str) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        listener = socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise InputError(f"Cannot listen on {address[0]}:{address[1]}: {cause}. See {option}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
