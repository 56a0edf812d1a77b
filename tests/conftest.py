import os
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import radsift

# Each worker has one core, where the threads of torch and LightGBM would only wait for each other.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public reports and format samples, which is no part of the project."""
    beside_checkout = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("RADSIFT_DATA") or beside_checkout)
    if not folder.is_dir():
        pytest.skip("No public data: set RADSIFT_DATA to its folder.")
    return folder


@pytest.fixture(scope="session")
def examples():
    """The bundled model-written reports: their file, texts and labels."""
    path = Path(radsift.__file__).parent / "cli" / "examples" / "labelled.csv"
    reports = radsift.read_reports(path, keep="label")
    labels = [report.columns["label"] for report in reports]
    return SimpleNamespace(path=path, texts=[report.text for report in reports], labels=labels)


@pytest.fixture(scope="session")
def trained(examples):
    return radsift.ReportClassifier().fit(examples.texts, examples.labels)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not on the PATH.")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture(autouse=True)
def user_cache(tmp_path_factory, monkeypatch):
    """Away from the user's own."""
    folder = tmp_path_factory.mktemp("cache") / "radsift"
    monkeypatch.setenv("RADSIFT_CACHE", str(folder))
    return folder


@pytest.fixture
def run_cli(monkeypatch, capsys, tmp_path):
    """Run the command line in this process and in `tmp_path`. Gives its exit code and what it printed."""
    from radsift.cli import main
    from radsift.cli.compiling import NOTICE

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["radsift", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        # Which test is the first to need a loop depends on their order.
        return SimpleNamespace(code=stop.value.code or 0, out=out, err=err.replace(f"{NOTICE}\n", ""))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)
    return run
