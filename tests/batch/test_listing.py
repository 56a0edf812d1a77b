import pickle
import subprocess
import sys

import polars as pl

from radsift.batch.destination import File
from radsift.batch.findings import FindingListing, chosen_extractor
from radsift.batch.pipeline import run_job
from radsift.core.reports import ReportBatch

INTERRUPTED = """
import pickle, sys
from pathlib import Path
from radsift.batch.destination import File
from radsift.batch.findings import FindingListing, chosen_extractor
from radsift.batch.pipeline import run_job

def until_stopped():
    yield from pickle.load(sys.stdin.buffer)[:15]
    sys.exit()

job = FindingListing(chosen_extractor(["pleural_effusion"], ["lungs"], ["all"]))
run_job(job, until_stopped(), File(Path("a.csv")), cores=2)
"""


def listing(term="lungs", status="all"):
    return FindingListing(chosen_extractor(["pleural_effusion"], [term], [status]))


def test_a_run_resumes_in_another_process_and_gives_the_same_file(batches, tmp_path):
    subprocess.run([sys.executable, "-c", INTERRUPTED], input=pickle.dumps(batches), cwd=tmp_path, check=True)
    resumed = run_job(listing(), batches, File(tmp_path / "a.csv"), cores=2)
    whole = run_job(listing(), [ReportBatch.join(batches)], File(tmp_path / "b.csv"), cores=1)
    assert (resumed.resumed, resumed.reports, resumed.problems) == (55, 100, 20)
    assert resumed.labels.tolist() == whole.labels.tolist() == [60, 20]
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()


def test_other_choices_never_resume_a_run():
    jobs = listing(), listing(term="heart"), listing(status="absent")
    assert len({job.settings()["options"] for job in jobs}) == 3


def test_no_reports_give_the_columns(tmp_path):
    run_job(listing(), [], File(tmp_path / "a.parquet"))
    table = pl.read_parquet(tmp_path / "a.parquet")
    assert (table.height, table.schema["finding"], table.schema["size_mm"]) == (0, pl.String, pl.Float64)
