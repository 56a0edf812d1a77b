"""Each answer's own flag, and the promises behind it."""

import numpy as np
import pytest

import radsift
from radsift.classifier.calibration import fit_calibration
from radsift.classifier.review import decide, doubt_answers, fit_thresholds
from radsift.classifier.settings import make_settings
from radsift.classifier.training import train
from radsift.classifier.training_set import prepare
from radsift.core.doubts import Doubt
from radsift.core.task import Target, Task
from radsift.evaluation import evaluate_results

ONE = Task((Target("label", (0, 1), 1),))


def scored(count, prevalence, seed, trained_at=0.6, gap=2.0):
    """True labels, and probabilities that are right where `trained_at` of the reports are positive."""
    rng = np.random.default_rng(seed)
    truth = (rng.random(count) < prevalence).astype(int)
    odds = np.exp(2 * gap * rng.normal(gap * (2 * truth - 1))) * trained_at / (1 - trained_at)
    return np.column_stack([1 / (1 + odds), odds / (1 + odds)]), truth[:, np.newaxis]


def thresholds_for(chances, truth, task=ONE):
    return fit_thresholds(task, chances, None, truth, np.zeros(len(truth), dtype=bool), 0.02)


def outcome(thresholds, chances, truth, task=ONE):
    codes, confidence = decide(task, chances)
    passes = doubt_answers(task, thresholds, codes, confidence) == 0
    return passes.mean(), (codes != truth)[passes].mean()


@pytest.mark.parametrize("prevalence", [0.05, 0.6, 0.95])
def test_the_promise_holds_whatever_the_share_of_positives(prevalence):
    archive = scored(20_000, prevalence, 99, gap=1.5)
    trials = [outcome(thresholds_for(*scored(300, 0.6, seed, gap=1.5)), *archive) for seed in range(10)]
    passed, wrong = np.mean(trials, axis=0)
    assert passed > 0.4
    assert wrong <= 0.02


def test_labels_on_hard_reports_alone_let_the_sure_answers_pass():
    chances, truth = scored(5000, 0.6, 0)
    hardest = np.argsort(chances.max(axis=1))[:200]
    passed, wrong = outcome(thresholds_for(chances[hardest], truth[hardest]), *scored(5000, 0.6, 1))
    assert passed > 0.7
    assert wrong <= 0.02


def test_timid_answers_pass_once_the_labels_show_them_right():
    chances, truth = np.tile([[0.9, 0.1], [0.1, 0.9]], (150, 1)), np.tile([0, 1], 150)[:, np.newaxis]
    assert outcome(thresholds_for(chances, truth), chances, truth) == (1, 0)


def test_one_miss_in_two_hundred_does_not_flag_every_negative():
    positive = np.repeat([0.02, 0.02, 0.7, 0.999], [100, 1, 130, 70])
    chances, truth = np.column_stack([1 - positive, positive]), np.repeat([0, 1], [100, 201])[:, np.newaxis]
    assert thresholds_for(chances, truth)[0] <= 0.9


def test_a_held_out_report_is_flagged_for_a_new_word_by_its_answer_and_not_by_its_label():
    normal, abnormal = "The lungs are clear. Heart size is normal.", "There is a large pleural effusion."
    texts = [f"{text} Study {at}." for text in (normal, abnormal) for at in range(60)]
    texts += [f"{normal} Zorbitis.", f"{abnormal} Quuxoma."]
    labels = ["normal"] * 60 + ["abnormal"] * 61 + ["normal"]
    settings = make_settings()
    missed, false_alarm = train(settings, prepare(settings, texts, {"label": labels})).results.doubts[-2:, 0]
    assert missed == Doubt.NEW_WORD != false_alarm


def test_confidence_that_the_labels_refute_does_not_pass():
    chances = np.tile([[0.999, 0.001], [0.001, 0.999]], (200, 1))
    truth = np.tile([0, 1], 200) ^ (np.arange(400) % 11 == 0)
    assert (thresholds_for(chances, truth[:, np.newaxis]) > 0.999).all()


def test_a_target_that_cannot_be_learned_flags_its_own_answers_alone():
    task = Task(tuple(Target(name, (0, 1), 1) for name in "abc"))
    parts = [scored(1000, 0.6, seed, gap=gap) for seed, gap in enumerate((3, 3, 0.2))]
    chances, truth = (np.hstack(each) for each in zip(*parts, strict=True))
    flagged = (doubt_answers(task, thresholds_for(chances, truth, task), *decide(task, chances)) > 0).mean(
        axis=0
    )
    assert flagged[:2].max() < 0.05
    assert flagged[2] > 0.95


def test_a_rare_class_of_many_is_the_answer_before_it_is_the_most_probable():
    task, codes = Task((Target("grade", (1, 2, 3)),)), np.repeat([0, 1, 2], [500, 400, 10])[:, np.newaxis]
    favour = fit_calibration(task, np.zeros((1, len(codes), 3)), codes).favour
    answers, confidence = decide(task, np.array([[0.6, 0.05, 0.35], [0.48, 0.47, 0.05]]), favour)
    assert (answers.ravel().tolist(), confidence.ravel().tolist()) == ([2, 0], [0.35, 0.48])


def test_a_model_says_why_an_answer_needs_review(trained):
    normal = "The lungs are clear. No pleural effusion or pneumothorax. Heart size is normal."
    answers = [result["label"] for result in trained.classify([normal, f"{normal} Zorbitis.", "Zzyzx.", ""])]
    assert [answer.needs_review for answer in answers] == [False, True, True, True]
    assert answers[0].review_reason is None
    for answer, words in zip(answers[1:], ("affirms a word", "unlike", "not be judged"), strict=True):
        assert words in answer.review_reason


def test_one_doubtful_finding_flags_its_answer_and_the_report_but_no_other_answer():
    results = radsift.load("chest-xray").classify(["Possible pneumonia. No pneumothorax."])
    assert (results[0].needs_review, results[0]["pneumothorax"].needs_review) == (True, False)
    assert results[0]["pneumonia"].review_reason == "the report is not sure of it"
    found = evaluate_results(results, {"pneumonia": ["absent"], "pneumothorax": ["absent"]}, resamples=0)
    assert (found.needs_review.value, found.flagged_answers.value, found.unflagged_error.value) == (1, 0.5, 0)
