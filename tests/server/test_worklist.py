import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import polars as pl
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
    ranks = [(not row["needs_review"], row["confidence"]) for row in page.list()["rows"] if not row["random"]]
    assert ranks == sorted(ranks)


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


def test_a_stager_orders_by_stage_and_a_range_keeps_its_place(serve):
    page = serve("lung-tnm8")
    early = "A 15 mm carcinoma in the right upper lobe."
    unsized = "Right upper lobe carcinoma. Left supraclavicular lymph node metastasis."
    page.load({"early": early, "range": unsized, "late": f"{early} Multiple liver metastases."})
    rows, stages = page.list(order="abnormal")["rows"], page.get("questions")["questions"][3]["classes"]
    assert [row["id"] for row in rows] == ["late", "range", "early"]
    assert [stages[code] for code in rows[1]["ranges"]["3"]] == ["IIIB", "IIIC"]


@pytest.mark.parametrize(
    ("phrase", "found"),
    [
        ("left pleural effusion", ["broken", "plain"]),
        ("LEFT  pleural", ["broken", "plain"]),
        ("left effusion", []),
        ("ground-glass", ["hyphen"]),
        ("右胸水", ["japanese"]),
        ("épanchement pleural", ["french"]),
        ("5_%", []),
    ],
)
def test_a_search_finds_a_phrase_wherever_its_lines_break(serve, pack, phrase, found):
    page = serve(pack)
    page.load({"broken": "Small left \r\n  pleural\neffusion.", "hyphen": "Ground-\nglass in 50%."})
    page.ids(search=phrase)
    page.load(
        {"plain": "Left pleural effusion.", "japanese": "右胸\n水あり。", "french": "ÉPANCHEMENT\npleural."}
    )
    assert page.ids(search=phrase, order="loaded", status="all") == found
    assert page.counts(search=phrase)["all"] == len(found)


def test_one_finding_is_reviewed_across_reports(serve, pack):
    page = serve(pack)
    page.load(TEXTS | {"other": "Possible pneumothorax."})
    assert page.ids(question=0, status="flagged") == ["hedged", "conflict"]
    assert page.ids(question=0, label=[0, 2]) == ["hedged"]
    assert page.ids(question=1)[0] == "other"
    assert page.ids(question=1, order="abnormal")[:3] == ["both", "one", "other"]
    page.correct("hedged", effusion="1")
    assert page.ids(question=0, status="reviewed") == ["hedged"]
    assert [page.counts(**view)["open"] for view in ({"question": 0}, {"question": 1}, {})] == [5, 6, 6]


def test_cannot_tell_and_the_reviewer_are_kept_and_travel_with_the_export(serve, pack, database):
    page = serve(pack)
    page.load({"a": "Possible effusion.", "b": "No effusion."})
    page.decide(1, who={"reviewer": " AB "}, effusion="?")
    assert page.decide(1, 1, who={"reviewer": "CD"}, pneumothorax="0").json()["reviewed"]
    page.decide(2, effusion="0", pneumothorax="0")
    assert page.ids(status="untold") == ["a"]
    assert page.report("a")["decisions"]["effusion"]["reviewer"] == "AB"
    accuracy = page.get("state")["accuracy"]
    assert (accuracy["untold"], accuracy["all"][0], accuracy["targets"]["effusion"][0]) == (1, 1, 1)
    assert page.get("training")["waiting"] == ["effusion", "pneumothorax"]
    expected = {"a": ("?", "AB; CD"), "b": ("0", "")}
    assert page.exported("effusion", "reviewer") == expected

    export = page.http.get("/worklist/reviewed.csv").content
    for _ in range(3):
        page.undo(reviewer="AB")
    page.send({"reviewed.csv": export})
    assert page.exported("effusion")["a"] == ("?",)
    assert page.report("a")["decisions"]["effusion"]["reviewer"] == "AB; CD"
    assert page.report("b")["decisions"]["effusion"]["reviewer"] is None


