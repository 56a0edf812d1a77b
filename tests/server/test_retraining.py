"""From decisions to the next model: by the Retrain button, and by the commands that come with the export."""

import shlex
from pathlib import Path

import polars as pl
import pytest

import radsift


def table(reports, **more):
    columns = {"id": [each.id for each in reports], "text": [each.text for each in reports]}
    return pl.DataFrame(columns | more).write_csv().encode()


def labelled(reports):
    return table(reports, label=[each.columns["label"] for each in reports])


def test_a_new_model_is_compared_on_unseen_reports_and_served_only_on_request(
    serve, trained, examples, database
):
    page = serve(trained)
    assert "too few decisions" in page.retrain()["failure"]
    assert page.http.post("/worklist/switch").status_code == 422
    page.send({"more.csv": labelled(examples[100:200])})
    page.load({"vague": "Limited study.", "new": "A fracture of the left clavicle."})
    page.correct("vague", label="?")
    title, export = page.http.get("/v1/model").json()["model"], page.exported()

    state = page.retrain()

    assert (state["reports"], state["compared"], state["lacking"]) == (100, 80, 100)
    old = radsift.load(trained).predict(examples[120:200]) == [
        each.columns["label"] for each in examples[120:200]
    ]
    (figures,) = state["targets"]
    assert figures["old"]["right"][0] == pytest.approx(old.mean())
    assert figures["new"]["right"][0] > 0.8
    assert page.http.get("/v1/model").json()["model"] == title

    command = shlex.split(page.http.post("/worklist/switch").raise_for_status().json()["command"])

    assert command == ["radsift", "serve", str(database.with_name("model-2")), "--db", str(database)]
    assert page.http.get("/v1/model").json()["facts"]["training reports"] == 100
    page.wait()
    assert (page.ids(), page.exported("label")) == (["new"], {row["id"]: (row["label"],) for row in export})
    assert page.get("state")["model"] == serve(command[2]).get("state")["model"]


def test_the_old_model_is_not_measured_on_what_it_learned_from(serve, trained, examples):
    page = serve(trained)
    page.send({"first.csv": labelled(examples[:120])})
    state = page.retrain()
    assert (state["compared"], state["lacking"], "old" in state["targets"][0]) == (0, 0, False)


def test_a_pack_is_replaced_by_a_model_of_the_targets_with_two_labels(serve, pack, examples):
    page = serve(pack)
    answers = radsift.load(pack).classify(examples[:80])
    effusions = [int(each["effusion"].label in ("present", "uncertain")) for each in answers]
    page.send({"own.csv": table(examples[:80], effusion=effusions, pneumothorax=0)})
    state = page.retrain()
    assert (state["left_out"], state["targets"][0]["old"]["right"][0]) == (["pneumothorax"], 1)
    page.http.post("/worklist/switch").raise_for_status()
    assert page.http.get("/v1/model").json()["targets"] == {"effusion": ["0", "1"]}


def test_the_exports_commands_train_on_the_corrections_and_serve_the_same_reviews(
    serve, trained, examples, run_cli, database
):
    Path("first.csv").write_bytes(labelled(examples[:120]))
    Path("upload.csv").write_bytes(table(examples[118:125]))
    Path("model-2").mkdir()
    page = serve(trained)
    page.send({"upload.csv": Path("upload.csv").read_bytes()})
    page.wait()
    page.correct(
        examples[118].id, label="normal" if examples[118].columns["label"] != "normal" else "abnormal"
    )
    page.correct(examples[119].id, label="?")
    Path("reviewed.csv").write_bytes(page.http.get("/worklist/reviewed.csv").content)
    advice = page.get("training")

    done = run_cli(
        "train", "first.csv", "upload.csv", "--labels", "reviewed.csv", *shlex.split(advice["options"])
    )

    assert done.code == 0, done.err
    assert shlex.split(advice["serve"]) == ["radsift", "serve", "model-3", "--db", str(database)]
    assert "no label (blank or '?'): 7." in done.out, (
        "Five unreviewed reports, and both copies of the untold one."
    )
