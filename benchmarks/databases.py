"""Label a made-up archive from PostgreSQL into PostgreSQL: at first, on later nights, and after a kill.

python benchmarks/databases.py DATA_FOLDER [--reports 1000000]

It starts a server of its own with .ci/postgres, on the same cores. Linux only.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import psycopg
from archive import reports
from common import RADSIFT, run_command

POSTGRES = Path(__file__).resolve().parents[1] / ".ci" / "postgres"


def measure(data, count, url, server, work):
    server.execute("CREATE TABLE reports (id text PRIMARY KEY, text text)")
    with server.cursor().copy("COPY reports FROM STDIN (FORMAT csv)") as copy:
        for frame in reports(data, count):
            copy.write(frame.write_csv(include_header=False))
    server.execute("VACUUM ANALYZE reports")
    run_command(*RADSIFT, "train", data / "openi/normal.csv", "--label", "label", "--out", work / "model")

    def run(table, query="SELECT * FROM reports", **more):
        places = (url, "--query", query, "--out", url, "--table", table)
        return run_command(*RADSIFT, "predict", work / "model", *places, **more)

    def row(title, table, labelled):
        done = run(table)
        assert f"Reports: {labelled:,}." in done.notes
        assert stored(table) == (count, count)
        cells = f"{labelled:,} | {done.seconds:.1f} | {done.cpu_seconds:.1f} | {done.megabytes:,.0f}"
        print(f"| {title} | {cells} |", flush=True)
        return done.seconds

    def stored(table):
        return server.execute(f"SELECT count(*), count(DISTINCT id) FROM {table}").fetchone()

    run("resumed", "SELECT * FROM reports LIMIT 1")  # Compiles the loops.
    print("| Run | Reports labelled | Seconds | radsift's CPU seconds | radsift's peak MB |")
    print("|---|---|---|---|---|")
    seconds = row("The first", "answers", count)
    row("Nothing has changed", "answers", 0)
    changed = server.execute("UPDATE reports SET text = text || ' Addendum.' WHERE id LIKE '%00'").rowcount
    row("1% have changed", "answers", changed)
    run("resumed", kill_after=seconds * 0.6)
    server.execute("UPDATE radsift_tables SET run = run")  # Waits for a commit that was under way.
    row("After a kill at 60% of the first's time", "resumed", count - stored("resumed")[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--reports", type=int, default=1_000_000)
    given = parser.parse_args()
    folder = tempfile.mkdtemp()
    try:
        url = subprocess.check_output([POSTGRES, "start", folder], text=True).strip()
        with psycopg.connect(url, autocommit=True) as server, tempfile.TemporaryDirectory() as work:
            version = server.info.parameter_status("server_version").split()[0]
            print(f"{len(os.sched_getaffinity(0))} cores, PostgreSQL {version}, {given.reports:,} reports.\n")
            measure(given.data, given.reports, url, server, Path(work))
    finally:
        subprocess.run([POSTGRES, "stop", folder], check=True)


if __name__ == "__main__":
    main()