def test_undo_goes_back_through_ones_own_steps_and_redo_forwards(serve, pack):
    page = serve(pack)
    page.load(TEXTS)
    first, second = {"reviewer": "AB", "tab": "1"}, {"reviewer": "CD", "tab": "2"}
    page.decide(2, who=first, effusion="0")
    page.decide(1, who=first, effusion="0", pneumothorax="0")
    page.decide(3, who=second, effusion="1")
    page = serve(pack)
    undone = [page.undo(reviewer="AB", tab="new").json() for _ in range(2)]
    assert [(step["report"]["id"], len(step["targets"])) for step in undone] == [("clear", 2), ("both", 1)]
    assert page.undo(**first).json() == {"detail": "There is nothing to undo."}
    assert list(page.exported("effusion")) == ["hedged"]
    assert [page.redo(**first).json()["report"]["id"] for _ in range(2)] == ["both", "clear"]
    assert page.ids(status="reviewed") == ["clear"]

    page.undo(**first)
    page.correct("clear", effusion="1")
    assert page.redo(**first).status_code == 422, "A later decision is not overwritten."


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
    restored = page.undo().json()["report"]
    assert (restored["reviewed"], list(restored["decisions"])) == (False, ["effusion"])
    assert restored["decisions"]["effusion"]["model"] == page.http.get("/v1/model").json()["model"]
    with closing(sqlite3.connect(database)) as db:
        assert db.execute("SELECT target, label, answer FROM labels").fetchall() == [
            ("effusion", "1", "uncertain")
        ]
        assert db.execute("SELECT count(time), count(undone) FROM decisions").fetchone() == (3, 2)
    assert page.undo().json()["report"]["decisions"] == {}
    assert page.undo().status_code == page.decide(3, 4, effusion="uncertain").status_code == 422


def test_a_stale_tab_changes_nothing(serve, pack):
    page = serve(pack)
    page.load(TEXTS)
    page.decide(3, effusion="1")
    assert page.decide(3, effusion="0").status_code == page.decide(3).status_code == 409
    assert page.get("reports/3")["decisions"]["effusion"]["label"] == "1"


def test_from_a_term_pack_to_a_trained_model_and_back_to_the_list(serve, pack, examples, tmp_path):
    page = serve(pack)
    page.load(
        {"=1+1": '=HYPERLINK("x") Left effusion.'} | {report.id: report.text for report in examples[:80]}
    )
    labels = page.get("questions")["questions"][0]["labels"]
    for row in page.list()["rows"][:60]:
        page.decide(
            row["number"], effusion=labels[row["settled"][0]] or "1", pneumothorax="0"
        ).raise_for_status()
    advice, rows = page.get("training"), page.exported()
    assert advice["waiting"] == ["pneumothorax"]
    assert (len(rows), rows[0]["id"], rows[0]["text"][0]) == (60, "'=1+1", "'")
    assert {row["effusion"] for row in rows} == {"0", "1"}
    for suffix in ("xlsx", "parquet", "jsonl", "csv"):
        path = tmp_path / f"reviewed.{suffix}"
        path.write_bytes(page.http.get(f"/worklist/{path.name}").content)
        reports = radsift.read_reports(path, keep="effusion")
        assert [report.columns["effusion"] for report in reports] == [row["effusion"] for row in rows]
        assert reports[0].text == '=HYPERLINK("x") Left effusion.'
    command = ["train", path, *shlex.split(advice["options"])]
    subprocess.run([sys.executable, "-m", "radsift", *command], check=True, cwd=tmp_path)

    again = serve(tmp_path / "model")

    state = again.wait()
    assert (again.counts()["reviewed"], again.counts()["open"]) == (60, 21)
    assert state["accuracy"] is None, "What the model was trained on must not measure it."
    assert again.exported() == rows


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
    state = page.get("state")
    assert (state["accuracy"], state["skipped"]["number"]) == (None, drawn[0])
    page.decide(drawn[0], effusion="0", pneumothorax="1")
    page.load({f"later {number}": "No effusion." for number in range(500)})
    accuracy = page.get("state")["accuracy"]
    assert accuracy["reports"] == 4
    assert accuracy["targets"]["pneumothorax"] == pytest.approx([0.75, 0.3006, 0.9544], abs=1e-4)
    assert {int(row["id"]) + 1 for row in page.exported() if row["random_sample"] == "true"} == set(drawn[:4])
    page.http.delete("/worklist/uploads/1").raise_for_status()
    assert page.get("state")["accuracy"]["reports"] == 4, "Those picked for review do not join it."


def test_reports_that_the_model_was_trained_on_stay_out_of_the_sample(serve, trained, examples):
    page = serve(trained)
    page.load({"seen": examples[0].text, "new": "A fracture of the left clavicle."})
    assert (page.ids(order="random"), page.counts(order="random")["open"]) == (["new"], 1)


