"""What the benchmarks share: the public sets, timing, and Markdown tables."""

import csv
import json
import os
import re
import subprocess
import sys
import zlib
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

RADSIFT = (sys.executable, "-m", "radsift")

SETS = {
    "openi/normal": "accuracy",
    "openi/patterns": "accuracy",
    "ctrate/findings18": "macro F1",
    "openi/findings13": "micro F1",
    "medpix/categories": "accuracy",
}


def one_core():
    """Call before importing numpy, so that no library starts more threads."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"):
        os.environ[name] = "1"


def data_folder():
    if len(sys.argv) < 2:
        sys.exit(f"Usage: python {sys.argv[0]} DATA_FOLDER")
    return Path(sys.argv[1])


def read_set(name):
    """The texts, and each label column by name."""
    with (data_folder() / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    labels = {key: [row[key] for row in rows] for key in rows[0] if key not in ("id", "text")}
    return [row["text"] for row in rows], labels


def is_held_aside(text):
    """The rules were written against the other two thirds of each public set."""
    return zlib.crc32(text.encode()) % 3 == 0


def measure(name, truth, answers):
    from sklearn.metrics import accuracy_score, f1_score

    if name == "accuracy":
        return accuracy_score(truth, answers)
    return f1_score(truth, answers, average=name.split()[0], zero_division=0)


def resamples(count):
    """How often each report counts: once in the first row, and as drawn in each of 2,000 more."""
    import numpy as np

    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), 2000)
    return np.vstack([np.ones(count), draws])


def with_interval(scores, digits=3):
    """The first is the score itself, and the others are of resamples."""
    import numpy as np

    value, low, high = (
        f"{each:.{digits}f}" for each in (scores[0], *np.nanquantile(scores[1:], [0.025, 0.975]))
    )
    return f"{value} [{low}, {high}]"


def share(parts, wholes, digits=3):
    """The ratio of two sums over reports, with its interval."""
    import numpy as np

    weights = resamples(len(parts))
    with np.errstate(invalid="ignore"):
        return with_interval(weights @ np.array(parts) / (weights @ np.array(wholes)), digits)


class Finished(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    printed: str
    notes: str


class CommandFailed(Exception):
    def __init__(self, notes):
        super().__init__(notes.strip().rpartition("\n")[2] or "It ended without a message.")


# A child's peak memory starts at its parent's, so a small process stands between.
_WAITER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
try: code = subprocess.run(sys.argv[2:], timeout=json.loads(sys.argv[1])).returncode
except subprocess.TimeoutExpired: code = 0
seconds = time.perf_counter() - start
user, system, peak = resource.getrusage(resource.RUSAGE_CHILDREN)[:3]
print("\\n" + json.dumps([seconds, user + system, peak / 1024]), end="")
sys.exit(bool(code))
"""


def run_command(*command, kill_after=None, **where):
    """Time a whole process, on Linux. `where` is `cwd` or `env`."""
    waiter = [sys.executable, "-S", "-c", _WAITER, json.dumps(kill_after)]
    done = subprocess.run([*waiter, *map(str, command)], capture_output=True, text=True, **where)
    if done.returncode:
        raise CommandFailed(done.stderr)
    printed, _, figures = done.stdout.rpartition("\n")
    return Finished(*json.loads(figures), printed, done.stderr)


@contextmanager
def running(*command, log, **where):
    """A process to talk to in lines, ended afterwards. Its standard error goes to the file `log`."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        log.open("w") as notes,
        subprocess.Popen(list(map(str, command)), stderr=notes, **pipes, **where) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def listening(*command, log, **where):
    """A server's process id, port and token, from the link that it prints."""
    with running(*command, log=log, **where) as process:
        if not (link := re.search(r":(\d+)/\?token=(\S+)", process.stdout.readline())):
            raise CommandFailed(log.read_text())
        yield process.pid, int(link[1]), link[2]


def print_table(columns, rows):
    for row in chain([columns, ["---"] * len(columns)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
