import numpy as np
import pytest
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier

from radsift.methods.keyterms.boosted import catboost_trees, lightgbm_trees
from radsift.methods.keyterms.learning import oversample
from radsift.methods.trees import forest_trees, join_trees, read_trees

SEEN, NEW = np.random.default_rng(0).poisson(2, (2, 200, 6)).astype(np.float32)
SIGNAL = (SEEN[:, 0] + 2 * SEEN[:, 3] + SEEN[:, 5]).astype(int)


@pytest.mark.parametrize("classes", [[1, 3], [0, 2, 3]])
def test_plain_trees_agree_with_their_libraries(classes):
    lightgbm = pytest.importorskip("lightgbm")
    codes = np.array(classes)[SIGNAL // 4 % len(classes)]
    forest = RandomForestClassifier(10, class_weight="balanced", random_state=0).fit(SEEN, codes)
    boosted = lightgbm.LGBMClassifier(n_estimators=20, n_jobs=1, verbose=-1).fit(SEEN, codes)
    assert join_trees(np.zeros(4), forest_trees(forest)).total(NEW)[:, classes] == pytest.approx(
        forest.predict_proba(NEW), abs=1e-5
    )
    shares = softmax(lightgbm_trees(boosted, 4).total(NEW), axis=1)
    assert shares[:, classes] == pytest.approx(boosted.predict_proba(NEW), abs=1e-5)


def test_plain_trees_agree_with_catboost():
    catboost = pytest.importorskip("catboost")
    model = catboost.CatBoostRegressor(30, depth=5, silent=True, allow_writing_files=False, thread_count=1)
    model.fit(SEEN, SIGNAL)
    assert catboost_trees(model).total(NEW)[:, 0] == pytest.approx(model.predict(NEW), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("links", links) for links in ([0, 0, 2], [0, -2, 2], [0, 1, 10**6], [6, 1, 2], [-1, 1, 2])),
        *(("roots", -1), ("bounds", 10**6), ("columns", 2)),
    ],
)
def test_bad_indices_are_refused(name, value):
    forest = RandomForestClassifier(2, random_state=0).fit(SEEN, SIGNAL % 2)
    arrays = join_trees(np.zeros(2), forest_trees(forest)).to_arrays("own")
    read_trees(arrays, "own", 6, 2)
    arrays[f"own.{name}"][0] = value
    with pytest.raises(ValueError, match="do not fit"):
        read_trees(arrays, "own", 6, 2)


def test_oversampling_evens_out_classes_of_any_size():
    pytest.importorskip("imblearn")
    features, codes = oversample(SEEN[:30], np.repeat([0, 1, 2, 4], [20, 7, 2, 1]), seed=0)
    assert np.bincount(codes).tolist() == [20, 20, 20, 0, 20]
    assert (features[codes == 2] % 1).any()
    assert (features[codes == 4] == SEEN[29]).all()
