"""Sending HL7 messages over MLLP on the loopback, and watching a worklist's database."""

import re
import selectors
import socket
import sqlite3
import time
from contextlib import ExitStack, closing, suppress


def send(port, connections, messages):
    """`messages` are pairs of control id and bytes. Each sender waits for an acknowledgement before the next.

    It ends with the messages or the server, and gives the ids that were acknowledged, and the others sent.
    """
    acknowledged, sent, waiting = [], {}, iter(messages)

    def send_next(own):
        if pair := next(waiting, None):
            sent[own] = pair[0], bytearray()
            own.sendall(b"\x0b" + pair[1] + b"\x1c\r")
        else:
            ready.unregister(own)

    with ExitStack() as stack, selectors.DefaultSelector() as ready, suppress(ConnectionError):
        for _ in range(connections):
            own = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            ready.register(own, selectors.EVENT_READ)
            send_next(own)
        while sent:
            for own in (key.fileobj for key, _ in ready.select()):
                name, reply = sent[own]
                if not (data := own.recv(4096)):
                    raise ConnectionResetError
                reply += data
                if reply.endswith(b"\x1c\r"):
                    assert re.search(rb"MSA\|AA\|([^|\r]+)", reply)[1].decode() == name
                    acknowledged.append(name)
                    del sent[own]
                    send_next(own)
    return acknowledged, [name for name, _ in sent.values()]


def rows(database, query):
    with closing(sqlite3.connect(database)) as db:
        return db.execute(query).fetchall()


def wait_for_labels(database, seconds=120):
    end = time.monotonic() + seconds
    while rows(database, "SELECT (SELECT count() FROM reports) > (SELECT count() FROM ranks)")[0][0]:
        if time.monotonic() > end:
            raise TimeoutError("The stored reports were not all labelled.")
        time.sleep(0.02)
