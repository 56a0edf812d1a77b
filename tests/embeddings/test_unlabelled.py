import pytest

from radsift import InputError
from radsift.embeddings import unlabelled
from radsift.embeddings.unlabelled import VectorLearner
from radsift.text.corpus import make_analyser

USUAL = [f"Small left effusions of {size} mm. Heart normal." for size in range(10, 20)]


def words_learned(*batches, patients=None):
    learner = VectorLearner(window=5)
    for texts in batches:
        learner.add(make_analyser().read(texts), patients)
    return set(learner.fit(dimensions=4, passes=1, seed=0).words)


def test_whole_words_are_kept_once_five_different_reports_have_them_across_batches():
    expected = {"small", "left", "effusions", "mm", "heart", "normal"}
    assert words_learned([""], *([text] for text in USUAL)) == expected


def test_a_name_in_copies_of_a_report_or_in_one_patient_s_reports_stays_out():
    assert "okafor" not in words_learned(USUAL, *[["Okafor heart normal."]] * 9)
    texts = USUAL + [f"Okafor: {text}" for text in USUAL]
    assert "okafor" in words_learned(texts)
    kept = words_learned(texts, patients=[None, " "] * 5 + ["p1", " P1"] * 5)
    assert "okafor" not in kept
    assert "heart" in kept


def test_past_the_limit_the_rarest_pairs_are_dropped(monkeypatch):
    monkeypatch.setattr(unlabelled, "MAX_PAIRS", 2)
    texts = [f"Heart normal. {text}" for text in USUAL]
    kept = words_learned(texts)
    assert {"heart", "normal"} <= kept
    assert len(kept) <= 4


def test_too_few_reports_are_refused():
    with pytest.raises(InputError, match="Too few reports"):
        words_learned(USUAL[:4])
