"""The default method's speed beside fastText's, through each interface, in one table. Linux only.

    python benchmarks/speed.py [DATA_FOLDER] [--only PATTERN] [--cpu]

radsift gives evidence and review flags unless a row says otherwise, and fastText a label and its confidence.
The two take turns, and each one's best time counts. The rows on public reports need the folder.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl
from common import RADSIFT, print_table, run_command
from timed import counting
from timed.catalogue import MODEL_REPORTS, default_prediction
from timed.contenders import Timing
from timed.tables import duration, figure
from timed.workspace import Workspace

TURNS = 3
PUBLIC = {"Open-I": ("openi/normal", 20_000), "chest CT": ("ctrate/findings18", 4000)}
SINGLE_REPORTS = 2000


@contextmanager
def contenders(space, size, own, peer):
    with ExitStack() as stack:
        measures = [stack.enter_context(each.start(space)) for each in (own, peer)]
        for measure in measures:
            measure(MODEL_REPORTS, 0)
        yield [partial(checked, measure, size) for measure in measures]


def checked(measure, size):
    if (timing := measure(size, 0)).rows != size:
        raise ValueError(f"{timing.rows:,} rows came back for {size:,} reports.")
    return timing


@contextmanager
def calls(reports, texts, call):
    """Both learn from `reports`, and `call` takes a labeller and `texts`. The process keeps to one core."""
    import peers

    import radsift

    def timed(label):
        start, cpu = time.perf_counter(), time.process_time()
        call(label, texts)
        return Timing(time.perf_counter() - start, time.process_time() - cpu, 0, len(texts))

    known, labels = reports["text"].to_list(), reports.drop("id", "text")
    codes = labels.select(pl.all().rank("dense").cast(pl.Int64) - 1).to_numpy()
    own = radsift.ReportClassifier().fit(known, labels.to_dict(as_series=False))
    labellers = own.classify, peers.FastText(known, codes).predict_proba
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        for label in labellers:
            call(label, texts[:10])
        yield [partial(timed, label) for label in labellers]
    finally:
        os.sched_setaffinity(0, cores)


def public_batch(path, size):
    reports = pl.read_csv(path)
    texts = reports["text"].sample(size, with_replacement=True, seed=0).to_list()
    return calls(reports, texts, lambda label, texts: label(texts))


def one_at_a_time(space):
    reports, texts = space.reports(MODEL_REPORTS).drop("category"), space.reports(SINGLE_REPORTS)["text"]
    return calls(reports, texts.to_list(), lambda label, texts: [label([text]) for text in texts])


@contextmanager
def starts(space, model, *arguments):
    def timed(*command):
        return Timing(*run_command(*command, **space.where)[:3], 1)

    def own():
        if arguments:
            return timed(*RADSIFT, *arguments)
        out = space.output("out.csv")
        timing = timed(*RADSIFT, "predict", model.path(space), space.input("csv", 1), "--out", out)
        return timing._replace(rows=counting.table_rows(out, None))

    own()
    yield own, partial(timed, sys.executable, "-c", "import numba, numpy, polars")


def rows(space, data):
    """By title: the number of reports, the turns, and what opens the two measures."""
    model, cases = default_prediction()
    command, server = ((cases[way].own, cases[way].peers["fastText"]) for way in ("CLI", "HTTP"))
    bare = replace(server[0], route="/v1/classify?evidence=false"), server[1]
    yield "Command line, CSV to CSV", 100_000, TURNS, partial(contenders, space, 100_000, *command)
    yield "Command line, CSV to CSV", 1_000_000, 1, partial(contenders, space, 1_000_000, *command)
    yield "HTTP, batches of 1,000", 20_000, TURNS, partial(contenders, space, 20_000, *server)
    yield "HTTP, with `?evidence=false`", 20_000, TURNS, partial(contenders, space, 20_000, *bare)
    for title, (name, size) in PUBLIC.items() if data else ():
        yield f"Python on one core, {title}", size, TURNS, partial(public_batch, data / f"{name}.csv", size)
    yield "Python, one report a call", SINGLE_REPORTS, TURNS, partial(one_at_a_time, space)
    yield "Start-up: `predict` on one report", 1, 2 * TURNS, partial(starts, space, model)
    yield "Start-up: `--help`", 1, TURNS, partial(starts, space, model, "--help")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument(
        "--only", metavar="PATTERN", default="", help="On title and size: 'HTTP|CSV 100000$'."
    )
    parser.add_argument("--cpu", action="store_true", help="Go by CPU time, for a busy machine.")
    given = parser.parse_args()
    clock, speeds, start_ups = "cpu_seconds" if given.cpu else "seconds", [], []
    with tempfile.TemporaryDirectory() as scratch:
        for title, size, turns, open_measures in rows(Workspace(Path(scratch), "en"), given.data):
            if not re.search(given.only, f"{title} {size}", re.IGNORECASE):
                continue
            with open_measures() as measures:
                times = [[getattr(measure(), clock) for measure in measures] for _ in range(turns)]
            own, peer = map(min, zip(*times, strict=True))
            if size == 1:
                start_ups.append(row := [title, duration(own), duration(peer), figure(own / peer)])
            else:
                speeds.append(row := [title, f"{size:,}", duration(own), duration(peer), figure(peer / own)])
            print(*row, sep=" | ", file=sys.stderr)
    print(f"{len(os.sched_getaffinity(0))} cores, {'CPU' if given.cpu else 'wall'} time.\n")
    print_table(["Through", "Reports", "radsift", "fastText", "Times fastText's speed"], speeds)
    print_table(["", "radsift", "Importing numba, numpy and Polars", "Times as long"], start_ups)


if __name__ == "__main__":
    main()