def test_training_reports_are_known_among_more_columns(serve, examples, tmp_path):
    rows = [each for each in examples if ":" not in each.text][:60]
    texts = [each.text for each in rows]
    radsift.ReportClassifier().fit(texts, [each.columns["label"] for each in rows]).save(tmp_path / "model")
    page = serve(tmp_path / "model")
    table = {"findings": [*texts, "A fracture of the left clavicle."], "impression": "As described above."}
    page.send({"all.csv": pl.DataFrame(table).write_csv().encode()})
    page.wait()
    assert page.ids(order="random") == [str(len(texts) + 1)]


def test_removing_an_upload_leaves_the_others_whole(serve, pack):
    page = serve(pack)
    first = {"a.csv": b"id,text,effusion\nr1,One.,\nr2,Two.,0\nr3,Three.,\n"}
    second = {"b.csv": b"id,text,effusion\nr2,Two.,1\nr3,Three.,1\nr4,Four.,0\n"}
    for files in (first, second, second):
        page.send(files)
    assert [(each["name"], each["reports"]) for each in page.get("uploads")] == [("a.csv", 3), ("b.csv", 3)]
    assert page.exported("effusion") == {"r2": ("0",), "r3": ("1",), "r4": ("0",)}

    assert page.remove("a.csv") == {"removed": 1, "kept": 2, "unlabelled": 1}
    assert page.exported("effusion") == {"r2": ("1",), "r3": ("1",), "r4": ("0",)}

    page.send(first)
    page.wait()
    page.correct("r3", pneumothorax="1")
    page.remove("b.csv")
    assert page.ids(status="all", order="loaded") == ["r2", "r3", "r1"]
    assert page.exported("effusion", "pneumothorax") == {"r2": ("0", ""), "r3": ("", "1")}


def test_an_upload_of_labels_alone_can_be_removed(serve, pack):
    page = serve(pack)
    page.load({"a": "Effusion."})
    page.send({"labels.csv": b"id,text,effusion,pneumothorax\na,Effusion.,1,0"})
    assert page.ids() == []
    page.remove("labels.csv")
    assert page.ids() == ["a"]


def test_files_load_whole_once_and_can_be_removed(serve, pack):
    page = serve(pack)
    files = {"../a.txt": "右胸水を認めます。".encode("cp932"), "b.csv": b"id,text\nb,No effusion.\n"}
    assert page.send(files).json()["added"] == 2
    assert page.send(files).json()["repeats"] == 2
    refused = page.send({"c.txt": b"No effusion.", "d.psd": b"8BPS Tanaka"})
    assert (refused.status_code, refused.json()["detail"][:27]) == (422, "d.psd is of no known format")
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
    assert page.remove("a.txt and 1 more") == {"removed": 1, "kept": 1, "unlabelled": 0}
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
    ("change", "cause"), [("user_version = 3", "Upgrade radsift"), ("application_id = 0", "another program")]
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
    assert [(row["id"], row["label"], row["reviewed_model"]) for row in page.exported()] == [
        ("a", "normal", "the file own.csv"),
        ("e", "abnormal", "the file own.csv"),
    ]
    for row in page.list()["rows"]:
        page.decide(row["number"], label="abnormal").raise_for_status()
    assert page.get("state")["accuracy"]["reports"] == 3, "Labels from a file are no random sample."

    page.decide(1, 1, label="abnormal").raise_for_status()
    assert "another decision: 1." in " ".join(page.send({"own.csv": sheet}).json()["notes"])
    assert page.get("reports/1")["decisions"]["label"]["label"] == "abnormal"
    assert page.remove("own.csv") == {"removed": 1, "kept": 4, "unlabelled": 2}


def test_labels_can_follow_their_reports_but_a_models_answers_are_not_taken(serve, pack):
    page = serve(pack)
    page.load({"a": "Effusion."})
    answers = b"id,text,effusion,effusion_confidence,needs_review\na,Effusion.,present,,false"
    assert "a model's answers: 1." in page.send({"answers.csv": answers}).json()["notes"][0]
    page.send({"own.csv": b"id,text,effusion,pneumothorax\na,Effusion.,yes,absent"})
    assert page.ids(status="reviewed") == ["a"]
    assert [(row["effusion"], row["pneumothorax"]) for row in page.exported()] == [("1", "0")]
