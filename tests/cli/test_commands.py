import csv
import json
from pathlib import Path

import pytest

import radsift

NEW = [
    ("007", "The lungs are clear.", "Ann"),
    ("008", "Heart normal. Large left pneumothorax.", "Bo"),
    ("009", "", "Cy"),
]


def write(name, header, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header.split(","), *rows])
    return name


def read(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def cli(run_cli, trained):
    trained.save("model")
    write("new.csv", "id,text,name", NEW)
    return run_cli


def test_train_says_how_good_the_model_is_and_matches_python(cli, examples, trained):
    done = cli("train", examples.path, "--label", "label", "--out", "own")
    assert done.code == 0
    assert all(part in done.out for part in ("positive class: abnormal", "Sensitivity", "will need review"))
    assert (radsift.load("own").predict_proba(examples.texts) == trained.predict_proba(examples.texts)).all()


def test_train_from_a_folder_and_a_label_file(cli, examples):
    Path("reports").mkdir()
    for row, text in enumerate(examples.texts):
        Path(f"reports/{row:03}.txt").write_text(text, "utf-8")
    write(
        "labels.csv",
        "id,state,patient",
        [(f"{row:03}", label, row // 2) for row, label in enumerate(examples.labels)],
    )
    arguments = ("--labels", "labels.csv", "--label", "state", "--group", "patient", "--set", "steps=50")
    assert cli("train", "reports", *arguments, "--out", "own").code == 0
    assert radsift.load("own").task.names == ["state"]


def test_predict_has_the_fixed_columns_and_a_row_for_each_report(cli):
    assert cli("predict", "model", "new.csv", "--out", "out.csv").code == 0
    rows = read("out.csv")
    own = ["label", "label_confidence", "label_evidence", "label_needs_review", "label_review_reason"]
    assert list(rows[0]) == ["id", *own, "needs_review", "problem"]
    assert [(row["id"], row["label"], row["problem"]) for row in rows] == [
        ("007", "normal", ""),
        ("008", "abnormal", ""),
        ("009", "", "empty report"),
    ]
    assert (rows[1]["label_evidence"], rows[2]["needs_review"]) == ("Large left pneumothorax.", "true")


def test_predict_options(cli):
    cli(
        "predict",
        "model",
        "new.csv",
        "--out",
        "out.csv",
        "--no-evidence",
        "--probabilities",
        "--keep",
        "name",
    )
    row = read("out.csv")[0]
    assert (row["name"], "label_evidence" in row) == ("Ann", False)
    assert row["label_probability_normal"] == row["label_confidence"]


def test_find_and_read(cli):
    cli("find", "new.csv", "--term", "pneumothoraces", "--term", "mass", "--out", "found.jsonl")
    row = json.loads(Path("found.jsonl").read_text().splitlines()[1])
    assert (row["pneumothoraces"], row["mass"], row["mass_confidence"]) == ("present", "not_mentioned", None)
    assert row["pneumothoraces_evidence"][0]["term"] == {"text": "pneumothorax", "start": 25, "end": 37}
    cli("read", "new.csv", "--out", "plain.csv")
    assert [(row["id"], row["text"]) for row in read("plain.csv")] == [each[:2] for each in NEW]


def test_chexpert_layout(cli):
    write("x.csv", "text", [["No effusion. Possible pneumonia. Cardiomegaly."], ["The lungs are clear."]])
    cli("predict", "chest-xray", "x.csv", "--layout", "chexpert", "--out", "out.csv")
    ill, well = ({name: cell for name, cell in row.items() if cell} for row in read("out.csv"))
    assert ill.pop("Reports").startswith("No effusion.")
    assert {name: float(cell) for name, cell in ill.items()} == {
        "Cardiomegaly": 1,
        "Pneumonia": -1,
        "Pleural Effusion": 0,
    }
    assert float(well["No Finding"]) == 1


def test_evaluate_notices_training_reports_and_scores_a_second_reader(cli, examples):
    rows = [
        (text, label, "normal") for text, label in zip(examples.texts[:30], examples.labels, strict=False)
    ]
    write(
        "test.csv", "text,truth,junior", [*rows, ("A new rib fracture on the left.", "abnormal", "abnormal")]
    )
    done = cli(
        "evaluate",
        "model",
        "test.csv",
        "--label",
        "truth",
        "--second-reader",
        "junior",
        "--json",
        "--html",
        "e.html",
    )
    found = json.loads(done.out)
    assert "30 of these 31 reports were in the training data" in found["notes"][0]
    (target,) = found["targets"]
    assert target["accuracy"]["value"] > target["second_reader"]["reader"]["accuracy"]["value"]
    assert "<svg" in Path("e.html").read_text("utf-8")


@pytest.mark.parametrize(("rule", "accuracy"), [("positive", 1), ("negative", 0.75)])
def test_evaluate_a_pack_with_a_stated_rule(cli, rule, accuracy):
    write(
        "x.csv",
        "text,effusion",
        [("Effusion.", 1), ("Possible effusion.", 1), ("No effusion.", 0), ("Clear lungs.", 0)],
    )
    found = json.loads(cli("evaluate", "chest-xray", "x.csv", "--uncertain", rule, "--json").out)
    assert found["targets"][0]["accuracy"]["value"] == accuracy
    assert f"-1) as {int(rule == 'positive')}" in found["notes"][0]


def test_compare_and_inspect(cli, examples):
    done = cli(
        "compare",
        examples.path,
        "--label",
        "label",
        "--method",
        "evidence,bow",
        "--set",
        "steps=50",
        "--folds",
        2,
        "--json",
    )
    assert {method["method"] for method in json.loads(done.out)["methods"]} == {"evidence", "bow"}
    assert "Top terms" in cli("inspect", "model").out
    assert "cardiomegaly" in cli("inspect", "chest-ct").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train new.csv --label state --out own", "name"),
        ("train new.csv --label name --out new.csv", "would replace the input"),
        ("train new.csv --label name --out .", "would replace the input"),
        ("train new.csv --label name --set steps --out own", "KEY=VALUE"),
        ("train new.csv --label text --out own", "report text"),
        ("predict model new.csv --out new.csv", "would replace the input"),
        ("predict model new.csv --out model/radsift-model.json", ""),
        ("predict model new.csv --out out.docx", ".csv"),
        ("predict model missing.csv --out out.csv", "missing.csv"),
        ("predict missing new.csv --out out.csv", "chest-xray"),
        ("predict model new.csv --layout chexpert --out out.csv", "no_finding"),
        ("evaluate model new.csv", "label"),
        ("evaluate model new.csv --label name --html new.csv", "would replace the input"),
        ("evaluate chest-ct new.csv", "no column for any of the targets"),
        ("inspect model --term mass", "no word vectors"),
    ],
)
def test_bad_usage_exits_with_2_and_changes_nothing(cli, arguments, message):
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    done = cli(*arguments.split())
    assert done.code == 2
    assert message in done.err
    assert "pneumothorax" not in done.out + done.err
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


def test_an_unexpected_error_never_quotes_a_report(cli, monkeypatch):
    def fail(self, texts, evidence):
        raise KeyError(texts)

    monkeypatch.setattr("radsift.classifier.model.Model.classify", fail)
    done = cli("predict", "model", "new.csv", "--out", "out.csv")
    assert (done.code, "KeyError" in done.err, "pneumothorax" in done.err) == (1, True, False)


def test_terms_can_be_listed_with_commas(run_cli):
    Path("in.csv").write_text('id,text\n1,"Left effusion. A nodule, calcified."\n')
    run = run_cli(
        "find", "in.csv", "--term", "pneumothorax,effusion", "--term", "nodule, calcified", "--out", "o.csv"
    )
    with Path("o.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["pneumothorax"], row["effusion"]) == ("not_mentioned", "present")
    assert "nodule, calcified" in row
    assert "one phrase" in run.err


def test_only_scored_reports_count_as_trained_on(cli, examples):
    rows = [(text, "normal" * (at < 3)) for at, text in enumerate(examples.texts[:30])]
    write("test.csv", "text,label", [*rows, ("A new rib fracture on the left.", "abnormal")])
    assert (
        "3 of these 4 reports" in json.loads(cli("evaluate", "model", "test.csv", "--json").out)["notes"][0]
    )
