import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from radsift.core.errors import InputError
from radsift.core.task import Target, Task
from radsift.evaluation import Estimate, evaluate_results

A, N = "abnormal", "normal"


def values(estimates):
    return [each.value for each in estimates]


def width(estimate):
    return estimate.high - estimate.low


@pytest.mark.parametrize("size", [2, 3, 7])
@pytest.mark.parametrize("unjudged", [0, 9])
def test_point_estimates_equal_scikit_learns(random_results, size, unjudged):
    results, labels = random_results([size])
    results.codes[:unjudged] = -1
    truth, answers, classes = labels["t0"], results.codes[:, 0], list(range(size))
    (found,) = evaluate_results(results, labels, resamples=20).targets

    assert found.accuracy.value == pytest.approx(metrics.accuracy_score(truth, answers))
    assert found.mcc.value == pytest.approx(metrics.matthews_corrcoef(truth, answers))
    assert found.kappa.value == pytest.approx(metrics.cohen_kappa_score(truth, answers))
    matrix = metrics.confusion_matrix(truth, answers, labels=[*classes, -1])
    assert np.array_equal(found.confusion, matrix[:-1])
    one_hot, probabilities = np.eye(size)[truth][unjudged:], results.probabilities[unjudged:]
    aurocs = metrics.roc_auc_score(one_hot, probabilities, average=None)
    expected = metrics.precision_recall_fscore_support(truth, answers, labels=classes)
    for code, each in enumerate(found.classes):
        scores = [*values([each.precision, each.recall, each.f1]), each.reports]
        assert scores == pytest.approx([measure[code] for measure in expected])
        assert each.mcc.value == pytest.approx(metrics.matthews_corrcoef(truth == code, answers == code))
        assert each.auroc.value == pytest.approx(aurocs[code])
        assert metrics.auc(*each.curves.roc) == pytest.approx(aurocs[code], abs=0.005)
    for name, weights in (("macro", None), ("weighted", expected[3])):
        mean = getattr(found, name)
        wanted = metrics.precision_recall_fscore_support(truth, answers, labels=classes, average=name)[:3]
        assert values([mean.precision, mean.recall, mean.f1]) == pytest.approx(wanted)
        assert mean.auroc.value == pytest.approx(np.average(aurocs, weights=weights))


def test_a_class_never_answered_lowers_the_macro_average(binary_results):
    (found,) = evaluate_results(binary_results([0.1] * 4), {"label": [A, N, N, N]}).targets
    assert found.precision is None
    assert found.mcc is None
    assert found.f1.value == 0
    assert found.macro.precision.value == pytest.approx(0.75 / 2)


def test_several_targets_equal_scikit_learns_multi_label_scores(random_results):
    results, labels = random_results([2, 2, 2, 2])
    truth = np.column_stack(list(labels.values()))
    found = evaluate_results(results, labels, resamples=20)
    assert found.micro_f1.value == pytest.approx(metrics.f1_score(truth, results.codes, average="micro"))
    assert found.macro_f1.value == pytest.approx(metrics.f1_score(truth, results.codes, average="macro"))
    assert found.joint_accuracy.value == pytest.approx(metrics.accuracy_score(truth, results.codes))
    assert found.unflagged_error.value == pytest.approx(metrics.hamming_loss(truth, results.codes))


def test_only_the_labelled_targets_and_rows_are_scored(random_results):
    results, labels = random_results([2, 3, 2, 2])
    given = {"t0": [None] * 100 + list(labels["t0"][100:]), "t1": labels["t1"], "t2": [""] * 400}
    found = evaluate_results(results, given, resamples=20)
    assert [(t.name, t.reports, t.unlabelled) for t in found.targets] == [("t0", 300, 100), ("t1", 400, 0)]
    right = results.codes[:, :2] == np.column_stack([labels["t0"], labels["t1"]])
    assert found.joint_accuracy.value == pytest.approx(right[100:].all(axis=1).mean())
    assert found.macro_f1.value == pytest.approx(
        (found.targets[0].f1.value + found.targets[1].macro.f1.value) / 2
    )
    assert "t2" in found.notes[0]


def test_the_positive_class_is_named_and_can_be_chosen(binary_results):
    results, labels = binary_results([0.9, 0.2, 0.1, 0.1, 0.1, 0.8]), {"label": [A, " ABNORMAL", N, N, N, N]}
    (default,) = evaluate_results(results, labels).targets
    (chosen,) = evaluate_results(results, labels, positive="Normal").targets
    assert (default.positive, default.sensitivity.value, default.specificity.value) == (A, 0.5, 0.75)
    assert (chosen.positive, chosen.sensitivity.value, chosen.specificity.value) == (N, 0.75, 0.5)


