import csv
import io
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import radsift

TEXTS = {
    "clear": "No effusion.",
    "both": "Large effusion. Left pneumothorax.",
    "hedged": "Possible effusion.",
    "empty": "",
    "one": "Small pneumothorax.",
    "conflict": "FINDINGS: There is an effusion.\nIMPRESSION: No effusion.",
}


def exported(page):
    return list(
        csv.DictReader(io.StringIO(page.http.get("/worklist/reviewed.csv").content.decode("utf-8-sig")))
    )


def test_filters_and_orders(serve, pack):
    page = serve(pack)
    page.load(TEXTS)
    assert page.ids() == ["hedged", "conflict", "clear", "both", "one"]
    assert page.ids(order="abnormal") == ["both", "one", "conflict", "hedged", "clear"]
    assert page.ids(order="loaded", status="all") == list(TEXTS)
    assert page.ids(status="unjudged") == ["empty"]
    assert page.ids(status="flagged") == ["hedged", "conflict"]
    assert page.ids(label=[1, 0]) == ["both", "one"]
    assert (page.ids(search="LARGE eff"), page.ids(search="hedg"), page.ids(search="%")) == (
        ["both"],
        ["hedged"],
        [],
    )
    page.decide(5, effusion="0", pneumothorax="0")
    assert (page.ids(label=[1, 0], status="all"), page.ids(status="reviewed")) == (["both"], ["one"])


def test_a_trained_model_orders_by_its_probabilities(serve, trained, examples):
    page, texts = serve(trained), {report.id: report.text for report in examples[120:200]}
    page.load(texts)
    abnormal = dict(zip(texts, radsift.load(trained).predict_proba(texts.values())[:, 0], strict=True))
    by_risk = [abnormal[name] for name in page.ids(order="abnormal")]
    assert by_risk == sorted(abnormal.values(), reverse=True)
    shares = [row["confidence"] for row in page.list()["rows"] if not row["random"]]
    assert shares == sorted(shares)


@pytest.mark.parametrize("columns", [["no_finding"], ["no_finding", "abnormal"]])
def test_a_column_that_means_healthy_does_not_count_as_a_finding(serve, examples, tmp_path, columns):
    labels = {
        name: [int((each.columns["label"] == "normal") == (name == "no_finding")) for each in examples]
        for name in columns
    }
    radsift.ReportClassifier().fit(examples, labels).save(tmp_path / "model")
    page = serve(tmp_path / "model")
    page.load({report.id: report.text for report in examples})
    assert set(page.ids(order="abnormal")[:40]) <= {
        each.id for each in examples if each.columns["label"] == "abnormal"
    }


def test_a_stager_orders_by_stage(serve):
    page = serve("lung-tnm8")
    early = "A 15 mm carcinoma in the right upper lobe."
    page.load({"early": early, "late": f"{early} Multiple liver metastases."})
    assert page.ids(order="abnormal") == ["late", "early"]


def test_a_stage_that_cannot_be_given_can_be_left_blank(serve):
    page = serve("lung-tnm8")
    page.load(
        {"unsized": "Right upper lobe carcinoma.", "sized": "A 15 mm carcinoma in the right upper lobe."}
    )
    assert page.decide(1, t="TX", n="N0", m="M0", stage="").json()["reviewed"]
    page.decide(2, stage="IA2")
    assert [row["stage"] for row in exported(page)] == ["", "IA2"]


def test_pages_miss_no_report_while_others_are_decided(serve, pack):
    page = serve(pack)
    page.load({str(number): "No effusion." for number in range(300)})
    seen, following = set(), {}
    while following is not None:
        listed = page.list(**following)
        page.decide(listed["rows"][0]["number"], effusion="0", pneumothorax="0")
        seen |= {row["id"] for row in listed["rows"]}
        following = listed["next"]
    assert len(seen) == 300


def test_a_decision_is_kept_with_its_model_and_can_be_undone(serve, pack, database):
    page = serve(pack)
    page.load(TEXTS)
    assert not page.decide(3, effusion="1").json()["reviewed"]
    assert page.decide(3, 1, effusion="0", pneumothorax="0").json()["reviewed"]
    restored = page.undo(3, 2).json()
    assert (restored["reviewed"], list(restored["decisions"])) == (False, ["effusion"])
    assert restored["decisions"]["effusion"]["model"] == page.http.get("/v1/model").json()["model"]
    with closing(sqlite3.connect(database)) as db:
        assert db.execute("SELECT target, label, answer FROM labels").fetchall() == [
            ("effusion", "1", "uncertain")
        ]
        assert db.execute("SELECT count(time), count(undone) FROM decisions").fetchone() == (3, 2)
    assert page.undo(3, 3).json()["decisions"] == {}
    assert page.undo(3, 4).status_code == page.decide(3, 4, effusion="uncertain").status_code == 422


