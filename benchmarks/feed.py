"""Kill the HL7 feed under load, again and again, and count what was lost or doubled. Linux only.

python benchmarks/feed.py [--model chest-xray] [--kills 20]

The reports are model-written. The database is under TMPDIR, which must be on a real disk.
"""

import argparse
import itertools
import multiprocessing
import os
import random
import tempfile
import threading
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from common import print_table
from timed.corpus import make_reports
from timed.feeding import rows, send, wait_for_labels
from timed.inputs import hl7_message

from radsift.loading import load_labeller
from radsift.server.mllp.access import Access
from radsift.server.running import run

LOOPBACK = "127.0.0.1", 0
CONNECTIONS = 8
TEXTS = make_reports("en", 2000, 0)["text"]


@contextmanager
def started(model, database):
    """The server's process and port. It is forked, so that a restart need not load the libraries again."""
    ours, theirs = multiprocessing.Pipe()

    def serve():
        os.dup2(os.open(database.with_suffix(".log"), os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
        run(
            model,
            database,
            False,
            "token",
            LOOPBACK,
            (),
            Access(LOOPBACK),
            None,
            lambda _, port: theirs.send(port),
        )

    process = multiprocessing.get_context("fork").Process(target=serve)
    process.start()
    theirs.close()
    try:
        yield process, ours.recv()
    finally:
        process.kill()
        process.join()


def kills(model, database, count):
    """Like an interface engine, the senders start again with the messages that were not acknowledged."""
    chance, fresh = random.Random(0), map(str, itertools.count())
    acknowledged, unanswered, sent_again = set(), [], 0
    for life in range(count + 1):
        with started(model, database) as (process, port):
            sent_again += len(unanswered)
            names = itertools.chain(unanswered, fresh)
            messages = ((name, hl7_message(name, TEXTS[int(name) % len(TEXTS)]).encode()) for name in names)
            acknowledged.update(send(port, CONNECTIONS, itertools.islice(messages, CONNECTIONS))[0])
            if life == count:
                wait_for_labels(database)
                break
            threading.Timer(chance.uniform(0.1, 1.3 if life % 4 == 0 else 0.4), process.kill).start()
            answered, unanswered = send(port, CONNECTIONS, messages)
            acknowledged.update(answered)
    stored = Counter(own for (own,) in rows(database, "SELECT id FROM reports"))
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
    parser.add_argument("--kills", type=int, default=20)
    options = parser.parse_args()
    load_labeller(options.model).classify(TEXTS[:10])
    with tempfile.TemporaryDirectory() as folder:
        return kills(options.model, Path(folder, "worklist.db"), options.kills)


if __name__ == "__main__":
    raise SystemExit(int(main()))
