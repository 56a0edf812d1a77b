import sys
import time

import numpy as np
import pytest

import radsift
from radsift.classifier.settings import make_settings
from radsift.classifier.training_set import prepare
from radsift.core.progress import progress
from radsift.core.time_limit import OutOfTimeError, time_limit
from radsift.methods.counts import TfIdf
from radsift.selection import choice, train
from radsift.selection.candidates import find_candidates


def auto(**options):
    return radsift.ReportClassifier("auto", options=options)


def verdicts(model):
    table = next(table for table in model.card().tables if table.title == "Methods tried")
    return {row[0]: row[-1] for row in table.rows}


def test_it_takes_the_method_that_knows_more_and_says_why(world, tmp_path):
    model = auto(methods="tfidf,embedding", encoder=world.encoder).fit(*world.reports(150, 1))
    assert verdicts(model)["embedding"] == "chosen"
    assert verdicts(model)["tfidf"] != "chosen"
    assert any("auto chose" in note and "evidence alone" in note for note in model.card().notes)
    model.save(tmp_path / "model")
    assert radsift.load(tmp_path / "model").score(*world.reports(200, 2)) > 0.95


def test_a_tie_goes_to_the_faster_method(world):
    texts, labels = world.reports(150, 1)
    texts = [f"{text} Signs of {label}." for text, label in zip(texts, labels, strict=True)]
    model = auto(methods="tfidf,embedding", encoder=world.encoder).fit(texts, labels)
    assert model.card().facts["chosen"] == "evidence"
    alone = radsift.ReportClassifier().fit(texts, labels)
    np.testing.assert_array_equal(model.predict_proba(texts), alone.predict_proba(texts))


def test_methods_that_know_different_things_are_blended(world):
    def reports(count, seed):
        """In half of them the class is stated in words that the encoder cannot read."""
        texts, labels = world.reports(count, seed)
        texts[::2] = [f"Signs of {label}, case {row}." for row, label in enumerate(labels[::2])]
        return texts, labels

    model = auto(methods="embedding", encoder=world.encoder).fit(*reports(240, 1))
    assert model.card().facts["chosen"] == "evidence + embedding"
    assert model.score(*reports(200, 2)) > 0.9


def test_the_reported_score_does_not_gain_from_the_choice(world, monkeypatch):
    """Each part is answered by a choice that was made without it."""
    texts, labels = world.reports(100, 1)
    settings, judged = make_settings("auto", {"methods": "embedding", "encoder": world.encoder}), []

    def choose_well_only_from_everything(judge):
        judged.append(judge.merit((0,)).answers)
        return (1,) if judged[-1] == len(texts) else (0,)

    monkeypatch.setattr(choice.Judge, "choose", choose_well_only_from_everything)
    trained = train(settings, prepare(settings, texts, {"label": labels}))
    assert sorted(judged) == pytest.approx([80] * 5 + [100], abs=2)
    assert trained.model.card().facts["chosen"] == "embedding"
    assert (trained.results.codes == trained.held_out.examples.codes).mean() < 0.6


def test_labels_that_mean_nothing_leave_the_fastest_method(world):
    texts, labels = world.reports(150, 1)
    model = auto(methods="tfidf,bow,embedding", encoder=world.encoder).fit(texts, labels[::-1])
    assert model.card().facts["chosen"] == "evidence"


def test_without_time_it_still_trains_evidence(examples):
    model = auto(minutes=1e-6).fit(examples.texts, examples.labels)
    assert set(verdicts(model).items()) >= {("evidence", "chosen"), ("embedding", "left out")}
    assert any("minutes" in note for note in model.card().notes)


def test_a_method_that_would_take_too_long_is_given_up(examples, monkeypatch):
    now = time.monotonic
    skipped = [0]

    def endless(*arguments):
        with progress("Working", 1000) as advance:
            for _ in range(1000):
                skipped[0] += 10
                advance(1)

    monkeypatch.setattr(time, "monotonic", lambda: now() + skipped[0])
    monkeypatch.setattr(TfIdf, "fit", endless)
    found = verdicts(auto(methods="tfidf,bow", minutes=30).fit(examples.texts, examples.labels))
    assert (found["tfidf"], skipped[0]) == ("left out", 10)
    assert found["bow"] != "left out"


def test_work_past_its_limit_stops_and_other_work_does_not():
    with time_limit(-1), progress("Late") as advance, pytest.raises(OutOfTimeError):
        advance(1)
    with progress("Free") as advance:
        assert advance(1) is None


def test_a_missing_encoder_or_extra_leaves_its_methods_out(examples, tmp_path, monkeypatch):
    model = auto(methods="embedding,sgmoe", encoder=tmp_path).fit(examples.texts, examples.labels)
    assert any("left out embedding, sgmoe" in note and "no usable" in note for note in model.card().notes)
    monkeypatch.setitem(sys.modules, "torch", None)
    model = auto().fit(examples.texts, examples.labels)
    assert any("left out" in note and "radsift[neural]" in note for note in model.card().notes)


@pytest.mark.parametrize(
    ("text", "labels", "wanted", "unwanted"),
    [
        ("There is an effusion", {"a": "xy"}, {"embedding-large", "kbmwe", "sgmoe"}, {"keyterms", "encoder"}),
        ("胸水を認めます", {"a": "xy"}, {"embedding", "sgmoe"}, {"embedding-large", "kbmwe"}),
        ("There is a mass", {"t": ["T1b", "Tis"], "n": ["N0", "N2"]}, {"keyterms", "encoder"}, {"sgmoe"}),
    ],
)
def test_candidates_suit_the_task_and_the_language(text, labels, wanted, unwanted):
    settings = make_settings("auto")
    data = prepare(settings, [f"{text} {n}" for n in range(8)], {k: list(v) * 4 for k, v in labels.items()})
    found = {each.name: each.encoder for each in find_candidates(settings, data.examples)}
    assert wanted <= found.keys()
    assert not unwanted & found.keys()
    assert ("multilingual" in found["embedding"]) != text.isascii()


@pytest.mark.parametrize("option", ["minutes=0", "methods=auto", "methods=tfidf,nothing"])
def test_bad_options_are_refused(run_cli, examples, option):
    run = run_cli(
        "train", examples.path, "--label", "label", "--method", "auto", "--set", option, "--out", "m"
    )
    assert run.code == 2
    assert option.partition("=")[0] in run.err


def test_on_the_command_line(run_cli, examples):
    shared = (examples.path, "--label", "label", "--set", "methods=tfidf")
    run = run_cli("train", *shared, "--method", "auto", "--out", "model")
    assert run.code == 0
    assert "Methods tried" in run.out
    assert "auto chose" in run_cli("inspect", "model").out
    assert "auto" in run_cli("compare", *shared, "--method", "auto", "--method", "bow", "--folds", "2").out


def test_a_method_that_breaks_is_left_out_without_quoting_its_error(examples, monkeypatch):
    def broken(examples, *arguments):
        raise RuntimeError(examples.corpus.texts[0])

    monkeypatch.setattr(TfIdf, "fit", broken)
    notes = auto(methods="tfidf").fit(examples.texts, examples.labels).card().notes
    assert any("left out tfidf. Unexpected RuntimeError" in note for note in notes)
    assert not any(text in note for text in examples.texts for note in notes)
