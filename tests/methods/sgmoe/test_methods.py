"""`sgmoe`, `encoder` and `lstm` as a user meets them."""

import pickle
import stat
import subprocess
import sys
from itertools import count

import numpy as np
import pytest

import radsift
from radsift import InputError, ReportClassifier
from radsift.classifier.settings import make_settings
from radsift.classifier.training_set import prepare
from radsift.methods import method_named
from radsift.methods.sgmoe.training import Trainer
from radsift.text.corpus import make_analyser


@pytest.fixture(scope="module")
def options(quick):
    return {"sgmoe": quick, "encoder": quick, "lstm": {"epochs": 8, "batch": 16, "dimensions": 16}}


@pytest.fixture(scope="module", params=["sgmoe", "encoder", "lstm"])
def model(request, reports, options):
    return ReportClassifier(request.param, options=options[request.param]).fit(reports.texts, reports.labels)


def test_it_learns_and_quotes_the_deciding_sentence(model, reports):
    answers = [result["label"] for result in model.classify(reports.texts)]
    assert np.mean([answer.label for answer in answers] == np.array(reports.labels)) > 0.95
    assert np.mean([answer.evidence[0].text for answer in answers] == np.array(reports.deciding)) > 0.9


def test_saved_and_pickled_models_answer_alike_in_any_batch(model, reports, tmp_path):
    model.save(tmp_path / "model")
    expected = model.predict_proba(reports.texts)
    for copy in (radsift.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(copy.predict_proba(reports.texts[7:9]), expected[7:9], atol=1e-5)


def test_odd_reports_keep_their_rows(model):
    results = model.classify(["", "胸水あり。", "Nodule \ud800 [SEP].", "..."])
    assert [result.problem is None for result in results] == [False, True, True, False]
    assert model.classify([""])[0].problem
    assert len(model.classify([])) == 0


def test_layout_markup_and_other_sections_change_nothing(model):
    clean = "Small pleural effusion. No pneumothorax."
    saved = "HISTORY: Nodule.\r\nFINDINGS:  Small <b>pleural</b>&nbsp;effusion.<br>No pneumothorax."
    np.testing.assert_allclose(*model.predict_proba([clean, saved]), atol=1e-6)


@pytest.mark.parametrize("method", ["sgmoe", "lstm"])
@pytest.mark.parametrize("by", ["sentence", "report"])
def test_a_report_longer_than_the_window_is_read_whole(method, by, learn, options):
    fitted, _ = learn(method, {**options[method], "by": by, "epochs": 1})
    words = ["heart"] * 700
    texts = [" ".join([*words[:place], "nodule", *words[place + 1 :]]) for place in (0, 350, 699)]
    scores = fitted.score(make_analyser().read([" ".join(words), *texts]))[0]
    assert (np.abs(scores[1:] - scores[0]).max(axis=1) > 1e-5).all()


@pytest.mark.parametrize("method", ["encoder", "lstm"])
def test_the_baselines_take_several_targets_with_gaps(method, reports, options):
    labels = {"kind": [None, *reports.labels[1:]], "nodule": [int(own == "nodule") for own in reports.labels]}
    answers = (
        ReportClassifier(method, options=options[method]).fit(reports.texts, labels).predict(reports.texts)
    )
    assert (answers == np.array([reports.labels, labels["nodule"]], dtype=object).T).mean() > 0.95


def test_the_lstm_keeps_no_rare_word(reports, options):
    model = ReportClassifier("lstm", options={**options["lstm"], "epochs": 1})
    model.fit(["Quokka nodule quokka quokka.", *reports.texts], ["nodule", *reports.labels])
    seen, unseen, common = model.predict_proba(["Quokka nodule.", "Wombat nodule.", "Small nodule."]).tolist()
    assert seen == pytest.approx(unseen, abs=1e-7)
    assert seen != pytest.approx(common, abs=1e-7)


def test_every_expert_s_adapters_move_from_a_start_of_their_own(learn, quick):
    method, _ = learn("sgmoe", {**quick, "epochs": 1, "layers": 2, "routing": False, "precision": "auto"})
    adapters = {name: array for name, array in method.arrays.items() if name.startswith("adapters.")}
    assert len(adapters) == 16
    for array in adapters.values():
        assert np.abs(array).max(axis=(1, 2)).min() > 0
        assert len(np.unique(array, axis=0)) == len(array) > 1


def test_each_ablation_removes_its_own_part(learn, quick):
    def consult(**ablation):
        method, examples = learn("sgmoe", {**quick, "epochs": 2, "clusters": 6, "fusion": "sum", **ablation})
        weights, chances = method.network.consult(method.network.read(examples.corpus))
        return method.roles.holds, weights.exp().detach().numpy(), chances.exp().detach().numpy()

    holds, weights, chances = consult()
    assert not holds.all()
    assert ((chances > 0) == holds).all()
    assert (consult(routing=False)[2] > 0).all()
    dealt, _, chances = consult(assignment="random")
    assert (dealt != holds).any()
    assert ((chances > 0) == dealt).all()
    assert not np.allclose(consult(gating_loss=0)[1], weights)
    np.testing.assert_array_equal(consult(prior=False)[1], consult(prior=False, prior_scale=50)[1])
    assert not np.allclose(consult(prior_scale=50)[1], weights)


def test_in_a_vote_an_expert_counts_half_on_a_class_that_is_not_its_own(learn, quick):
    method, examples = learn("sgmoe", {**quick, "epochs": 1, "clusters": 6})
    opinions = method.network.consult(method.network.read(examples.corpus))
    weights, chances = (each.exp().detach().numpy() for each in opinions)
    says = weights[..., None] * np.where(method.roles.holds, 1, 0.5)
    means = np.exp(np.average(np.log(chances), axis=1, weights=says))
    expected = means / means.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(np.exp(method.score(examples.corpus)[0]), expected, atol=1e-5)


def test_a_small_cache_changes_nothing(learn, quick):
    texts = [f"Nodule {number} of the lung." for number in range(1500)]
    method, _ = learn("encoder", {**quick, "epochs": 1})
    trunk, windows = method.network.trunk, method.network.read(make_analyser().read(texts)).tokens
    kept, again, recomputed = (trunk.read(windows, room)[0] for room in (10**9, 50_000, 0))
    np.testing.assert_array_equal(kept, again)
    np.testing.assert_allclose(kept, recomputed, atol=1e-5)


def test_early_stopping_keeps_the_best_epoch(learn, quick):
    options = {**quick, "schedule": "constant", "learning_rate": 0.2, "validation": 0.2}
    stopped, examples = learn("encoder", {**options, "epochs": 200, "patience": 2})
    epoch = stopped.describe().facts["epoch kept"]
    assert epoch < 50
    shorter, _ = learn("encoder", {**options, "epochs": epoch})
    np.testing.assert_array_equal(stopped.score(examples.corpus), shorter.score(examples.corpus))


@pytest.mark.parametrize("method", ["sgmoe", "lstm"])
def test_interrupted_training_goes_on_from_its_last_epoch(method, reports, options, checkpoints, monkeypatch):
    model = ReportClassifier(method, options={**options[method], "epochs": 3, "batch": 45, "validation": 0.1})
    expected = model.fit(reports.texts, reports.labels).predict_proba(reports.texts)
    step, steps = Trainer.step, count(1)

    def dying_step(*arguments):
        # Two fits of three epochs of two steps: this is in the second fit's second epoch.
        if next(steps) == 10:
            raise KeyboardInterrupt
        step(*arguments)

    monkeypatch.setattr(Trainer, "step", dying_step)
    with pytest.raises(KeyboardInterrupt):
        model.fit(reports.texts, reports.labels)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (checkpoints, *checkpoints.iterdir())] == [
        0o700,
        0o600,
        0o600,
    ]
    assert not any(b"effusion" in path.read_bytes() for path in checkpoints.iterdir())

    model.fit(reports.texts, [*reports.labels[1:], reports.labels[0]])
    assert next(steps) == 10 + 12 + 1, "Other labels start from nothing."
    np.testing.assert_allclose(
        model.fit(reports.texts, reports.labels).predict_proba(reports.texts), expected, atol=1e-5
    )
    assert next(steps) == 23 + 4 + 1
    assert not any(checkpoints.iterdir())


