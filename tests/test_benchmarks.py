"""benchmarks/timing.py runs, covers every feature, and owns up to what did not run."""

import json
import subprocess
import sys
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path

import pytest

from radsift.formats import TABLE_SUFFIXES
from radsift.formats.layouts import LAYOUTS
from radsift.formats.sources import Kind, find_sources
from radsift.methods import METHOD_NAMES
from radsift.rules.built_in import BUILT_IN

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Peak memory is read from /proc.")


@pytest.fixture
def part(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return import_module


@pytest.fixture
def space(part, tmp_path):
    return part("timed.workspace").Workspace(tmp_path, "ja")


def test_every_feature_has_a_case(part, space):
    cases = {(case.feature, case.interface): case for _, case in part("timed.catalogue").all_cases()}
    served = [*(f"predict {name}" for name in METHOD_NAMES), *BUILT_IN]
    written = [f"write {suffix[1:]}" for suffix in TABLE_SUFFIXES]
    served += ["extract", "list followups", "track followups"]
    local = [*served, *written, *(f"train {name}" for name in METHOD_NAMES), "find", "vectors", "evaluate"]
    assert {(feature, way) for feature in local for way in ("Python", "CLI")} <= set(cases)
    assert {(feature, "HTTP") for feature in served} <= set(cases)
    assert {(f"write {layout}", "CLI") for layout in LAYOUTS} <= set(cases)
    files = [space.input(case.own.source, 1) for key, case in cases.items() if key[0].startswith("read ")]
    files = [path for path in files if path.suffix != ".db"]
    assert {source.kind for source in find_sources(files, (), print)} == set(Kind)


@pytest.mark.parametrize("language", ["en", "ja", "de", "zh", "lung"])
def test_reports_are_distinct_and_seeded(part, language):
    make_reports = part("timed.corpus").make_reports
    reports = make_reports(language, 2000, 0)
    assert len(set(reports["text"])) == 2000
    assert reports == make_reports(language, 2000, 0) != make_reports(language, 2000, 1)


def test_the_command_runs_and_resumes(part, tmp_path, monkeypatch, capsys):
    results = tmp_path / "results.jsonl"
    options = ["--only", "read csv |write jsonl Python", "--texts", "en", "--results", str(results)]
    command = [sys.executable, BENCHMARKS / "timing.py", *options, "--sizes", "3"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "| read csv | CLI | en |" in done.stdout
    saved = results.read_text()
    for record in map(json.loads, saved.splitlines()):
        assert [run["steps"][0]["rows"] for run in (record["own"], record["peers"]["polars"])] == [3, 3]
    monkeypatch.setattr(sys, "argv", ["timing.py", *options, "--resume"])
    assert part("timing").main() == 0
    assert capsys.readouterr().out == done.stdout
    assert results.read_text() == saved


def test_lost_rows_fail_and_an_absent_peer_is_named(part, space, monkeypatch, capsys):
    call, job = part("timed.contenders").Call, ("peer_jobs:read", "{source}", "json")
    peers = {
        "absent": call(job, "json", needs=("no_such_peer",)),
        "lossy": call(job, "json", count=lambda *_: 2),
    }
    case = part("timed.measuring").Case("read", "Python", call(job, "json"), peers)
    monkeypatch.setattr(part("timing"), "all_cases", lambda: [("Readers", case)])
    monkeypatch.setattr(sys, "argv", ["timing.py", "--sizes", "3", "--texts", "en"])
    assert part("timing").main() == 1
    printed = capsys.readouterr().out
    assert "absent **missing**; lossy **failed**" in printed
    assert "2 rows came back for 3 reports" in printed


def test_a_size_past_the_limit_is_cut_and_marked(part, space, capsys):
    contenders, measuring = part("timed.contenders"), part("timed.measuring")

    class Steady(contenders.Contender):
        def start(self, space):
            return nullcontext(lambda size, _: contenders.Timing(size / 1000, 0, 50, size))

    timer = measuring.Timer([1, 1000, 100_000], 25, "seconds", is_full=False)
    record = timer.record(measuring.Case("steady", "Python", Steady(())), space)
    part("timed.tables").print_records([record | {"group": "All"}], "seconds")
    assert "| 1.0 ms | 1.0 s | 20 s (20,000) | 1.0 | 50 |" in capsys.readouterr().out
