import subprocess
import sys
from itertools import product

import numpy as np
import pytest

from radsift import InputError, RadsiftError, ReportClassifier, load
from radsift.embeddings.vector_files import write_vectors
from radsift.embeddings.vectors import WordVectors

FINDINGS, SIGNS_OF_HEALTH = ["effusion", "nodule", "opacity"], ["clear", "normal", "unremarkable"]
PLACES = ["left lung", "right lung", "left base", "right base", "apex"]
TEXTS = [
    f"Heart size stable. The {place} is {word}."
    for word, place in product(FINDINGS + SIGNS_OF_HEALTH, PLACES)
]
LABELS = ["abnormal"] * 15 + ["normal"] * 15
METHODS = ["kbmwe", "glove", "cbow", "skipgram", "fasttext"]


@pytest.fixture
def base(tmp_path):
    """Knows two words that no training report has: one like the findings, one like the signs of health."""
    random = np.random.default_rng(0)
    words = [*FINDINGS, "granulomas", *SIGNS_OF_HEALTH, "pristine", "lung", "heart"]
    meanings = np.repeat(np.eye(12)[:3], [4, 4, 2], axis=0)
    write_vectors(tmp_path / "base.txt", WordVectors(words, meanings + random.normal(0, 0.05, (10, 12))))
    return tmp_path / "base.txt"


def train(method, base, texts=TEXTS, labels=LABELS, **options):
    options |= {"knowledge": base} if method == "kbmwe" else {"dimensions": 16, "passes": 200}
    return ReportClassifier(method, options=options).fit(texts, labels)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_learns_and_scores_a_report_alike_in_any_batch(method, base):
    model = train(method, base)
    assert model.score(TEXTS, LABELS) > 0.9
    together = model.predict_proba(["胸水なし。", "", "Of the.", *TEXTS[:3]])
    np.testing.assert_allclose(together[3], model.predict_proba(TEXTS[:1])[0], atol=1e-5)
    assert np.isfinite(together[[0, 2]]).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_rare_word_leaves_no_trace_in_the_vectors(method, base):
    # The base knows "pristine", so the saved model must not show that a report had it.
    texts = [TEXTS[0].replace("stable", "stable Okafor pristine"), *TEXTS[1:]]
    plain, named = (train(method, base, own, epochs=1).model_.method.arrays for own in (TEXTS, texts))
    for name in {name for name in plain if name != "scale" and not name.startswith("classifier.")}:
        np.testing.assert_array_equal(plain[name], named[name])


@pytest.mark.parametrize("method", METHODS)
def test_reports_with_no_common_word_still_train(method, base):
    model = train(method, base, ["Effusion.", "Clear.", "Nodule.", "Normal."], [1, 0, 1, 0], epochs=1)
    assert np.isfinite(model.predict_proba(["Effusion."])).all()


def test_a_saved_model_knows_unseen_words_without_the_base_torch_or_gensim(base, tmp_path):
    train("kbmwe", base).save(tmp_path / "model")
    base.unlink()
    script = (
        "import sys, radsift; "
        "print(*radsift.load(sys.argv[1]).predict(['The apex is granuloma.', 'The apex is pristine.'])); "
        "print(*{'torch', 'gensim', 'transformers'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "model"], capture_output=True, text=True)
    assert done.stdout.split() == ["abnormal", "normal"], done.stderr


@pytest.mark.parametrize(("by", "pooling"), list(product(["sentence", "report"], ["mean", "max", "both"])))
def test_every_pooling_tells_a_finding_from_its_denial(tmp_path, by, pooling):
    base = tmp_path / "base.txt"
    write_vectors(base, WordVectors(FINDINGS, np.eye(3, 12)))
    texts = [
        f"No {one}. {other} in the {place}." for one, other in product(FINDINGS, repeat=2) for place in PLACES
    ]
    labels = [int(" effusion in" in text.lower()) for text in texts]
    model = train("kbmwe", base, texts, labels, by=by, pooling=pooling, frozen=True)
    assert model.predict(
        ["No effusion. Nodule in the apex.", "No nodule. Effusion in the apex."]
    ).tolist() == [0, 1]


def test_evidence_is_the_deciding_sentence(base):
    answer = train("kbmwe", base).classify(["Heart size stable. The apex is nodule."])[0]["label"]
    assert [each.text for each in answer.evidence] == ["The apex is nodule."]


def test_the_card_gives_coverage_and_a_loaded_model_gives_neighbours(base, tmp_path):
    model = train("kbmwe", base, frozen=True, epochs=1)
    assert model.card().facts["knowledge base covers"].startswith("8 of the reports' 14 stems (57%)")
    assert model.card().tables[-1].title == "Nearest neighbours"
    model.save(tmp_path / "model")
    method = load(tmp_path / "model").model_.method
    assert {row[0] for row in method.neighbours("Effusions").rows[:3]} == {"nodule", "opacity", "granulomas"}
    with pytest.raises(InputError, match="no vector for that term"):
        method.neighbours("quokka")


def test_the_paper_s_preset_is_frozen_and_reads_findings_alone_unless_overruled(base):
    settings = train("kbmwe", base, preset="paper", epochs=1, negation=True).model_.settings
    assert (settings.sections, settings.options.frozen, settings.options.negation) == (
        ("findings",),
        True,
        True,
    )


def test_the_paper_s_preset_learns_from_the_reports_what_the_look_up_does_not(base):
    def likeness(**options):
        method = train("kbmwe", base, preset="paper", epochs=1, **options).model_.method
        return dict(method.neighbours("granulomas", 20).rows)["effusion"]

    plain = {"context": False}
    assert likeness(**plain, passes=1) == likeness(**plain, passes=200)
    assert likeness(passes=200) != pytest.approx(likeness(**plain, passes=200), abs=0.01)


def test_a_base_with_no_word_of_the_reports_is_refused(tmp_path):
    (tmp_path / "other.txt").write_text("erguss 1 0\nherz 0 1\n")
    with pytest.raises(InputError, match="no word in common with the reports"):
        train("kbmwe", tmp_path / "other.txt")


def test_fasttext_alone_places_a_misspelt_word(base):
    assert train("fasttext", base, epochs=1).model_.method.neighbours("efffusion").rows[0][0] == "effusion"
    with pytest.raises(InputError):
        train("skipgram", base, epochs=1).model_.method.neighbours("efffusion")


@pytest.mark.parametrize(("method", "module"), [("glove", "Stemmer"), ("cbow", "gensim.models")])
def test_a_missing_extra_is_named(method, module, base, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(RadsiftError, match=r"radsift\[vectors\]"):
        train(method, base)
