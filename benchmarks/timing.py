"""Time every feature through Python, the command line, HTTP and MLLP, beside its peers. Linux only.

    python benchmarks/timing.py [--peer-python PATH] [--only PATTERN] [--results FILE]

benchmarks/README.md says what each case does.
"""

import argparse
import json
import os
import re
import sys
import tempfile
import time
from pathlib import Path

from timed.catalogue import all_cases
from timed.corpus import TEXTS
from timed.measuring import Timer
from timed.tables import faults, print_records, title
from timed.workspace import Workspace


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("--only", metavar="PATTERN", default="", help="A regular expression on titles: 'read csv CLI en'.")
    add("--sizes", type=int, nargs="+", default=[1, 1000, 100_000], metavar="N")
    add("--texts", nargs="+", choices=TEXTS, default=TEXTS)
    add("--limit", type=float, default=5, metavar="SECONDS", help="Run fewer reports than would take longer.")
    add("--full", action="store_true", help="Every case on every text, each with the whole limit.")
    add("--peer-python", type=Path, metavar="PATH", help="An interpreter for peers that this one lacks.")
    add(
        "--results",
        type=Path,
        metavar="FILE",
        help="Add to this JSON Lines file, and show all that it holds.",
    )
    add("--resume", action="store_true", help="Pass over cases that the file has, unless they failed.")
    add("--cpu", action="store_true", help="Go by CPU time, for a busy machine.")
    add("--list", action="store_true", help="Print the titles, and run nothing.")
    given = parser.parse_args()
    if given.resume and not given.results:
        parser.error("--resume needs --results.")
    if min(given.sizes) < 1:
        parser.error("A size is at least 1.")
    if given.peer_python and not given.peer_python.is_file():
        parser.error(f"There is no interpreter at {given.peer_python}.")
    return parser, given


def read_records(path):
    """By title. A later record replaces an earlier one."""
    lines = path.read_text("utf-8").splitlines() if path and path.exists() else []
    return {title(record): record for record in map(json.loads, lines)}


def main():
    parser, given = parse_arguments()
    cases = {
        f"{case.feature} {case.interface} {language}": (group, case, language)
        for group, case in all_cases()
        for language in TEXTS
        if case.runs_on(language, is_full=True)
    }
    chosen = [
        name
        for name, (_, case, language) in cases.items()
        if language in given.texts
        and case.runs_on(language, given.full)
        and re.search(given.only, name, re.IGNORECASE)
    ]
    if not chosen:
        parser.error("No case matches. See --list, and --full.")
    if given.list:
        print(*chosen, sep="\n")
        return 0
    records, clock = read_records(given.results), "cpu_seconds" if given.cpu else "seconds"
    timer = Timer(sorted(set(given.sizes)), given.limit, clock, given.full)
    peer_python = given.peer_python and str(given.peer_python.absolute())
    with tempfile.TemporaryDirectory() as scratch:
        for number, name in enumerate(chosen, 1):
            if given.resume and name in records and not faults(records[name]):
                continue
            (group, case, language), start = cases[name], time.perf_counter()
            (folder := Path(scratch, language)).mkdir(exist_ok=True)
            record = timer.record(case, Workspace(folder, language, peer_python))
            records[name] = record = {"group": group, **record, "took": time.perf_counter() - start}
            note = f"{number}/{len(chosen)} {name}: {record['took']:.0f} s"
            print(note, *faults(record), sep="\n  ", file=sys.stderr)
            if given.results:
                with given.results.open("a", encoding="utf-8") as file:
                    print(json.dumps(record), file=file)
    shown = [records[name] for name in cases if name in records]
    minutes = sum(record["took"] for record in shown) / 60
    print(f"{len(shown)} cases, {minutes:.0f} minutes, {len(os.sched_getaffinity(0))} cores.")
    print_records(shown, clock)
    return int(any(map(faults, shown)))


if __name__ == "__main__":
    sys.exit(main())
