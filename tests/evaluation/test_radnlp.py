import json
from dataclasses import astuple

import pytest
from rich.console import Console

from radsift import ReportClassifier
from radsift.core.reports import ReportBatch
from radsift.evaluation.columns import encode_columns
from radsift.evaluation.testing import evaluate_model
from radsift.render import print_evaluation, write_evaluation_page
from radsift.rules.staging import LungStager

TEXTS = [
    "A 35 mm carcinoma in the right upper lobe.",
    "An unmeasurable carcinoma in the left upper lobe. Enlarged left hilar nodes.",
    "A 12 mm pure ground-glass nodule in the left lower lobe, likely adenocarcinoma. "
    "Multiple liver metastases.",
    "The lungs are clear.",
]
LABELS = {"t": ["T2a", "T0", "T1a", "T3"], "n": ["N0", "n1", "N0", "N0"], "m": ["M0", "M0", "M1b", "M0"]}


def evaluate(model, texts, labels):
    batch = ReportBatch([str(row) for row in range(len(texts))], texts, [None] * len(texts))
    return evaluate_model(model, batch, labels)


def values(accuracy):
    return [value for value, *_ in astuple(accuracy)]


def test_tx_is_t0_letters_count_only_when_fine_and_an_unjudged_report_is_wrong():
    scores = evaluate(LungStager(), TEXTS, LABELS)[0].radnlp
    assert values(scores.fine) == [0.5, 0.5, 0.75, 0.5]
    assert values(scores.coarse) == [0.75, 0.75, 0.75, 0.75]


@pytest.mark.parametrize("edition", [8, 9])
@pytest.mark.parametrize(("n", "m"), [("N2", "M1c"), ("n2a", "M1c1")])
def test_either_edition_is_scored_in_the_eighth(edition, n, m):
    texts = [f"{TEXTS[0]} Enlarged subcarinal node. Multiple liver metastases.", TEXTS[0]]
    labels = {"t": ["T2a", "T2a"], "n": [n, "N0"], "m": [m, "M0"]}
    evaluation, results = evaluate(LungStager(edition), texts, labels)
    assert [results[0][name].label for name in "nm"] == {8: ["N2", "M1c"], 9: ["N2a", "M1c1"]}[edition]
    assert values(evaluation.radnlp.fine) == [1, 1, 1, 1]


def test_a_missing_label_leaves_its_report_out_of_that_measure_and_the_joint_one():
    scores = evaluate(LungStager(), TEXTS, LABELS | {"t": ["T2a", "T0", None, ""]})[0].radnlp
    assert values(scores.fine) == [1, 1, 0.75, 0.5]


def test_all_three_targets_must_be_labelled():
    assert evaluate(LungStager(), TEXTS, {"t": LABELS["t"]})[0].radnlp is None


@pytest.mark.parametrize(
    ("classes", "is_scored"), [(("T1a N0 M0", "T4 N2 M1c"), True), (("a b c", "d e f"), False)]
)
def test_a_trained_model_is_scored_if_its_classes_are_categories(classes, is_scored):
    import polars as pl

    texts = [f"{words} Case {number}." for number in range(10) for words in ("Small nodule.", "Huge mass.")]
    labels = dict(zip("tnm", zip(*(each.split() for each in classes * 10), strict=True), strict=True))
    model = ReportClassifier(method="bow").fit(texts, pl.DataFrame(labels)).model_
    scores = evaluate(model, texts, labels)[0].radnlp
    assert values(scores.fine) == [1, 1, 1, 1] if is_scored else scores is None


def test_the_measures_reach_the_terminal_the_page_and_json(tmp_path):
    evaluation, results = evaluate(LungStager(), TEXTS, LABELS)
    console = Console(record=True, width=100)
    print_evaluation(evaluation, console)
    write_evaluation_page(evaluation, results, tmp_path / "page.html")
    assert "Coarse" in console.export_text()
    assert "Coarse" in (tmp_path / "page.html").read_text("utf-8")
    assert json.loads(json.dumps(evaluation.to_dict()))["radnlp"]["coarse"]["joint"]["value"] == 0.75


@pytest.mark.parametrize(("label", "accuracy"), [("N2", 1), ("N2a", 1), ("N2b", 0)])
def test_the_ninth_edition_is_scored_in_the_edition_of_the_labels(label, accuracy):
    results = LungStager(9).classify(["A 25 mm carcinoma in the right upper lobe. Subcarinal adenopathy."])
    [column], notes = encode_columns(results, {"n": [label]}, {}, None)
    assert (1 - column.wrong.mean(), len(notes)) == (accuracy, label == "N2")