def test_the_paper_preset_reads_findings_and_fits_once_on_8_to_1_to_1(tiny_encoder, reports, monkeypatch):
    texts = [f"FINDINGS: {text} Series {at}. IMPRESSION: Nodule." for at, text in enumerate(reports.texts)]
    fit, sizes = Trainer.fit, []

    def counting_fit(trainer, learning, watched, *others):
        sizes.append((len(learning), len(watched)))
        return fit(trainer, learning, watched, *others)

    monkeypatch.setattr(Trainer, "fit", counting_fit)
    options = {"preset": "paper", "encoder": tiny_encoder, "epochs": 1, "clusters": 3}
    model = ReportClassifier("sgmoe", options=options).fit(texts, reports.labels)
    assert sizes == [(72, 9)]
    np.testing.assert_allclose(
        *model.predict_proba([texts[0], texts[0].removesuffix("Nodule.") + "Effusion."])
    )


def test_columns_of_findings_become_combination_classes(reports, quick):
    columns = {
        "nodule": ["yes" if "nodule" in text else "no" for text in reports.texts],
        "effusion": [int("effusion" in text) for text in reports.texts],
        "heart": [int("enlarged" in text) for text in reports.texts],
    }

    def fit(**options):
        return ReportClassifier("sgmoe", options={**quick, **options}).fit(reports.texts, columns)

    with pytest.raises(InputError, match=r"3 label columns.*combine=true"):
        fit()
    with pytest.raises(InputError, match=r"at least 3 findings and 20 reports: 0\."):
        fit(combine=True)
    model = fit(combine=True, min_findings=2, min_reports=5)
    assert model.classes_.tolist() == ["effusion+heart", "nodule+heart"]
    kept = sum("enlarged" in text and "pneumonia" not in text for text in reports.texts)
    assert model.card().facts["training reports"] == kept
    assert any(note.endswith(f"blank label: {90 - kept}.") for note in model.card().notes)
    with pytest.raises(InputError, match="needs several label columns"):
        model.fit(reports.texts, reports.labels)


