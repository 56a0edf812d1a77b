import json
from dataclasses import replace

import polars as pl
import pytest

from radsift import ReportClassifier
from radsift.core.errors import InputError
from radsift.core.labels import learn_labels
from radsift.core.reports import ReportBatch
from radsift.evaluation.combinations import ANOTHER, as_combinations
from radsift.evaluation.testing import evaluate_model
from radsift.methods import parse_options

COMBINE = {"combine": True, "min_findings": 0, "min_reports": 2}
ROWS = [(1, 1, 0), (0, 1, 1), (0, 0, 0)] * 4 + [(1, 1, 1), (1, None, 0)]
NAMES = ("nodule", "effusion", "edema")


def columns(names, rows=ROWS):
    return dict(zip(names, zip(*rows, strict=True), strict=True))


def trained_on(findings):
    labelling = parse_options("lstm", COMBINE).relabel(learn_labels(findings))
    (target,) = labelling.task.targets
    return target, [target.classes[code] for code in labelling.codes[:12, 0]]


def combining_model(texts):
    """Any method's model will do, once it says that it combined."""
    target, classes = trained_on(columns(NAMES))
    model = ReportClassifier(method="bow").fit(texts[:12], pl.DataFrame({target.name: classes})).model_
    return replace(model, settings=replace(model.settings, options=parse_options("lstm", COMBINE)))


@pytest.mark.parametrize("names", [NAMES, ("ER", "ER+", "PR+"), [name * 12 for name in NAMES]])
def test_the_training_columns_give_the_classes_of_training(names):
    target, classes = trained_on(columns(names))
    assert as_combinations(target, columns(names), None) == [*classes, ANOTHER, None]


def test_one_report_in_other_spellings_and_another_order_is_enough():
    target, _ = trained_on(columns(NAMES))
    findings = {"Edema": ["no"], "effusion": ["present"], "nodule": ["TRUE"]}
    assert as_combinations(target, findings, None) == ["nodule+effusion"]


def test_a_missing_column_is_named():
    target, _ = trained_on(columns(NAMES))
    with pytest.raises(InputError, match="No label column is given for 'edema'"):
        as_combinations(target, {"nodule": [1], "effusion": [1]}, None)


def test_a_model_is_scored_from_either_kind_of_column():
    texts = [f"{' '.join(name for name, has in zip(NAMES, row, strict=True) if has)} Seen." for row in ROWS]
    target, classes = trained_on(columns(NAMES))
    model = combining_model(texts)
    batch = ReportBatch(list(map(str, range(len(texts)))), texts, [None] * len(texts))
    evaluation, _ = evaluate_model(model, batch, columns(NAMES), second_reader=columns(NAMES))
    ready_made, _ = evaluate_model(model, batch, {target.name: [*classes, None, None]})
    assert (evaluation.reports, evaluation.unlabelled) == (12, 2)
    assert evaluation.targets[0].confusion == ready_made.targets[0].confusion
    assert evaluation.targets[0].second_reader.reader.accuracy.value == 1
    assert "their combination is no class: 1." in evaluation.notes[-1]


def test_the_command_takes_the_label_columns_of_training(run_cli, monkeypatch):
    texts = [f"{' '.join(name for name, has in zip(NAMES, row, strict=True) if has)} Seen." for row in ROWS]
    monkeypatch.setattr("radsift.loading.load_labeller", lambda name: combining_model(texts))
    pl.DataFrame({"text": texts, **columns(NAMES)}).write_csv("test.csv")
    done = run_cli("evaluate", "model", "test.csv", "--label", ",".join(NAMES), "--json")
    assert json.loads(done.out)["reports"] == 12
