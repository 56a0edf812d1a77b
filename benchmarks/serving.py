"""`radsift serve` over loopback, the client on the same machine: many clients at once, and a large worklist.

python benchmarks/serving.py DATA_FOLDER [SET ...]
"""

import asyncio
import itertools
import json
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from common import RADSIFT, listening, print_table, read_set

import radsift

CLIENTS = 8
SINGLE_REQUESTS = 100_000
STEADY_RATE = 500
WORKLIST_REPORTS = 100_000
PHRASES = ("rib", "pleural effusion", "left lower lobe", "hiatal hernia", "no acute")


class Server:
    """A bare HTTP client, as a full one would cost more than the server does."""

    def __init__(self, pid, port, token):
        self.process, self._port, self._token, self._idle = psutil.Process(pid), port, token, []

    async def call(self, method, path, body=b""):
        reader, writer = (
            self._idle.pop() if self._idle else await asyncio.open_connection("127.0.0.1", self._port)
        )
        writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {self._token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode()
            + body
        )
        head = await reader.readuntil(b"\r\n\r\n")
        reply = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        assert head.startswith(b"HTTP/1.1 200"), head
        self._idle.append((reader, writer))
        return reply

    async def timed(self, *request, since=None):
        """Milliseconds."""
        since = since or time.perf_counter()
        await self.call(*request)
        return 1000 * (time.perf_counter() - since)

    def hang_up(self):
        """The server closes connections that stay idle."""
        while self._idle:
            self._idle.pop()[1].close()

    def cpu_seconds(self):
        return sum(self.process.cpu_times()[:2])

    def megabytes(self):
        return round(self.process.memory_info().rss / 1e6)


def classify(texts):
    return "POST", "/v1/classify", json.dumps({"reports": [{"text": text} for text in texts]}).encode()


async def flat_out(server, requests, count, clients):
    """Requests a second, and each one's milliseconds, when each client sends again at once."""
    waiting = itertools.islice(itertools.cycle(requests), count)

    async def client():
        return [await server.timed(*request) for request in waiting]

    server.hang_up()
    began = time.perf_counter()
    times = await asyncio.gather(*(client() for _ in range(clients)))
    return count / (time.perf_counter() - began), np.concatenate(times)


async def steady(server, requests, seconds=10):
    """Requests go out on schedule, answered or not, and are timed from when they were due."""
    server.hang_up()
    began, calls = time.perf_counter(), []
    for at, request in zip(range(seconds * STEADY_RATE), itertools.cycle(requests)):
        due = began + at / STEADY_RATE
        await asyncio.sleep(due - time.perf_counter())
        calls.append(asyncio.create_task(server.timed(*request, since=due)))
    return await asyncio.gather(*calls)


async def measure_api(server, texts):
    singles = [classify([text]) for text in texts]
    await flat_out(server, singles, 2000, CLIENTS)
    before, cpu = server.megabytes(), server.cpu_seconds()
    rate, times = await flat_out(server, singles, SINGLE_REQUESTS, CLIENTS)
    after, single_cpu = server.megabytes(), server.cpu_seconds() - cpu
    paced = await steady(server, singles)
    return {
        f"Single reports, {CLIENTS} clients: requests a second": f"{rate:,.0f}",
        "The same: requests per CPU second of the server": f"{SINGLE_REQUESTS / single_cpu:,.0f}",
        "The same: median, 99th percentile (ms)": percentiles(times),
        f"The same: memory before, after {SINGLE_REQUESTS:,} requests (MB)": f"{before}, {after}",
        f"A steady {STEADY_RATE} requests a second: median, 99th percentile (ms)": percentiles(paced),
    }


async def measure_worklist(server, texts):
    records = zip(range(WORKLIST_REPORTS), itertools.cycle(texts))
    file = "".join(json.dumps({"id": number, "text": text}) + "\n" for number, text in records).encode()
    upload = json.dumps({"files": [["reports.jsonl", len(file)]]}).encode() + b"\n" + file

    async def load():
        await server.call("POST", "/worklist/uploads", upload)
        while json.loads(await server.call("GET", "/worklist/state"))["waiting"]:
            await asyncio.sleep(0.4)

    server.hang_up()
    began, loading, checks = time.perf_counter(), asyncio.create_task(load()), []
    while not loading.done():
        checks.append(await server.timed("GET", "/healthz"))
        await asyncio.sleep(0.02)
    await loading
    figures = {
        f"Load and label {WORKLIST_REPORTS:,} reports (s)": f"{time.perf_counter() - began:.0f}",
        "Health check meanwhile: median, 99th percentile (ms)": percentiles(checks),
    }
    views = {
        "least certain": {},
        "one label": {"order": "abnormal", "label": [0, 1]},
        "one finding": {"question": 0},
    }
    requests = {f"List {name}": [("list", view)] * 9 for name, view in views.items()} | {
        # Each phrase once, as the server remembers the last few.
        "Search for a phrase": [("list", {"search": phrase}) for phrase in PHRASES],
        "Count the list": [("counts", {})] * 9,
    }
    for name, calls in requests.items():
        times = [
            await server.timed("POST", f"/worklist/{route}", json.dumps(view).encode())
            for route, view in calls
        ]
        figures[f"{name} (ms)"] = f"{np.median(times):.0f}"
    first = json.loads(await server.call("GET", "/worklist/questions"))["questions"][0]
    decision = json.dumps({"version": 0, "labels": {first["name"]: first["labels"][0]}}).encode()
    times = [
        await server.timed("POST", f"/worklist/reports/{number}/decide", decision) for number in range(1, 201)
    ]
    return figures | {"Save a decision: median, 99th percentile (ms)": percentiles(times)}


def percentiles(times):
    return ", ".join(f"{value:.0f}" for value in np.percentile(times, [50, 99]))


async def measure(name):
    texts, labels = read_set(name)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        radsift.ReportClassifier().fit(texts, labels).save(folder / "model")
        command = "serve", folder / "model", "--port", "0", "--db", folder / "worklist.db"
        with listening(*RADSIFT, *command, log=folder / "log.txt") as address:
            server = Server(*address)
            figures = await measure_api(server, texts) | await measure_worklist(server, texts)
            server.hang_up()
        return figures | {"The database (MB)": round((folder / "worklist.db").stat().st_size / 1e6)}


if __name__ == "__main__":
    columns = {
        name: asyncio.run(measure(name)) for name in sys.argv[2:] or ("openi/normal", "ctrate/findings18")
    }
    keys = next(iter(columns.values()))
    print_table(["", *columns], [[key, *(own[key] for own in columns.values())] for key in keys])
