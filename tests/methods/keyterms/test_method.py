import subprocess
import sys
from itertools import product

import numpy as np
import pytest

import radsift
from radsift.classifier.settings import make_settings
from radsift.classifier.training_set import prepare
from radsift.core.errors import InputError, RadsiftError
from radsift.methods.keyterms import KeyTerms, learning
from radsift.text.corpus import make_analyser

for library in ("catboost", "imblearn", "lightgbm"):
    pytest.importorskip(library)

QUICK = {"trees": 20, "size_trees": 50}
TUMOURS = {"T1b": ("nodule", (12, 15, 18)), "T3": ("mass", (55, 60, 65)), "T4": ("tumor", (80, 90, 99))}
NODES = {"N0": "No enlarged hilar nodes.", "N1": "Enlarged hilar nodes.", "N2": "Enlarged subcarinal nodes."}
SPREAD = {"M0": "No liver metastases.", "M1c": "Multiple liver metastases."}
CASES = [
    (f"A {size} mm {TUMOURS[t][0]} in the {side} lung. {NODES[n]} {SPREAD[m]}", t, n, m)
    for t, n, m, side in product(TUMOURS, NODES, SPREAD, ("left", "right"))
    for size in TUMOURS[t][1]
]
TEXTS, *COLUMNS = map(list, zip(*CASES, strict=True))
LABELS = dict(zip("tnm", COLUMNS, strict=True))


def fit(texts=TEXTS, labels=LABELS, rows=None, languages=(), **options):
    settings = make_settings("keyterms", QUICK | options, languages=languages)
    examples = prepare(settings, texts, labels).examples
    return KeyTerms.fit(examples if rows is None else examples.take(np.array(rows)), settings.options, 0)


def answers(method, text):
    scores = method.score(make_analyser().read([text]))[0, 0]
    targets = zip(method.task.targets, method.task.columns, strict=True)
    return [target.classes[scores[own].argmax()] for target, own in targets]


def table(method, title):
    return next(each for each in method.describe().tables if each.title == title)


@pytest.fixture(scope="module")
def model():
    return radsift.ReportClassifier("keyterms", options=QUICK, positive="M1c").fit(TEXTS, LABELS)


def test_stages_a_new_report_and_quotes_the_reason(model):
    sentences = ["There is a 5.8 cm mass.", "Hilar nodes are enlarged.", "Multiple hepatic metastases."]
    (result,) = model.classify([" ".join(sentences)])
    assert [answer.label for answer in result.values()] == ["T3", "N1", "M1c"]
    assert [answer.evidence[0].text for answer in result.values()] == sentences


def test_one_model_reads_both_languages(model):
    text = "右肺に14mmの結節があります。肺門リンパ節が腫大しています。肝転移はありません。"
    assert model.predict([text]).tolist() == [["T1b", "N1", "M0"]]


def test_a_missing_size_is_estimated_and_marked(model):
    method = model.model_.method
    features, is_estimated = method.features(make_analyser().read(["A 9 mm mass.", "A mass.", "A nodule."]))
    column = next(at for at, name in enumerate(method.feature_names) if "size" in name)
    assert is_estimated.tolist() == [False, True, True]
    assert features[0, column] == 9
    assert features[1, column] > 45 > 30 > features[2, column]
    assert "estimated" in method.feature_names[column]


def test_the_card_ranks_features(model):
    method = model.model_.method
    learners = [row[1] for row in table(method, "Learners").rows]
    assert [learner.startswith("bands, with") for learner in learners] == [True, True, True, False]
    method = fit(bands=False)
    assert [row[1] for row in table(method, "Learners").rows] == ["forest", "soft vote", "forest", "CatBoost"]
    ranking = table(method, "Feature importance: m")
    assert table(model.model_.method, "Learners") in model.card().tables
    assert ranking.chart == "bar"
    assert ranking.rows[0][0].startswith(("liver", "metastasis", "multiple", "M1c"))
    assert [row[1] for row in ranking.rows] == sorted((row[1] for row in ranking.rows), reverse=True)


def test_thresholds_and_learners_are_options():
    rows = table(fit(bands=False, vote="t", forest_importance=0.9, vote_importance=0), "Learners").rows
    assert [row[1] for row in rows[:3]] == ["soft vote", "forest", "forest"]
    assert rows[0][2] > rows[1][2] == 1


def sized(sizes, more=""):
    return [f"A {size} mm mass in the left lung.{more}" for size in sizes]


@pytest.mark.parametrize("names", [["T1b", "T1c", "T2a", "T4"], ["cT1", "cT1", "cT2", "cT4"]])
def test_a_few_reports_are_enough_for_the_edges_of_the_bands(names):
    method = fit(sized([11, 22, 39, 120, 130]), {"stage": [*names, names[-1]]})
    found = [answers(method, text)[0] for text in sized([20, 21, 30, 31, 40, 71])]
    assert found == [names[at] for at in (0, 1, 1, 2, 2, 3)]
    # No label has this band.
    assert np.exp(method.score(make_analyser().read(sized([60])))).max() < 0.5


