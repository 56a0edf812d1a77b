"""A real scheduler and two workers, each a process of its own on 127.0.0.1, with a folder of its own."""

import os
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import polars as pl
import pytest
from distributed import Client

from radsift.batch.destination import File
from radsift.batch.findings import FindingListing, chosen_extractor
from radsift.batch.frames import Columns
from radsift.batch.labelling import Labelling
from radsift.batch.pipeline import run_job
from radsift.core.errors import RadsiftError

# Importable by the workers too. Each load leaves a line in the worker's folder.
# The first worker to find the file `doom` is killed, with a batch in hand.
WATCHED = """
import os, signal
from contextlib import suppress

class Watched:
    def __init__(self, model, fails=False):
        self.model, self.task, self.fails = model, model.task, fails

    def __setstate__(self, state):
        vars(self).update(state)
        with open("loads", "a") as file:
            print("loaded", file=file)

    def classify(self, texts, *, evidence=True):
        if self.fails:
            raise KeyError(texts[0])
        with suppress(FileNotFoundError):
            os.remove("../doom")
            os.kill(os.getpid(), signal.SIGKILL)
        return self.model.classify(texts, evidence=evidence)
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "watched.py").write_text(WATCHED)
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)

        def start(name, *arguments):
            (folder / name).mkdir()
            log = stack.enter_context((folder / name / "log").open("w"))
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *local],
                cwd=folder / name,
                env=os.environ | {"PYTHONPATH": path, "DASK_TEMPORARY_DIRECTORY": str(folder / name)},
                stdout=log,
                stderr=log,
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        place = ["--scheduler-file", str(folder / "scheduler.json")]
        start("scheduler", "scheduler", "--port", "0", *place)
        workers = [start(name, "worker", "--no-nanny", "--nthreads", "1", *place) for name in "ab"]
        client = stack.enter_context(Client(scheduler_file=place[1], set_as_default=False, timeout=120))
        client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=client.scheduler.address, client=client, folder=folder, workers=workers)


def logs(cluster):
    tasks = cluster.client.run_on_scheduler(lambda dask_scheduler: str(dask_scheduler.transition_log))
    return tasks + "".join(path.read_text() for path in cluster.folder.glob("*/log"))


def label_reports(model, batches, file, **where):
    return run_job(Labelling(model, Columns()), batches, file, **where)


def test_the_command_line_gives_the_same_file(cluster, model_folder, batches, tmp_path):
    pl.DataFrame({"id": batches[0].ids, "text": batches[0].texts}).write_csv(tmp_path / "in.csv")
    (tmp_path / "own.csv").write_text("id,label\n0-0,normal\n")
    command = [
        sys.executable,
        "-m",
        "radsift",
        "predict",
        model_folder,
        "in.csv",
        "--labels=own.csv",
        "--out",
    ]
    subprocess.run([*command, "here.jsonl"], cwd=tmp_path, check=True)
    subprocess.run([*command, "there.jsonl", "--scheduler", cluster.address], cwd=tmp_path, check=True)
    assert (tmp_path / "there.jsonl").read_bytes() == (tmp_path / "here.jsonl").read_bytes()
    assert pl.read_ndjson(tmp_path / "there.jsonl")["label_source"].to_list() == [
        "given",
        *["model"] * 3,
        None,
    ]


def test_findings_are_the_same_on_a_cluster(cluster, batches, tmp_path):
    job = FindingListing(chosen_extractor(["pleural_effusion"], ["lungs"], ["all"]))
    run_job(job, batches, File(tmp_path / "here.jsonl"))
    counts = run_job(job, batches, File(tmp_path / "there.jsonl"), scheduler=cluster.address)
    assert counts.labels.tolist() == [60, 20]
    assert (tmp_path / "there.jsonl").read_bytes() == (tmp_path / "here.jsonl").read_bytes()


def test_a_fault_on_a_worker_quotes_no_report(cluster, model, batches, tmp_path):
    from watched import Watched

    with pytest.raises(RadsiftError, match="Unexpected KeyError") as fault:
        label_reports(
            Watched(model, fails=True), batches, File(tmp_path / "a.csv"), scheduler=cluster.address
        )
    assert "Zebedee" not in str(fault.value) + logs(cluster)


def test_a_worker_killed_midway_changes_nothing(cluster, model, batches, tmp_path):
    from watched import Watched

    batches, held = batches * 3, []
    for path in cluster.folder.glob("*/loads"):
        path.unlink()

    def feed():
        for number, batch in enumerate(batches):
            held.append(cluster.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)))
            if number == 20:
                (cluster.folder / "doom").touch()
            yield batch

    label_reports(model, batches, File(tmp_path / "here.parquet"))
    label_reports(Watched(model), feed(), File(tmp_path / "there.parquet"), scheduler=cluster.address)
    assert {worker.poll() for worker in cluster.workers} == {-9, None}
    assert (tmp_path / "there.parquet").read_bytes() == (tmp_path / "here.parquet").read_bytes()
    assert [path.read_text() for path in cluster.folder.glob("*/loads")] == ["loaded\n"] * 2
    assert 0 < max(held[20:]) < 20
    assert "radsift-" in logs(cluster)
    assert "Zebedee" not in logs(cluster)
    left = cluster.client.run(lambda dask_worker: [name for name in dask_worker.plugins if "radsift" in name])
    assert list(left.values()) == [[]]


def test_a_malformed_address_is_refused(model, batches, tmp_path):
    with pytest.raises(RadsiftError, match="Give its tcp://"):
        label_reports(model, batches, File(tmp_path / "a.csv"), scheduler="foo://127.0.0.1:x")
