import doctest
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

import radsift
from radsift import InputError, ReportClassifier, estimator
from radsift.rules import search

QUICK = {"steps": 100}


def has(examples, term):
    return [int(answer.label == "present") for answer in radsift.find(examples.texts, term)]


@pytest.mark.parametrize("module", [estimator, search])
def test_docstring_examples(module):
    outcome = doctest.testmod(module)
    assert outcome.attempted
    assert not outcome.failed


def test_works_inside_scikit_learn(examples, trained):
    with pytest.raises(NotFittedError):
        clone(trained).predict(["No effusion."])
    model = ReportClassifier(options=QUICK)
    assert cross_val_score(model, examples.texts, examples.labels, cv=2, scoring="roc_auc").min() > 0.9
    grid = GridSearchCV(ReportClassifier(), {"method": ["bow", "tfidf"]}, cv=2).fit(
        examples.texts, examples.labels
    )
    assert grid.best_score_ > 0.7
    assert (
        pickle.loads(pickle.dumps(trained)).predict(examples.texts) == trained.predict(examples.texts)
    ).all()


def test_multilabel_shapes(examples):
    y = np.column_stack([has(examples, "effusion"), has(examples, "pneumothorax")])
    model = ReportClassifier(options=QUICK).fit(examples.texts, y)
    assert model.predict(examples.texts).shape == model.predict_proba(examples.texts).shape == y.shape
    assert model.predict(["Large left pneumothorax. No effusion."]).tolist() == [[0, 1]]
    assert cross_val_score(model, examples.texts, y, cv=2, scoring="roc_auc").min() > 0.8


def test_several_targets_keep_their_names_and_types(examples, tmp_path):
    y = pd.DataFrame({"state": examples.labels, "fluid": np.array(has(examples, "effusion"), dtype=bool)})
    ReportClassifier(options=QUICK).fit(pd.Series(examples.texts), y).save(tmp_path / "model")
    model = radsift.load(tmp_path / "model")
    assert [chances.shape for chances in model.predict_proba(["a", "b", "c"])] == [(3, 2), (3, 2)]
    assert model.predict(["Large left pleural effusion."]).tolist() == [["abnormal", True]]
    assert model.classify(["Large left pleural effusion."])[0]["fluid"].label is True


@pytest.mark.parametrize("wrap", [tuple, iter, np.array, pd.Series, pl.Series, pd.DataFrame])
def test_any_column_of_texts(trained, wrap):
    assert trained.predict(wrap(["The lungs are clear.", "Large left pneumothorax."])).tolist() == [
        "normal",
        "abnormal",
    ]


@pytest.mark.parametrize(
    "text",
    ["", " \n", None, float("nan"), "...", "N/A", "XXXX.", "FINDINGS:\nIMPRESSION:", "INDICATION: Cough."],
)
def test_a_report_with_nothing_to_read_is_never_normal(trained, text):
    result = trained.classify([text, "The lungs are clear."])[0]
    assert result["label"] == radsift.Answer(
        None, None, (), None, None, True, "the report could not be judged"
    )
    assert result.problem
    assert result.needs_review
    assert trained.predict([text, "The lungs are clear."]).tolist() == [None, "normal"]
    assert np.isnan(trained.predict_proba([text])).all()


def test_no_reports_and_wrong_types(trained):
    assert trained.predict_proba([]).shape == (0, 2)
    assert list(trained.classify([])) == []
    with pytest.raises(InputError, match="list of reports"):
        trained.predict("The lungs are clear.")
    with pytest.raises(InputError, match="Report 1 is of type int"):
        trained.predict(["a", 7])


def test_a_long_report_is_read_whole(trained):
    text = "The lungs are clear. No pleural effusion. " * 20_000 + "There is a large left pneumothorax."
    answer = trained.classify([text])[0]["label"]
    assert (answer.label, answer.evidence[0].text) == ("abnormal", "There is a large left pneumothorax.")


def test_a_repeated_normal_sentence_does_not_add_up_to_a_finding(trained):
    assert trained.predict(["The lungs are clear. No pleural effusion. " * 2_000])[0] == "normal"


def test_the_indication_is_left_out_unless_asked_for(examples, trained, tmp_path):
    text = "INDICATION: Large left pneumothorax.\nFINDINGS: The lungs are clear."
    assert trained.predict([text])[0] == "normal"
    ReportClassifier(sections="all").fit(examples.texts, examples.labels).save(tmp_path / "all")
    assert radsift.load(tmp_path / "all").predict([text])[0] == "abnormal"


def test_each_class_of_many_is_shown_by_its_own_sentence(examples):
    y = [
        "pleural" if fluid else label
        for fluid, label in zip(has(examples, "effusion"), examples.labels, strict=True)
    ]
    text = "No pneumothorax. Large left pleural effusion. No fracture."
    answer = ReportClassifier().fit(examples.texts, y).classify([text])[0]["label"]
    assert (answer.label, answer.evidence[0].text) == ("pleural", "Large left pleural effusion.")


def test_a_denial_is_the_evidence_for_no_finding(examples):
    y = {"effusion": has(examples, "effusion"), "pneumothorax": has(examples, "pneumothorax")}
    result = (
        ReportClassifier().fit(examples.texts, y).classify(["Heart size is normal. No pleural effusion."])[0]
    )
    assert [evidence.text for evidence in result["effusion"].evidence] == ["No pleural effusion."]
    assert result["pneumothorax"].evidence == ()


def test_score_reads_labels_as_fit_does(examples, trained):
    untidy = [f" {label.upper()}" if row % 2 else label for row, label in enumerate(examples.labels)]
    assert trained.score([*examples.texts, "Clear.", "Clear."], [*untidy, None, "?"]) == pytest.approx(
        (trained.predict(examples.texts) == examples.labels).mean()
    )
    assert trained.score(["Large left effusion.", ""], ["abnormal", "normal"], [3, 1]) == 0.75
    with pytest.raises(radsift.InputError, match="each report"):
        trained.score(examples.texts, examples.labels[1:])


def test_a_question_mark_is_no_label(examples):
    model = radsift.ReportClassifier().fit(examples.texts, ["?", " ?? ", "？", *examples.labels[3:]])
    assert list(model.classes_) == ["abnormal", "normal"]
    assert "Reports left out because they have no label (blank or '?'): 3." in model.card().notes


def test_many_reports_get_the_same_answers_in_order(examples, trained, monkeypatch):
    monkeypatch.setattr(estimator, "usable_cores", lambda: 3)
    texts = [*examples.texts, ""]
    assert list(trained.classify(texts * 7)) == list(trained.classify(texts)) * 7
    np.testing.assert_array_equal(
        trained.predict_proba(texts * 7), np.tile(trained.predict_proba(texts), (7, 1))
    )
