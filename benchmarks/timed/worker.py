"""Runs a job in a process of its own, and imports nothing that the job does not.

With a request as its argument it is a plain script. Otherwise it times one request for each line of input.
"""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple


class Work(NamedTuple):
    """What a job returns once it is set up. Only `run` is timed. `then` gives its result's rows, or None."""

    run: Callable
    then: Callable = len


def peak_megabytes(process="self"):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) / 1024


def answer(request):
    job, *arguments = json.loads(request)
    work = resolve_name(f"timed.{job}")(*arguments)
    start, cpu = time.perf_counter(), time.process_time()
    result = work.run()
    figures = time.perf_counter() - start, time.process_time() - cpu, peak_megabytes()
    return json.dumps([*figures, work.then(result)])


if __name__ == "__main__":
    # Libraries print too, some from compiled code.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.argv[1:] or sys.stdin:
        print(answer(line), file=replies, flush=True)
