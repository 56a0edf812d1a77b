"""Files that users keep still load, and give the answers that they gave when made. See make.py."""

import csv
import json
import runpy
import shutil
import time
from pathlib import Path

import pytest

import radsift
from radsift.methods import METHOD_NAMES
from radsift.store import FORMAT_VERSION, MANIFEST, load_folder, save_folder

HERE = Path(__file__).parent
LABELLERS = sorted(path.parent for path in HERE.glob("format*/*/answers.jsonl"))


@pytest.mark.parametrize("folder", LABELLERS, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def test_the_answers_are_those_given_when_saved(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)  # The encoder's folder is named from here.
    monkeypatch.delenv("RADSIFT_ENCODER", raising=False)
    monkeypatch.setenv("RADSIFT_DEVICE", "cpu")
    saved = [json.loads(line) for line in (folder / "answers.jsonl").read_text("utf-8").splitlines()]
    model = radsift.load(folder if (folder / MANIFEST).exists() else folder / "pack.toml")
    for result, expected in zip(model.classify([each["text"] for each in saved]), saved, strict=True):
        assert {
            "text": expected["text"],
            "needs_review": result.needs_review,
            "problem": result.problem,
            "labels": {name: answer.label for name, answer in result.items()},
            "confidences": pytest.approx([answer.confidence for answer in result.values()], abs=1e-3),
            "evidence": [[[each.start, each.end] for each in answer.evidence] for answer in result.values()],
        } == expected


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_every_method_has_a_saved_model(method):
    folder = next((folder for folder in LABELLERS if folder.name == method), None)
    assert folder, f"Add {method} to MODELS in make.py, and run it."
    assert json.loads((folder / MANIFEST).read_bytes())["model"]["method"] == method


def test_the_current_format_has_a_saved_model():
    assert f"format{FORMAT_VERSION}" in {folder.parent.name for folder in LABELLERS}


def test_no_fixture_holds_the_path_of_its_checkout():
    files = [path for path in HERE.glob("format*/**/*") if path.is_file()]
    assert not [path for path in files if HERE.name.encode() in path.read_bytes()]


def test_a_fixture_is_never_made_again():
    with pytest.raises(SystemExit, match="evidence exists"):
        runpy.run_path(str(HERE / "make.py"))["main"](["evidence"])


def test_a_review_database_of_schema_1_keeps_its_reports_and_decisions(tmp_path):
    from fastapi.testclient import TestClient

    from radsift.server.app import create_app
    from radsift.server.service import Service

    saved, pack = HERE / "format1" / "review-database", HERE / "format1" / "term-pack" / "pack.toml"
    database = Path(shutil.copy(saved / "worklist.db", tmp_path))
    app = create_app(Service(radsift.load(pack), str(pack), database), "token")
    with TestClient(app, "http://127.0.0.1:8000/worklist", headers={"authorization": "Bearer token"}) as http:
        while (state := http.get("state").json())["waiting"] and not state["failure"]:
            time.sleep(0.01)

        def exported():
            rows = csv.DictReader(http.get("reviewed.csv").content.decode("utf-8-sig").splitlines())
            return [(row["id"], row["text"], row["effusion"], row["cardiomegaly"]) for row in rows]

        corrected = ("007", "Possible left effusion.", "0", "1")
        assert exported() == [corrected, ("008", "右胸水を認めます。", "1", "")]
        assert http.get("reports/3").json()["answers"]["cardiomegaly"]["label"] == "absent"

        table = (saved / "reports.csv").read_bytes()
        header = json.dumps({"files": [["reports.csv", len(table)]]}).encode()
        assert http.post("uploads", content=header + b"\n" + table).json()["repeats"] == 3


@pytest.mark.parametrize(
    ("name", "table"), [("evidence", "weights"), ("evidence", "linear"), ("fasttext", "pieces")]
)
def test_a_table_that_a_compiled_loop_would_read_past_is_refused(name, table, tmp_path):
    content, arrays = load_folder(HERE / "format1" / name)
    save_folder(tmp_path, content, arrays | {f"method.{table}": arrays[f"method.{table}"][:1]})
    with pytest.raises(radsift.ModelError, match="do not fit together"):
        radsift.load(tmp_path)
