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


@pytest.fixture(scope="session")
def word_salads():
    """For hypothesis: batches of reports that are the vocabulary's phrases, with pieces of `glue` between."""
    from hypothesis import strategies as st

    from radsift.text.language import BUILT_IN_LANGUAGES, built_in_table
    from radsift.text.phrases import expand

    words = []
    for language in BUILT_IN_LANGUAGES:
        files = [built_in_table(language, name) for name in ("anatomy", "concepts", "attributes")]
        lists = {name: phrases for file in files for name, phrases in file["lists"].items()}
        tables = [table for file in files for name, table in file.items() if name != "lists"]
        words += [expand(each, lists)[0] for table in tables for own in table.values() for each in own[:3]]

    def batches(*glue):
        joints = st.sampled_from([" ", ", ", ". ", " no ", ": ", " 25 mm ", "を認め", *glue])
        pairs = st.lists(st.tuples(st.sampled_from(words), joints), max_size=25)
        return st.lists(pairs.map(lambda own: "".join(map("".join, own))), min_size=1, max_size=4)

    return batches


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
