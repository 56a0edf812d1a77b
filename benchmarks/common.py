"""What the benchmarks share: the public sets, timing, and Markdown tables."""

import csv
import os
import sys
import time
from pathlib import Path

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


def rates(contenders, texts, rounds=7):
    """Each one's reports per CPU second, at its best of several interleaved rounds after a warm-up."""
    best = dict.fromkeys(contenders, float("inf"))
    for run in contenders.values():
        run(texts[:10])
    for _ in range(rounds):
        for name, run in contenders.items():
            start = time.process_time()
            run(texts)
            best[name] = min(best[name], time.process_time() - start)
    return {name: len(texts) / seconds for name, seconds in best.items()}


def print_table(columns, rows):
    for row in (columns, ["---"] * len(columns), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
