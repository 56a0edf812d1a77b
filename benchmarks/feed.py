"""The HL7 feed over loopback, on Linux: its speed beside python-hl7's listener, and what kills cost.

python benchmarks/feed.py [--model chest-xray] [--seconds 3] [--kills 20]

Each sender waits for an acknowledgement before its next message. The reports are model-written, one OBX
for each line. The databases are under TMPDIR, which must be on a real disk.
"""

import argparse
import asyncio
import itertools
import multiprocessing
import os
import random
import re
import selectors
import socket
import sqlite3
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
from common import print_table
from hl7.mllp import start_hl7_server
from timed.corpus import make_reports

from radsift.loading import load_labeller
from radsift.server.mllp.access import Access
from radsift.server.running import run

LOOPBACK = "127.0.0.1", 0
TEXTS = make_reports("en", 2000, 0)["text"]
BODIES = [
    "".join(f"OBX|{at}|TX|&GDT||{line}||||||F\r" for at, line in enumerate(text.splitlines(), 1)).encode()
    for text in TEXTS
]
START = (
    b"\x0bMSH|^~\\&|RIS|MAIN|||20260102100000||ORU^R01|%d|P|2.5.1\rPID|1||%d||Model^Written\r"
    b"OBR|1||%d|CT^Chest|||20260102090000|||||||||||||||20260102100000|||F\r"
)


def serve_radsift(model, database, announce):
    run(model, database, "token", LOOPBACK, (), Access(LOOPBACK), None, lambda _, port: announce(port))


def serve_peer(stores, database, announce):
    """python-hl7's own example; with `stores`, each message is committed before its acknowledgement."""
    db = sqlite3.connect(database, isolation_level=None)
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE messages (text)")

    async def converse(reader, writer):
        with suppress(asyncio.IncompleteReadError):
            while message := await reader.readmessage():
                if stores:
                    db.execute("INSERT INTO messages VALUES (?)", (str(message),))
                writer.writemessage(message.create_ack())
                await writer.drain()

    async def listen():
        server = await start_hl7_server(converse, *LOOPBACK, encoding="utf-8")
        announce(server.sockets[0].getsockname()[1])
        await server.serve_forever()

    asyncio.run(listen())


@contextmanager
def started(serve, option, database):
    """A server's process and port. It is forked, so that a restart need not load the libraries again."""
    ours, theirs = multiprocessing.Pipe()

    def logged():
        os.dup2(os.open(database.with_suffix(".log"), os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
        serve(option, database, theirs.send)

    process = multiprocessing.get_context("fork").Process(target=logged)
    process.start()
    theirs.close()
    try:
        yield process, ours.recv()
    finally:
        process.kill()
        process.join()


def send(port, connections, numbers, seconds):
    """Until the time is up or the server is gone. Gives each acknowledged number's wait, and the others."""
    waits, sent, end = {}, {}, time.perf_counter() + seconds

    def send_next(own):
        sent[own] = (number := next(numbers)), time.perf_counter(), bytearray()
        own.sendall(START % (number, number, number) + BODIES[number % len(BODIES)] + b"\x1c\r")

    with ExitStack() as stack, selectors.DefaultSelector() as ready, suppress(ConnectionError):
        for _ in range(connections):
            own = stack.enter_context(socket.create_connection((LOOPBACK[0], port)))
            ready.register(own, selectors.EVENT_READ)
            send_next(own)
        while sent:
            for own in (key.fileobj for key, _ in ready.select()):
                number, began, reply = sent[own]
                if not (data := own.recv(4096)):
                    raise ConnectionResetError
                reply += data
                if reply.endswith(b"\x1c\r"):
                    assert int(re.search(rb"MSA\|AA\|(\d+)", reply)[1]) == number
                    waits[number] = time.perf_counter() - began
                    del sent[own]
                    if time.perf_counter() < end:
                        send_next(own)
    return waits, [number for number, _, _ in sent.values()]


def rows(database, query):
    with closing(sqlite3.connect(database)) as db:
        return db.execute(query).fetchall()


def wait_for_labels(database):
    while rows(database, "SELECT (SELECT count() FROM reports) > (SELECT count() FROM ranks)")[0][0]:
        time.sleep(0.05)


def speed(serve, option, database, connections, seconds):
    with started(serve, option, database) as (process, port):
        numbers, usage = itertools.count(), psutil.Process(process.pid)
        send(port, connections, numbers, 0.2)
        began, cpu = time.perf_counter(), sum(usage.cpu_times()[:2])
        waits, unanswered = send(port, connections, numbers, seconds)
        rate, labelled = len(waits) / (time.perf_counter() - began), "–"
        assert not unanswered
        if serve is serve_radsift:
            wait_for_labels(database)
            labelled = f"{len(waits) / (time.perf_counter() - began):,.0f}"
        cpu = (sum(usage.cpu_times()[:2]) - cpu) / len(waits)
    median, slow = 1000 * np.percentile(list(waits.values()), [50, 99])
    return rate, labelled, f"{1000 * cpu:.2f}", f"{median:.1f}, {slow:.1f}"


def kills(model, database, count):
    """Like an interface engine, the senders start again with the messages that were not acknowledged."""
    chance, fresh = random.Random(0), itertools.count()
    acknowledged, unanswered, sent_again = set(), [], 0
    for life in range(count + 1):
        with started(serve_radsift, model, database) as (process, port):
            sent_again += len(unanswered)
            again = iter(unanswered)
            numbers = itertools.chain(again, fresh)
            acknowledged.update(send(port, 8, numbers, 0)[0])
            if life == count:
                wait_for_labels(database)
                break
            threading.Timer(chance.uniform(0.1, 1.3 if life % 4 == 0 else 0.4), process.kill).start()
            waits, unanswered = send(port, 8, numbers, 60)
            acknowledged.update(waits)
    stored = Counter(int(own) for (own,) in rows(database, "SELECT id FROM reports"))
    assert rows(database, "PRAGMA integrity_check") == [("ok",)]
    lost, doubled = len(acknowledged - stored.keys()), stored.total() - len(stored)
    print_table(
        ["Kills", "Acknowledged", "Sent again", "Stored and labelled", "Lost", "Doubled"],
        [[count, f"{len(acknowledged):,}", sent_again, f"{stored.total():,}", lost, doubled]],
    )
    return bool(lost or doubled)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="chest-xray")
    parser.add_argument("--seconds", type=float, default=3, help="For each row of speed.")
    parser.add_argument("--kills", type=int, default=20)
    options = parser.parse_args()
    load_labeller(options.model).classify(TEXTS[:10])
    listeners = {
        "python-hl7, storing nothing": (serve_peer, False),
        "python-hl7, with a commit to SQLite": (serve_peer, True),
        f"radsift, with {options.model}": (serve_radsift, options.model),
    }
    with tempfile.TemporaryDirectory() as folder:
        table, databases = [], (Path(folder, f"{number}.db") for number in itertools.count())
        for connections in (1, 8):
            own = {
                name: speed(*listener, next(databases), connections, options.seconds)
                for name, listener in listeners.items()
            }
            bare = next(iter(own.values()))[0]
            for name, (rate, *rest) in own.items():
                table.append([connections, name, f"{rate:,.0f}", f"{rate / bare:.2f}", *rest])
        columns = ["Connections", "Listener", "Acknowledged a second", "Against bare", "Labelled a second"]
        print_table([*columns, "CPU for each (ms)", "Wait: median, 99th percentile (ms)"], table)
        return options.kills and kills(options.model, next(databases), options.kills)


if __name__ == "__main__":
    raise SystemExit(int(main()))
