import random

import numpy as np
import pytest

from radsift import InputError, ReportClassifier
from radsift.classifier.settings import make_settings
from radsift.classifier.training_set import prepare

FILLERS = [
    f"The {part} is {state}."
    for part in ("heart", "aorta", "hilum", "trachea", "spine", "apex")
    for state in ("normal", "intact", "stable", "midline", "unremarkable")
]


def synthetic(count, seed, hidden_share):
    """Reports with an effusion in 30%. For `hidden_share` of all reports, the text does not tell."""
    rng, texts, labels = random.Random(seed), [], []
    for _ in range(count):
        label = rng.random() < 0.3
        telling = (
            "The base is hazy."
            if rng.random() < hidden_share
            else "Left effusion."
            if label
            else "No effusion."
        )
        texts.append(" ".join([*rng.sample(FILLERS, 4), telling]))
        labels.append(int(label))
    return texts, np.array(labels)


def test_confidence_is_calibrated_and_unflagged_answers_keep_the_promise():
    model = ReportClassifier().fit(*synthetic(1500, 0, hidden_share=0.2))
    texts, truth = synthetic(3000, 1, hidden_share=0.2)
    results = model.classify(texts)
    wrong = results.codes[:, 0] != truth
    assert abs(results.confidence.mean() - (1 - wrong.mean())) < 0.02
    assert wrong.mean() > 0.04
    assert wrong[~results.needs_review].mean() <= 0.02
    assert 0.1 < results.needs_review.mean() < 0.3


def test_never_finding_a_rare_finding_does_not_pass():
    texts, _ = synthetic(1500, 0, hidden_share=0)
    unlearnable = [int(row % 100 == 0) for row in range(1500)]
    results = ReportClassifier().fit(texts, unlearnable).classify(synthetic(500, 1, hidden_share=0)[0])
    assert (results.codes == 0).mean() > 0.98
    assert results.needs_review.mean() > 0.75


@pytest.mark.parametrize(
    "text", ["No fracture of the knee. The menisci are normal.", "No hay derrame pleural.", "異常なし。"]
)
def test_an_unfamiliar_report_needs_review(trained, text):
    familiar = "The lungs are clear. No pleural effusion or pneumothorax. Heart size is normal."
    assert trained.classify([text, familiar]).needs_review.tolist() == [True, False]


def test_a_normal_report_with_one_unknown_finding_needs_review(trained):
    normal = "The lungs are clear. No pleural effusion or pneumothorax. Heart size is normal. "
    claims = [
        "Pneumopericardium.",
        "Pneumopericardium is present.",
        "Normal heart, pneumopericardium, no effusion.",
    ]
    results = trained.classify([normal + more for more in (*claims, "No pneumopericardium.")])
    assert results.needs_review.tolist() == [True, True, True, False]


def test_labels_are_merged_and_left_out_rows_are_counted(examples):
    labels = [None, " ", " Normal", *examples.labels[3:]]
    model = ReportClassifier("tfidf").fit([*examples.texts[:-1], ""], labels)
    notes = " ".join(model.card().notes)
    assert model.classes_.tolist() == ["abnormal", "normal"]
    assert "no label (blank or '?'): 2." in notes
    assert "no text in the sections read (other, findings, impression, addendum): 1." in notes
    assert "' Normal' are read as one label" in notes


@pytest.mark.parametrize(
    ("classes", "positive", "expected"),
    [
        (("normal", "abnormal"), None, "abnormal"),
        (("Yes", "No"), None, "Yes"),
        (("normal", "mass"), None, "mass"),
        (("a", "b"), "A", "a"),
    ],
)
def test_the_positive_class_is_the_disease(classes, positive, expected):
    (target,) = prepare(
        make_settings(), ["x", "y"], {"label": classes}, positive=positive
    ).examples.task.targets
    assert target.classes[target.positive] == expected


@pytest.mark.parametrize("method", ["evidence", "tfidf"])
def test_too_few_examples_are_named_and_flagged(examples, method):
    model = ReportClassifier(method).fit(examples.texts[:12], ["rare", *examples.labels[1:12]])
    assert "label: too few examples to promise anything about" in " ".join(model.card().notes)
    assert model.classify(examples.texts).needs_review.all()


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["a b", "c d"], ["normal", "Normal "], "only the label 'normal'"),
        (["a b", "c d"], [None, ""], "no labelled reports"),
        (["a b", "c d"], [1], "2 reports but 1"),
        (["a b", "A  b."], [0, 1], "one text or one patient"),
        (["a b", "c d"], ["secret " * 30, "x"], "looks like free text"),
    ],
)
def test_bad_training_data(texts, labels, message):
    with pytest.raises(InputError, match=message) as error:
        ReportClassifier().fit(texts, labels)
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "magic"}, "Choose from"),
        ({"options": {"depth": 3}}, "no option 'depth'"),
        ({"options": {"steps": 0}}, "'steps'"),
        ({"max_error": 2}, "between 0 and 1"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        ReportClassifier(**settings).fit(["a", "b"], [0, 1])


def test_no_split_divides_a_patient_or_a_text():
    texts, labels = synthetic(300, 0, hidden_share=0)
    texts[100:200] = [text.upper() for text in texts[:100]]
    patients = [f"p{row // 3}" if row % 7 else None for row in range(300)]
    folds = prepare(make_settings(), texts, {"label": labels}, patients).folds(5, seed=0)
    assert sorted(np.concatenate([testing for _, testing in folds])) == list(range(300))
    for sides in folds:
        training, testing = (
            {texts[row].lower() for row in side} | {patients[row] for row in side} for side in sides
        )
        assert training & testing <= {None}


def test_the_same_seed_gives_the_same_model(examples, trained):
    again = ReportClassifier().fit(examples.texts, examples.labels)
    assert (again.predict_proba(examples.texts) == trained.predict_proba(examples.texts)).all()