@pytest.mark.parametrize("method", ["sgmoe", "encoder"])
def test_the_paper_preset_has_roberta_and_stops_a_combination_at_100_reports(method):
    texts = [f"FINDINGS: Lesion of {size} mm." for size in range(160)]
    columns = {"a": [1] * 130 + [0] * 30, "b": [0] * 130 + [1] * 30}
    options = {"combine": True, "min_findings": 1}
    assert len(prepare(make_settings(method, options), texts, columns).rows) == 160
    settings = make_settings(method, {**options, "preset": "paper"})
    data = prepare(settings, texts, columns)
    assert settings.options.encoder == "FacebookAI/roberta-base"
    assert np.bincount(data.examples.codes[:, 0]).tolist() == [100, 30]
    assert data.notes[-1].endswith("to keep 100 of a combination: 30.")


def test_inspect_shows_the_mixture_without_torch(reports, quick, tmp_path):
    ReportClassifier("sgmoe", options={**quick, "epochs": 1}).fit(reports.texts, reports.labels).save(
        tmp_path / "m"
    )
    (tmp_path / "one.txt").write_text("Nodule.")
    program = "import sys; sys.modules['torch'] = None; from radsift.cli import main; main()"
    shown, _, refused = (
        subprocess.run(
            [sys.executable, "-c", program, *command.split()],
            capture_output=True,
            text=True,
            cwd=tmp_path,
        )
        for command in ("inspect m", "inspect m --html card.html", "predict m one.txt --out answers.csv")
    )
    page = (tmp_path / "card.html").read_text()
    for title in ("Experts", "Use of the experts", "Silhouette", "by cluster (t-SNE)"):
        assert title in shown.stdout
        assert title in page
    assert page.count("<figure>") == 2
    assert "needs the neural extra" in refused.stderr


def test_several_targets_start_from_how_rare_each_finding_is(examples, tiny_encoder):
    settings = make_settings("encoder", {"encoder": tiny_encoder, "epochs": 1, "learning_rate": 1e-9})
    labels = {"rare": [row % 30 == 0 for row in range(90)], "usual": [row % 30 > 0 for row in range(90)]}
    data = prepare(settings, examples.texts[:90], labels).examples
    scores = method_named("encoder").fit(data, settings.options, 0).score(data.corpus)[0].mean(axis=0)
    assert scores[1] - scores[0] < -1.5
    assert scores[3] - scores[2] > 1.5