def test_one_of_many_classes_is_scored_against_the_rest_throughout(random_results):
    results, labels = random_results([3])
    reader = np.where(np.arange(400) % 5, labels["t0"], 0)
    evaluation = evaluate_results(results, labels, positive=2, second_reader={"t0": reader}, resamples=20)
    (found,), (whole,) = evaluation.targets, evaluate_results(results, labels, resamples=20).targets
    truth, answers = labels["t0"] == 2, results.codes[:, 0] == 2
    measures = (metrics.accuracy_score, metrics.matthews_corrcoef, metrics.cohen_kappa_score)
    for scores, given in ((found, answers), (found.second_reader.reader, reader == 2)):
        expected = [measure(truth, given) for measure in measures]
        assert values([scores.accuracy, scores.mcc, scores.kappa]) == pytest.approx(expected)
    assert found.auroc.value == pytest.approx(metrics.roc_auc_score(truth, results.probabilities[:, 2]))
    assert found.unflagged_error.value == pytest.approx((truth != answers).mean())
    assert all(2 in (each.label, each.answer) for each in evaluation.likely_label_errors)
    assert vars(found.all_classes).items() <= vars(whole).items()
    assert (found.classes, found.confusion) == (whole.classes, whole.confusion)


def test_a_status_is_missed_if_the_finding_is_there_and_not_reported(random_results):
    results, _ = random_results([3], rows=4)
    task = Task((Target("t0", ("present", "absent", "not_mentioned"), is_status=True),))
    results = replace(results, task=task, codes=np.array([[0], [2], [1], [1]]))
    labels = {"t0": ["present", "present", "not_mentioned", "not_mentioned"]}
    assert evaluate_results(results, labels).targets[0].missed_positives.value == 0.5


def test_each_kind_of_a_rules_errors_gets_a_turn_with_the_unflagged_first(binary_results):
    results = binary_results([0.9] * 150 + [0.1, np.nan], needs_review=[1] + [0] * 151)
    results = replace(results, probabilities=None, confidence=results.confidence * np.nan)
    found = evaluate_results(results, {"label": [N] * 150 + [A, A]}, resamples=0)
    listed = [(each.row, each.answer) for each in found.likely_label_errors]
    assert listed[:4] == [(1, A), (150, N), (151, None), (2, A)]
    assert (found.disagreements, len(listed)) == (152, 100)


def test_reports_that_were_not_judged_count_as_wrong_and_flagged(binary_results):
    found = evaluate_results(binary_results([0.9, np.nan, 0.1, np.nan, 0.1]), {"label": [A, A, N, N, None]})
    (target,) = found.targets
    assert (found.reports, found.unjudged, found.unlabelled) == (4, 2, 1)
    assert values([target.accuracy, target.sensitivity, target.specificity, found.needs_review]) == [0.5] * 4
    assert values([target.auroc, target.unflagged_error, target.missed_positives]) == [1, 0, 0]
    assert "could not be judged (2)" in found.notes[0]


def test_a_class_that_the_model_lacks_is_wrong_and_noted(binary_results):
    found = evaluate_results(binary_results([0.9, 0.1, 0.1]), {"label": [A, N, "unclear"]})
    assert found.targets[0].accuracy.value == pytest.approx(2 / 3)
    assert found.targets[0].specificity.value == 0.5
    assert "'unclear'" in found.notes[0]


def test_errors_among_the_unflagged(binary_results):
    results = binary_results([0.9, 0.9, 0.1, 0.4, 0.1, 0.9], needs_review=[0, 0, 0, 1, 0, 0])
    found = evaluate_results(results, {"label": [A, A, A, A, N, N]})
    assert values([found.needs_review, found.unflagged_error]) == pytest.approx([1 / 6, 2 / 5])
    assert found.targets[0].missed_positives.value == pytest.approx(1 / 4)


def test_with_many_classes_a_miss_is_a_wrong_answer_of_the_healthy_class(random_results):
    results, labels = random_results([3])
    (found,) = evaluate_results(results, labels, resamples=0).targets
    assert found.missed_positives.value == pytest.approx((results.codes[labels["t0"] != 0] == 0).mean())


def test_calibration_error(binary_results):
    results = binary_results([0.95, 0.95, 0.05, 0.05, 0.65, 0.65])
    (found,) = evaluate_results(results, {"label": [A, A, N, A, A, A]}).targets
    assert found.calibration_error.value == pytest.approx((4 * 0.2 + 2 * 0.35) / 6)
    assert [(each.reports, each.accuracy) for each in found.calibration] == [(2, 1), (4, 0.75)]


def test_rules_get_no_invented_measures(binary_results):
    results = replace(binary_results([0.9, 0.9]), probabilities=None, confidence=np.full((2, 1), np.nan))
    found = evaluate_results(results, {"label": [A, N]})
    (target,) = found.targets
    assert (target.auroc, target.macro.auroc, target.calibration_error) == (None, None, None)
    assert target.calibration == ()
    assert target.accuracy.value == 0.5


