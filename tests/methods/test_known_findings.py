"""The default method starts from the findings that radsift knows. All reports are model-written."""

import random
import re
import subprocess
import sys

import pytest

import radsift
from radsift import ReportClassifier
from radsift.store import load_folder, save_folder

FILLERS = ["The heart is normal.", "The trachea is midline.", "The bones are intact.", "No free air."]
FLUID, AIR, CLEAR = "Small left pleural effusion.", "Right apical pneumothorax.", "The lungs are clear."


def reports(*sentences, copies=10):
    rng = random.Random(0)
    return [
        f"{' '.join(rng.sample(FILLERS, 2))} {sentence} View {'abcdefghijklmnopqrst'[copy]}."
        for sentence in sentences
        for copy in range(copies)
    ]


def fit(name, labelled, copies=10, **options):
    labels = [label for label in labelled.values() for _ in range(copies)]
    return ReportClassifier(options={"steps": 120} | options).fit(
        reports(*labelled, copies=copies), {name: labels}
    )


def labels(model, *texts):
    return [answer.label for result in model.classify(texts) for answer in result.values()]


def matches(model):
    return [row for table in model.card().tables if table.title == "Known findings" for row in table.rows]


@pytest.fixture(scope="module")
def effusion():
    return fit("Pleural Effusion", {FLUID: 1, CLEAR: 0}, copies=3)


def test_a_name_brings_words_and_denials_that_no_training_report_had(effusion):
    texts = ["Right hydrothorax.", "Probable empyema.", "No hydrothorax.", "Large pericardial effusion."]
    assert labels(effusion, *texts) == [1, 1, 0, 0]
    assert [(row[2], row[4]) for row in matches(effusion)] == [("pleural_effusion", "name")]
    scratch = fit("Pleural Effusion", {FLUID: 1, CLEAR: 0}, copies=3, known_findings=False)
    assert (labels(scratch, texts[0]), matches(scratch)) == ([0], [])


def test_an_addendum_overrules_a_finding_on_its_own_side(effusion):
    report = "FINDINGS: Right hydrothorax.\nADDENDUM: There is no {} hydrothorax."
    assert labels(effusion, report.format("right"), report.format("left")) == [0, 1]


def test_a_column_with_no_telling_name_is_matched_by_agreement():
    model = fit("q7", {AIR: "yes", FLUID: "no", CLEAR: "no"})
    assert [(row[2], row[4]) for row in matches(model)] == [("pneumothorax", "agreement")]
    assert labels(model, "Left hydropneumothorax.") == ["yes"]


def test_labels_that_mean_something_else_by_a_name_win():
    model = fit("pneumothorax", {AIR: 0, "The study is rotated.": 1, CLEAR: 0})
    assert not matches(model)
    assert labels(model, AIR, "The study is rotated.") == [0, 1]


def test_labels_narrow_a_finding_by_its_size():
    sized = {f"A {mm} mm nodule in the lung.": int(mm >= 10) for mm in (3, 4, 5, 7, 9, 11, 12, 14, 18, 25)}
    model = fit("lung_nodule", sized | {CLEAR: 0}, steps=300)
    assert labels(model, "A 6 mm nodule in the lung.", "A 1.6 cm nodule in the lung.") == [0, 1]


@pytest.mark.parametrize(("name", "ill", "well"), [("label", "abnormal", "normal"), ("no_finding", 0, 1)])
def test_normal_or_abnormal_starts_from_any_finding(name, ill, well):
    model = fit(name, {FLUID: ill, CLEAR: well}, copies=3)
    texts = [f"{CLEAR} {more}" for more in ("Healing rib fracture.", "Hiatal hernia.", "No fracture.")]
    assert labels(model, *texts) == [ill, ill, well]


def test_a_column_of_statuses_starts_from_its_finding():
    model = fit(
        "pneumothorax", {AIR: 1, "Possible pneumothorax.": -1, "No pneumothorax.": 0, CLEAR: 0}, copies=4
    )
    assert labels(model, "Large ptx.", "Possible ptx.", "No ptx.") == [1, -1, 0]


def test_a_saved_model_opens_no_file_of_the_vocabulary_or_the_packs(effusion, tmp_path):
    effusion.save(tmp_path)
    program = (
        "import sys, radsift\n"
        "sys.addaudithook(lambda event, args: event == 'open' and print(args[0]))\n"
        "assert radsift.load(sys.argv[1]).classify(['Right hydrothorax.']).codes[0, 0] == 1"
    )
    opened = subprocess.run(
        [sys.executable, "-c", program, tmp_path], capture_output=True, text=True, check=True
    )
    assert "radsift-model.json" in opened.stdout
    assert not re.findall(r"(?:concepts|findings|anatomy|attributes|signs|chest-\w+)\.toml", opened.stdout)


@pytest.mark.parametrize("table", ["uses", "weights"])
def test_rules_that_do_not_fit_their_phrases_are_refused(effusion, tmp_path, table):
    effusion.save(tmp_path)
    content, arrays = load_folder(tmp_path)
    save_folder(tmp_path, content, arrays | {f"method.known.{table}": arrays[f"method.known.{table}"][:0]})
    with pytest.raises(radsift.ModelError, match="do not fit together"):
        radsift.load(tmp_path)