def test_a_stale_tab_changes_nothing(serve, pack):
    page = serve(pack)
    page.load(TEXTS)
    page.decide(3, effusion="1")
    assert page.decide(3, effusion="0").status_code == page.undo(3, 0).status_code == 409
    assert page.get("reports/3")["decisions"]["effusion"]["label"] == "1"


def test_from_a_term_pack_to_a_trained_model_and_back_to_the_list(serve, pack, examples, tmp_path):
    page = serve(pack)
    page.load(
        {"=1+1": '=HYPERLINK("x") Left effusion.'} | {report.id: report.text for report in examples[:80]}
    )
    labels = page.get("questions")[0]["labels"]
    for row in page.list()["rows"][:60]:
        page.decide(
            row["number"], effusion=labels[row["settled"][0]] or "1", pneumothorax="0"
        ).raise_for_status()
    advice, rows = page.get("training"), exported(page)
    assert advice["waiting"] == ["pneumothorax"]
    assert (len(rows), rows[0]["id"], rows[0]["text"][0]) == (60, "'=1+1", "'")
    assert {row["effusion"] for row in rows} == {"0", "1"}
    for suffix in ("xlsx", "parquet", "jsonl", "csv"):
        path = tmp_path / f"reviewed.{suffix}"
        path.write_bytes(page.http.get(f"/worklist/{path.name}").content)
        reports = radsift.read_reports(path, keep="effusion")
        assert [report.columns["effusion"] for report in reports] == [row["effusion"] for row in rows]
        assert reports[0].text == '=HYPERLINK("x") Left effusion.'
    command = ["train", path, *shlex.split(advice["options"]), "--out", tmp_path / "model"]
    subprocess.run([sys.executable, "-m", "radsift", *command], check=True)

    again = serve(tmp_path / "model")

    state = again.wait()
    assert (state["counts"]["reviewed"], state["counts"]["open"]) == (60, 21)
    assert state["accuracy"] is None, "What the model was trained on must not measure it."
    assert exported(again) == rows


def test_accuracy_comes_from_the_random_sample_alone(serve, pack):
    page = serve(pack)
    page.load(
        {str(number): "Possible effusion." if number < 100 else "No effusion." for number in range(5000)}
    )
    rows = page.list()["rows"]
    drawn = [row["number"] for row in page.list(order="random")["rows"]]
    assert {row["number"] for row in rows if row["random"]} == set(drawn[:10])
    for number in set(range(1, 30)) - set(drawn):
        page.decide(number, effusion="1", pneumothorax="1")
    for number in drawn[1:4]:
        page.decide(number, effusion="0", pneumothorax="0")
    assert page.get("state")["accuracy"] is None, "The first of the sample was skipped."
    page.decide(drawn[0], effusion="0", pneumothorax="1")
    page.load({f"later {number}": "No effusion." for number in range(500)})
    accuracy = page.get("state")["accuracy"]
    assert accuracy["reports"] == 4
    assert accuracy["targets"]["pneumothorax"] == pytest.approx([0.75, 0.3006, 0.9544], abs=1e-4)
    assert {int(row["id"]) + 1 for row in exported(page) if row["random_sample"] == "true"} == set(drawn[:4])


def test_reports_that_the_model_was_trained_on_stay_out_of_the_sample(serve, trained, examples):
    page = serve(trained)
    page.load({"seen": examples[0].text, "new": "A fracture of the left clavicle."})
    assert page.ids(order="random") == ["new"]


def test_files_load_whole_once_and_can_be_removed(serve, pack):
    page = serve(pack)
    files = {"../a.txt": "右胸水を認めます。".encode("cp932"), "b.csv": b"id,text\nb,No effusion.\n"}
    assert page.send(files).json()["added"] == 2
    assert page.send(files).json()["repeats"] == 2
    refused = page.send({"c.txt": b"No effusion.", "d.pdf": b"%PDF Tanaka"})
    assert (refused.status_code, refused.json()["detail"][:27]) == (422, "d.pdf is of no known format")
    assert (
        page.http.post("/worklist/uploads", content=b"Tanaka")
        .json()["detail"]
        .startswith("body: Invalid JSON")
    )
    assert page.send({"e.csv": b"key,body\ne,Effusion.\n"}, text=["body"], id="key").json()["added"] == 1
    page.wait()
    assert page.ids(order="loaded") == ["a", "b", "e"]
    assert page.get("reports/1")["text"] == "右胸水を認めます。"
    page.decide(1, effusion="1")
    assert page.http.delete(f"/worklist/uploads/{page.get('uploads')[0]['number']}").json() == {"removed": 1}
    assert page.ids(order="loaded") == ["a", "e"]


def test_an_edited_model_answers_anew(serve, pack):
    serve(pack).load({"a": "Pleural fluid."})
    pack.write_text(pack.read_text("utf-8").replace('"effusion"', '"pleural fluid"'), "utf-8")
    page = serve(pack)
    page.wait()
    assert page.get("reports/1")["answers"]["effusion"]["label"] == "present"


