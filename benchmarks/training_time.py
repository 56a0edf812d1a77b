"""Time and peak memory of the command line: help, one prediction, and training on 3,000 and 100,000 reports.

python benchmarks/training_time.py DATA_FOLDER

Each report joins halves of two real ones, with the labels of either, so that nearly all are distinct.
"""

import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import print_table, read_set


def write_reports(path, name, count):
    texts, labels = read_set(name)
    sentences, rng = [text.split(". ") for text in texts], random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "text", *labels])
        for row in range(count):
            one, other = rng.sample(range(len(texts)), 2)
            halves = (
                sentences[one][: len(sentences[one]) // 2] + sentences[other][len(sentences[other]) // 2 :]
            )
            table.writerow(
                [row, ". ".join(halves), *(column[rng.choice((one, other))] for column in labels.values())]
            )
    return ",".join(labels)


def timed(title, *arguments):
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "radsift", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{title} failed.")
    return [title, f"{time.perf_counter() - start:.2f}", f"{usage.ru_maxrss / 1024:,.0f}"]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        data, model, out = (Path(scratch, name) for name in ("data.csv", "model", "out.csv"))
        timed("Compiling", "demo", "--out", Path(scratch, "demo"))
        rows = [timed("`--help`", "--help")]
        for name in ("openi/normal", "ctrate/findings18"):
            for count in (3_000, 100_000):
                columns = write_reports(data, name, count)
                rows.append(
                    timed(
                        f"`train`, {count:,} from {name}", "train", data, "--label", columns, "--out", model
                    )
                )
        write_reports(data, "ctrate/findings18", 1)
        timed("Compiling", "predict", "chest-ct", data, "--out", out)
        for name, title in ((model, "trained model"), ("chest-ct", "`chest-ct`")):
            rows.append(timed(f"`predict`, one report, {title}", "predict", name, data, "--out", out))
    print_table(["Command", "Seconds", "Peak MB"], rows)


if __name__ == "__main__":
    main()
