"""The ways to run something: a call in Python, a command, and requests or HL7 messages to a server.

`start` yields a function from a size and a draw to a `Timing`. In arguments, SOURCE and OUT stand for the
input and output paths, a `Trained` for its model, and a `Sample` for its file.
"""

import json
import re
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from typing import NamedTuple

import polars as pl
from common import CommandFailed, listening, run_command, running

from timed.feeding import send, wait_for_labels
from timed.inputs import hl7_message
from timed.worker import peak_megabytes

SOURCE, OUT, LANGUAGE = "{source}", "{out}", "{language}"


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    rows: int | None


@dataclass(frozen=True)
class Contender:
    """`needs` are a peer's modules. `count` gives the rows from the output's path and the finished command.

    A trainer's `keeps` is the name under which its models are kept for other cases.
    """

    arguments: tuple
    source: str = "csv"
    out: str = "out.csv"
    needs: tuple[str, ...] = ()
    count: Callable | None = None
    keeps: str | None = None
    warms_up: bool = True

    is_cold = False

    def _filled(self, space, source=None, out=None):
        def fill(argument):
            if isinstance(argument, Trained | Sample):
                return str(argument.path(space))
            if isinstance(argument, str):
                return re.sub("|".join(known), lambda name: known[name[0]], argument)
            return argument

        known = {SOURCE: str(source), OUT: str(out), LANGUAGE: space.language}
        return list(map(fill, self.arguments))

    def _prepare(self, space):
        for each in self.arguments:
            if isinstance(each, Trained):
                each.path(space)
        return space.python(self.needs)

    def _finish(self, space, size, out, timing, finished=None):
        if self.count:
            timing = timing._replace(rows=self.count(out, finished))
        if self.keeps and not (kept := space.model(self.keeps, size)).exists():
            shutil.move(out, kept)
        return timing


@dataclass(frozen=True)
class Trained:
    """A model that `trainer` has already left behind, or else makes now."""

    trainer: Contender
    size: int

    def path(self, space):
        space = space.for_training
        path = space.model(self.trainer.keeps, self.size)
        if not path.exists():
            with self.trainer.start(space) as measure:
                measure(self.size, 0)
        return path


@dataclass(frozen=True)
class Sample:
    """Labelled reports other than those of any SOURCE."""

    size: int

    def path(self, space):
        return space.input("csv", self.size, "sample")


class Call(Contender):
    """`arguments` are a job, as module:function, and what it takes."""

    @contextmanager
    def start(self, space):
        def measure(size, draw):
            out = space.output(self.out)
            request = self._filled(space, space.input(self.source, size, draw), out)
            print(json.dumps(request), file=worker.stdin, flush=True)
            if not (reply := worker.stdout.readline()):
                worker.wait()
                raise CommandFailed(space.log.read_text())
            return self._finish(space, size, out, Timing(*json.loads(reply)))

        with running(self._prepare(space), "-m", "timed.worker", log=space.log, **space.where) as worker:
            yield measure


class Command(Contender):
    """`arguments` follow `radsift`."""

    is_cold = True

    @contextmanager
    def start(self, space):
        def measure(size, draw):
            out = space.output(self.out)
            arguments = self._filled(space, space.input(self.source, size, draw), out)
            finished = run_command(python, "-m", *self._module(arguments), **space.where)
            return self._finish(space, size, out, Timing(*finished[:3], self._rows(finished)), finished)

        python = self._prepare(space)
        yield measure

    def _module(self, arguments):
        return "radsift", *arguments

    def _rows(self, finished):
        return None


class Script(Command):
    """A job as a whole process."""

    def _module(self, arguments):
        return "timed.worker", json.dumps(arguments)

    def _rows(self, finished):
        return Timing(*json.loads(finished.printed)).rows


@dataclass(frozen=True)
class Server(Contender):
    """`arguments` follow `python -m`. `bodies` turns reports into requests, for one client to send.

    With `until_labelled`, the time runs on until the worklist has labelled all that it was sent.
    """

    bodies: Callable | None = None
    route: str = "/v1/classify"
    count_reply: Callable = lambda reply: len(reply["results"])
    until_labelled: bool = False

    @contextmanager
    def start(self, space):
        import psutil

        def measure(size, draw):
            # A store takes a known id for a new version.
            reports = space.reports(size, draw).with_columns(id=pl.format(f"{next(calls)}{{}}", "id"))
            cpu = sum(process.cpu_times()[:2])
            seconds, rows = self._send(reports, port, token, space)
            if self.until_labelled:
                start = time.perf_counter()
                wait_for_labels(database)
                seconds += time.perf_counter() - start
            # The system counts another process's CPU time in hundredths of a second.
            cpu = sum(process.cpu_times()[:2]) - cpu
            return Timing(seconds, cpu if cpu > 0.05 else seconds, peak_megabytes(pid), rows)

        python, calls = self._prepare(space), count()
        with tempfile.TemporaryDirectory(dir=space.folder) as folder:
            database = Path(folder, "worklist.db")
            command = python, "-m", *self._filled(space, out=database)
            with listening(*command, log=space.log, **space.where) as (pid, port, token):
                process = psutil.Process(pid)
                yield measure

    def _send(self, reports, port, token, space):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        seconds, rows, bodies = 0, 0, [body.encode() for body in self.bodies(reports)]
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.connect()
            for body in bodies:
                start = time.perf_counter()
                connection.request("POST", self.route, body, headers)
                content = (reply := connection.getresponse()).read()
                seconds += time.perf_counter() - start
                if reply.status != 200:
                    raise CommandFailed(f"HTTP {reply.status}: {content[:200].decode(errors='replace')}")
                rows += self.count_reply(json.loads(content))
        return seconds, rows


@dataclass(frozen=True)
class Feed(Server):
    """A server that takes HL7 over MLLP, and names that port in its log."""

    connections: int = 1

    def _send(self, reports, port, token, space):
        port = int(re.search(r"MLLP on [\d.]+:(\d+)", space.log.read_text())[1])
        messages = [
            (name, hl7_message(name, text).encode()) for name, text in reports.select("id", "text").rows()
        ]
        start = time.perf_counter()
        acknowledged, _ = send(port, self.connections, messages)
        return time.perf_counter() - start, len(acknowledged)