@pytest.mark.parametrize("kind", ["pack", "trained"])
def test_a_copy_of_a_model_is_the_same_model(serve, database, tmp_path, request, kind):
    model = request.getfixturevalue(kind)
    copy = (shutil.copytree if model.is_dir() else shutil.copy)(model, tmp_path / f"copy{model.suffix}")
    serve(model)
    serve(copy)
    with closing(sqlite3.connect(database)) as db:
        assert db.execute("SELECT count() FROM models").fetchone() == (1,)


def test_reviews_of_another_task_under_the_same_name_are_not_mixed_in(serve, trained, pack):
    page = serve(trained)
    page.load(TEXTS)
    page.decide(1, label="normal")
    pack.write_text('[findings.label]\nterms = ["effusion"]')
    with pytest.raises(radsift.InputError, match="other labels"):
        serve(pack)


@pytest.mark.parametrize(
    ("change", "cause"), [("user_version = 2", "Upgrade radsift"), ("application_id = 0", "another program")]
)
def test_a_newer_or_foreign_database_is_refused(serve, pack, database, change, cause):
    serve(pack)
    with closing(sqlite3.connect(database)) as db:
        db.execute(f"PRAGMA {change}")
    with pytest.raises(radsift.InputError, match=cause):
        serve(pack)


def test_a_file_that_is_no_database_is_left_alone(serve, pack, database):
    database.write_text("id,text\n" * 100)
    with pytest.raises(radsift.InputError, match="cannot be used as a database"):
        serve(pack)
    assert database.read_text() == "id,text\n" * 100


def test_decisions_survive_a_kill_in_private_files_and_no_log(launch, pack, database):
    page = launch(pack)
    assert page.link.startswith("http://127.0.0.1:")
    page.load({"a": "Tanaka has an effusion."})
    page.http.get(page.link).raise_for_status()
    page.decide(1, effusion="0").raise_for_status()
    page.process.kill()
    page.process.wait()
    assert {path.stat().st_mode & 0o777 for path in database.parent.glob(f"{database.name}*")} == {0o600}

    again = launch(pack, token="chosen")

    assert again.get("reports/1")["decisions"]["effusion"]["label"] == "0"
    again.process.terminate()
    assert again.process.wait() == 0
    written = again.link + again.log.read_text()
    assert not any(secret in written for secret in ("Tanaka", "chosen", page.link.split("=")[1]))


def test_labels_in_an_upload_become_decisions(serve, trained):
    page = serve(trained)
    rows = ["a,Clear.,NORMAL", "a,Clear.,", "b,Mass.,?", "c,Mass.,odd", "d,Mass.,normal", "d,Mass.,abnormal"]
    sheet = "\n".join(["Accession,text,Label", *rows, "e,Effusion.,abnormal"]).encode()
    sheet = sheet.replace(b"Mass.", b"There is a new mass in the left upper lobe.")
    outcome = page.send({"own.csv": sheet}).json()
    assert (outcome["added"], outcome["repeats"], outcome["labelled"]) == (5, 0, 2)
    assert outcome["notes"] == [
        "own.csv: the id is read from 'Accession'. See the field “Id column”.",
        "Labels not taken, as they are not among the model's labels: 1.",
        "Labels not taken, as copies of a report disagree: 2.",
        "Copies with the same id and text, listed once: 2.",
    ]
    page.wait()
    assert page.ids(order="loaded") == ["b", "c", "d"]
    assert [(row["id"], row["label"], row["reviewed_model"]) for row in exported(page)] == [
        ("a", "normal", "the file own.csv"),
        ("e", "abnormal", "the file own.csv"),
    ]
    for row in page.list()["rows"]:
        page.decide(row["number"], label="abnormal").raise_for_status()
    assert page.get("state")["accuracy"]["reports"] == 3, "Labels from a file are no random sample."

    page.decide(1, 1, label="abnormal").raise_for_status()
    assert "another decision: 1." in " ".join(page.send({"own.csv": sheet}).json()["notes"])
    assert page.get("reports/1")["decisions"]["label"]["label"] == "abnormal"
    assert page.http.delete("/worklist/uploads/1").json() == {"removed": 1}


def test_labels_can_follow_their_reports_but_a_models_answers_are_not_taken(serve, pack):
    page = serve(pack)
    page.load({"a": "Effusion."})
    answers = b"id,text,effusion,effusion_confidence,needs_review\na,Effusion.,present,,false"
    assert "a model's answers: 1." in page.send({"answers.csv": answers}).json()["notes"][0]
    page.send({"own.csv": b"id,text,effusion,pneumothorax\na,Effusion.,yes,absent"})
    assert page.ids(status="reviewed") == ["a"]
    assert [(row["effusion"], row["pneumothorax"]) for row in exported(page)] == [("1", "0")]


def test_a_trained_model_is_corrected_into_a_new_folder(serve, trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model-2").mkdir()
    page = serve(trained)
    page.load(TEXTS)
    page.decide(1, label="normal")
    options = "--label label --positive abnormal"
    assert page.get("training") == {"options": options, "waiting": [], "corrects": True, "out": "model-3"}
