import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from radsift import ReportClassifier, load
from radsift.core.task import NO_LABEL, Target, Task
from radsift.methods.base import Examples
from radsift.methods.classifiers import ClassifierOptions, fit_classifier, score_classifier
from radsift.methods.classifiers.features import Features
from radsift.text.corpus import make_analyser

CLASSIFIERS = ["network", "logistic", "svm", "knn", "forest", "adaboost"]
TRAINING, TESTING = np.random.default_rng(0).normal(size=(2, 120, 4)).astype(np.float32)


def fitted(classifier, features, codes, sizes, **options):
    """A function from features to logits."""
    task = Task(tuple(Target(f"t{at}", tuple(range(size))) for at, size in enumerate(sizes)))
    rows = np.arange(len(codes))
    corpus = make_analyser().read([f"report {row}" for row in rows])
    options = ClassifierOptions(classifier=classifier, **options)
    arrays = fit_classifier(features, Examples(corpus, task, codes.reshape(len(rows), -1), rows), options, 0)
    return lambda features: score_classifier(features, options, arrays)[0]


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_saved_arrays_answer_as_scikit_learn_does(form):
    two, three = (TRAINING[:, 0] * TRAINING[:, 1] > 0).astype(int), TRAINING[:, :3].argmax(axis=1)

    def ours(classifier, codes):
        return fitted(classifier, Features(form(TRAINING)), codes, [codes.max() + 1])(Features(form(TESTING)))

    forest = RandomForestClassifier(random_state=0).fit(form(TRAINING), three)
    np.testing.assert_allclose(
        np.exp(ours("forest", three)) - 0.005, forest.predict_proba(TESTING), atol=1e-5
    )
    svm = SVC(C=10, gamma=1 / TRAINING.var(axis=0).sum()).fit(TRAINING, two)
    np.testing.assert_allclose(ours("svm", two)[:, 1], svm.decision_function(TESTING), atol=0.01)
    boosted = AdaBoostClassifier(random_state=0).fit(form(TRAINING), three)
    np.testing.assert_array_equal(ours("adaboost", three).argmax(axis=1), boosted.predict(TESTING))
    nearest = KNeighborsClassifier(10, metric="cosine").fit(TRAINING, three)
    np.testing.assert_allclose(
        (np.exp(ours("knn", three)) - 0.1) / 10, nearest.predict_proba(TESTING), atol=0.05
    )


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_several_targets_with_missing_labels_and_classes(classifier):
    codes = np.column_stack(
        [2 * (TRAINING[:, 0] > 0), TRAINING[:, 1] > 0, np.ones(120), np.full(120, NO_LABEL)]
    )
    codes[::3, 1] = NO_LABEL
    score = fitted(classifier, Features(TRAINING), codes.astype(int), [3, 2, 2, 2])
    logits = score(Features(TESTING))
    assert np.mean(logits[:, :3].argmax(axis=1) == 2 * (TESTING[:, 0] > 0)) > 0.8
    assert np.mean(logits[:, 3:5].argmax(axis=1) == (TESTING[:, 1] > 0)) > 0.8
    assert (logits[:, 6] > logits[:, 5]).all()
    assert np.isfinite(logits).all()
    assert score(Features(TESTING[:0])).shape == (0, 9)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize("width", [0, 3])
def test_features_that_say_nothing_give_finite_scores(classifier, width):
    features = Features(csr_array((6, width), dtype=np.float32))
    assert np.isfinite(fitted(classifier, features, np.arange(6) % 2, [2], epochs=2)(features)).all()


def test_the_network_learns_what_only_one_sentence_shows():
    """Both classes have the same words in all; only the abnormal have two of them in one sentence."""
    together, apart = [[1, 1, 0], [0, 0, 1]], [[1, 0, 0], [0, 1, 1]]
    features = Features(np.array((apart + together) * 200, np.float32), np.arange(401) * 2)
    score = fitted("network", features, np.arange(400) % 2, [2], epochs=10)
    assert score(features).argmax(axis=1).tolist() == [0, 1] * 200


def test_early_stopping_keeps_the_network_from_learning_noise():
    random = np.random.default_rng(0)
    features, codes = Features(random.normal(size=(400, 50)).astype(np.float32)), random.integers(2, size=400)
    assert np.mean(fitted("network", features, codes, [2])(features).argmax(axis=1) == codes) < 0.85


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_word_counts_take_any_classifier_and_say_when_it_keeps_reports(classifier, tmp_path):
    texts = [f"{finding} {size} mm." for size in range(15) for finding in ("Left effusion", "Clear lungs")]
    model = ReportClassifier("tfidf", options={"classifier": classifier}).fit(texts, ["yes", "no"] * 15)
    model.save(tmp_path)
    assert load(tmp_path).predict(["A left effusion.", "Clear lungs."]).tolist() == ["yes", "no"]
    is_said = any("holds vectors of its training reports" in note for note in model.card().notes)
    assert is_said == (classifier in ("svm", "knn"))
