"""Label a made-up archive of distinct reports: on all cores, on one, and after a kill. Linux only.

python benchmarks/archive.py DATA_FOLDER [--reports 1000000] [--only predict] [--work FOLDER]
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from common import RADSIFT, run_command

CHUNK = 100_000
JOBS = {"predict": "predict model", "extract": "extract"}


def reports(data, count):
    """Frames of reports of five sentences. Two stand for the report's number; three are drawn at random."""
    texts = pl.read_csv(data / "openi" / "normal.csv")["text"]
    used = texts.str.extract_all(r"[A-Z][^.]+\.").explode().drop_nulls()
    distinct = used.unique().sort()
    random = np.random.default_rng(0)
    numbers = random.permutation(len(distinct) ** 2)[:count]
    if len(numbers) < count:
        sys.exit(f"These sentences make at most {len(numbers):,} reports.")
    for start in range(0, count, CHUNK):
        first, second = np.divmod(numbers[start : start + CHUNK], len(distinct))
        drawn = [used.gather(random.integers(len(used), size=len(first))) for _ in range(3)]
        sentences = [drawn[0], distinct.gather(first), drawn[1], drawn[2], distinct.gather(second)]
        yield pl.select(
            id=pl.format("R{}", pl.int_range(start, start + len(first))),
            text=pl.concat_str(sentences, separator=" "),
        )


def make_archive(data, count, work):
    hashes, words = [], 0
    with (work / "archive.csv").open("wb") as file:
        for number, frame in enumerate(reports(data, count)):
            frame.write_csv(file, include_header=not number)
            hashes.append(frame["text"].hash())
            words += frame["text"].str.count_matches(r"\S+").sum()
    size = (work / "archive.csv").stat().st_size
    distinct = pl.concat(hashes).n_unique()
    print(f"{distinct:,} distinct reports, {words / count:.0f} words each, {size / 1e6:,.0f} MB.\n")


def run(work, *arguments, kill_after=None):
    return run_command(*RADSIFT, *arguments, kill_after=kill_after, cwd=work)[:3]


def measure(data, count, only, work):
    make_archive(data, count, work)
    next(reports(data, 1)).write_csv(work / "one.csv")
    if only != "extract":
        run(work, "train", data / "openi" / "normal.csv", "--label", "label", "--out", "model")
    print("| Command | Reports | Seconds | CPU seconds | Reports a second | Peak MB |")
    print("|---|---|---|---|---|---|")

    def row(command, rows, out="out.parquet", note=""):
        seconds, cpu, peak = run(work, *command.split(), "--out", out)
        assert pl.scan_parquet(work / out).select(pl.col("id").n_unique()).collect().item() == rows
        cells = f"{rows:,} | {seconds:.1f} | {cpu:.1f} | {rows / seconds:,.0f} | {peak:,.0f}"
        print(f"| `{command}`{note} | {cells} |", flush=True)
        return seconds

    for job in [JOBS[only]] if only else JOBS.values():
        run(work, *job.split(), "one.csv", "--out", "out.parquet")  # Compiles the loops.
        command = f"{job} archive.csv"
        seconds = row(command, count, "whole.parquet")
        if only:
            return
        row(f"{command} --cores 1", count)
        (work / "resumed.parquet").unlink(missing_ok=True)
        run(work, *command.split(), "--out", "resumed.parquet", kill_after=seconds * 0.6)
        assert not (work / "resumed.parquet").exists()
        row(command, count, "resumed.parquet", ", after a kill at 60% of the time")
        assert (work / "resumed.parquet").read_bytes() == (work / "whole.parquet").read_bytes()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--reports", type=int, default=1_000_000)
    parser.add_argument("--only", choices=JOBS, help="Just one unbroken run on all cores.")
    parser.add_argument("--work", type=Path, help="Keep the archive and outputs in this folder.")
    given = parser.parse_args()
    print(f"{len(os.sched_getaffinity(0))} cores. ", end="")
    with tempfile.TemporaryDirectory() as scratch:
        work = given.work or Path(scratch)
        work.mkdir(exist_ok=True)
        measure(given.data.resolve(), given.reports, given.only, work)


if __name__ == "__main__":
    main()