def test_a_second_reader_and_the_model_are_scored_on_the_same_rows(random_results):
    results, labels = random_results([3])
    truth, answers = labels["t0"][50:], results.codes[50:, 0]
    reader = np.where(np.arange(350) % 5, truth, 2)
    found = evaluate_results(results, labels, second_reader={"t0": [None] * 50 + list(reader)}, resamples=20)
    second = found.targets[0].second_reader
    assert second.model.reports == second.reader.reports == 350
    assert second.model.accuracy.value == pytest.approx((truth == answers).mean())
    pairs = [(truth, reader), (truth, answers), (reader, answers)]
    kappas = [metrics.cohen_kappa_score(*pair) for pair in pairs]
    assert values([second.reader.kappa, second.model.kappa, second.kappa]) == pytest.approx(kappas)


def test_likely_label_errors_come_most_confident_first(binary_results):
    found = evaluate_results(binary_results([0.7, 0.99, 0.125]), {"label": [N, A, A]}, ids=["1", "2", "007"])
    assert [tuple(each.values()) for each in found.to_dict()["likely_label_errors"]] == [
        (2, "007", "label", A, N, 0.875, False, None, None),
        (0, "1", "label", N, A, 0.7, False, None, None),
    ]


@pytest.mark.parametrize("rows", [500, 12_000])
def test_the_interval_of_accuracy_is_close_to_the_binomial_one(random_results, rows):
    accuracy = evaluate_results(*random_results([2], rows)).targets[0].accuracy
    expected = 2 * 1.96 * np.sqrt(accuracy.value * (1 - accuracy.value) / rows)
    assert width(accuracy) == pytest.approx(expected, rel=0.1)


def test_the_interval_of_auroc_is_close_to_that_of_a_plain_bootstrap(random_results):
    results, labels = random_results([2], 200)
    truth, scores = labels["t0"], results.probabilities[:, 1]
    resamples = np.random.default_rng(1).integers(200, size=(400, 200))
    expected = np.quantile([metrics.roc_auc_score(truth[at], scores[at]) for at in resamples], [0.025, 0.975])
    auroc = evaluate_results(results, labels).targets[0].auroc
    assert [auroc.low, auroc.high] == pytest.approx(expected, abs=0.012)


def test_copies_in_one_cluster_do_not_narrow_an_interval(binary_results):
    abnormal, truth = [0.9, 0.9, 0.9, 0.1] * 25, [A] * 100
    once = evaluate_results(binary_results(abnormal), {"label": truth})
    copies, labels = binary_results(abnormal * 9), {"label": truth * 9}
    clustered = evaluate_results(copies, labels, clusters=np.tile(np.arange(100) * 7, 9))
    assert clustered.targets[0].accuracy == once.targets[0].accuracy
    assert clustered.targets[0].precision == once.targets[0].precision
    assert width(evaluate_results(copies, labels).targets[0].accuracy) < width(once.targets[0].accuracy) / 2


def test_five_out_of_five_is_not_certain(binary_results):
    (found,) = evaluate_results(binary_results([0.9] * 5 + [0.1] * 50), {"label": [A] * 5 + [N] * 50}).targets
    assert (found.sensitivity.low, found.sensitivity.high) == pytest.approx((0.478, 1), abs=0.001)
    assert found.sensitivity.interval == "exact"
    assert found.f1 == Estimate(1, None, None)


def test_json_is_strict_seeded_and_free_of_report_text(random_results):
    results, labels = random_results([2, 9], rows=12)
    first, again, other = (
        json.dumps(evaluate_results(results, labels, seed=seed).to_dict(), allow_nan=False)
        for seed in (0, 0, 1)
    )
    assert first == again != other
    assert '"recall": null' in first
    assert "Secret" not in first


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ({"label": ["Secret one", "Secret two"]}, {}, "'abnormal', 'normal'"),
        ({"label": [None, " "]}, {}, "No report has a true label"),
        ({"other": [A, N]}, {}, "the targets are: label"),
        ({"label": [A]}, {}, "for 2 reports"),
        ({"label": [A, N]}, {"positive": "yes"}, "positive class 'yes'"),
        ({"label": [A, N]}, {"clusters": np.array([1])}, "for 2 reports"),
        ({"label": [A, N]}, {"ids": ["1"]}, "for 2 reports"),
        ({"label": [A, N]}, {"second_reader": {"label": ["Secret", None]}}, "second reader"),
        ({"label": [A, None]}, {"second_reader": {"label": [None, N]}}, "No report has both"),
    ],
)
def test_labels_that_cannot_be_scored_are_refused(binary_results, labels, options, message):
    with pytest.raises(InputError, match=message) as error:
        evaluate_results(binary_results([0.9, 0.1]), labels, **options)
    assert "Secret" not in str(error.value)