def test_a_few_reports_are_enough_for_n_and_m():
    taught = {
        "No enlarged lymph nodes.": ("N0", "M0"),
        "A small nodule.": ("N0", "M0"),
        "Enlarged hilar nodes. Liver metastasis.": ("N1", "M1b"),
        "Enlarged subcarinal nodes. Brain and bone metastases.": ("N2", "M1c"),
    }
    method = fit([*taught], dict(zip("nm", map(list, zip(*taught.values(), strict=True)), strict=True)))
    assert [*answers(method, "Enlarged paratracheal nodes. A liver cyst.")] == ["N2", "M0"]
    assert [*answers(method, "No mediastinal nodes. An adrenal metastasis.")] == ["N0", "M1b"]


def test_exceptions_to_the_bands_are_learned():
    sizes = np.arange(21, 40, 0.5)
    texts = sized(sizes) + sized(sizes, " It invades the chest wall.")
    method = fit(texts, {"t": ["T1c" if size <= 30 else "T2a" for size in sizes] + ["T3"] * len(sizes)})
    new = [*sized([25.2, 55]), *sized([25.2], " It invades the chest wall.")]
    assert [answers(method, text)[0] for text in new] == ["T1c", "T3", "T3"]


@pytest.mark.parametrize(
    ("options", "is_banded"),
    [
        ({"preset": "paper"}, False),
        ({"pack": "chest-ct"}, False),
        ({"pack": "chest-ct", "bands": True}, True),
    ],
)
def test_the_paper_s_preset_and_other_packs_have_no_bands_unless_asked(options, is_banded):
    method = fit(sized([11, 39], " One nodule."), {"t": ["T1b", "T2a"]}, **options)
    assert ("bands" in table(method, "Learners").rows[0][1]) == is_banded


def test_stager_facts_come_from_the_sentences_given():
    method = fit(facts=True)
    corpus = make_analyser().read(["A 34 mm mass in the right upper lobe. The heart is normal."])
    column = method.feature_names.index("tumour size [stager]")
    assert method.features(corpus)[0][:, column].tolist() == [34]
    assert method.features(corpus.by_sentence())[0][:, column].tolist() == [34, 0]
    with pytest.raises(ValueError, match="facts have changed"):
        KeyTerms(method.task, method.options, method.arrays | {"fact_names": np.zeros(3, np.uint8)})


def test_a_model_needs_neither_its_pack_nor_the_extra(tmp_path):
    pack = tmp_path / "knee.toml"
    pack.write_text('[findings]\ntear = { sites = ["meniscus"], descriptors = ["torn"] }')
    texts = [f"The meniscus is {word}torn. Image {number}." for number in range(6) for word in ("", "not ")]
    fitted = radsift.ReportClassifier("keyterms", options=QUICK | {"pack": str(pack), "vote": "all"})
    fitted.fit(texts, ["yes", "no"] * 6).save(tmp_path / "model")
    pack.unlink()
    script = (
        "import sys, radsift; sys.modules.update(catboost=None, lightgbm=None, imblearn=None);"
        "print(*(each['label'].label for each in radsift.load(sys.argv[1]).classify(sys.argv[2:])))"
    )
    command = [sys.executable, "-c", script, tmp_path / "model", "Torn meniscus.", "No torn meniscus."]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "yes no\n"


@pytest.mark.parametrize("rows", [[0], [0, 71], [0, 1, 2, 3, 30, 71]])
def test_rare_and_missing_classes(rows):
    method = fit(rows=rows, vote="all")
    assert np.isfinite(method.score(make_analyser().read([*TEXTS, ""]))).all()
    assert answers(method, TEXTS[0])[:1] == ["T1b"]


def test_the_paper_preset_searches_all_three_learners(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(learning, "FOREST_GRID", {"min_samples_leaf": [40, 1], "n_estimators": [5]})
    grid = {"min_samples_leaf": [*range(40, 59), 1], "n_estimators": [3]}
    monkeypatch.setattr(learning, "VOTE_GRID", grid)
    monkeypatch.setattr(learning, "SIZE_GRID", {"iterations": [1, 40]})
    chosen = [row[3] for row in table(fit(preset="paper"), "Learners").rows]
    assert all("min_samples_leaf=1" in each for each in chosen[:3])
    assert chosen[3] == "iterations=40"
    assert not list(tmp_path.iterdir())
    assert {row[3] for row in table(fit(rows=[0, 71], preset="paper"), "Learners").rows} == {"no search"}


def test_the_same_seed_gives_the_same_model():
    one, other = fit().arrays, fit().arrays
    assert all(np.array_equal(one[name], other[name]) for name in one)


def test_a_pack_is_not_used_without_its_language(tmp_path):
    language, pack = tmp_path / "fi.toml", tmp_path / "pack.toml"
    language.write_text('[language]\nname = "fi"\ncommon_words = ["vähän"]\n[absent]\nforward = ["eikä"]')
    pack.write_text('languages = ["fi.toml"]\n[findings.neste]\nterms = ["nestettä"]')
    data = ["Vähän nestettä.", "Eikä nestettä."] * 3, {"label": ["yes", "no"] * 3}
    with pytest.raises(InputError, match="--language"):
        fit(*data, pack=str(pack))
    method = fit(*data, pack=str(pack), languages=[language])
    assert method.score(make_analyser([language]).read(data[0][:2]))[0].argmax(axis=1).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pack": "nowhere.toml"}, "no term pack"),
        ({"vote": "x"}, "t, n, m"),
        ({"pack": "lung-ja"}, "No term"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        fit(**options)


def test_a_missing_extra_is_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(RadsiftError, match=r"radsift\[trees\]"):
        fit()
