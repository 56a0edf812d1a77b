"""The paper's three learners: the forest, the soft vote and the size estimator."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, RandomizedSearchCV, StratifiedGroupKFold
from sklearn.preprocessing import StandardScaler

from radsift.core.arrays import Arrays, Floats, Ints
from radsift.core.extras import import_extra
from radsift.methods.keyterms.boosted import catboost_trees, lightgbm_trees
from radsift.methods.keyterms.options import KeyTermOptions
from radsift.methods.trees import Trees, forest_trees, join_trees

FOREST_GRID: dict[str, list[Any]] = {
    "max_depth": [None, 10, 20, 30],
    "n_estimators": [100, 200, 300],
    "min_samples_split": [2, 5, 10],
    "min_samples_leaf": [1, 2, 4],
}
VOTE_GRID = FOREST_GRID | {"max_features": ["sqrt", "log2", None]}
SIZE_GRID: dict[str, list[Any]] = {
    "iterations": [500, 1000],
    "learning_rate": [0.01, 0.05, 0.1],
    "depth": [4, 6, 8],
}
_SIZE_DEFAULTS = {"learning_rate": 0.05, "depth": 4}
_SEARCH_FOLDS, _VOTE_DRAWS, _SMOTE_NEIGHBOURS = 3, 20, 5


@dataclass(frozen=True, eq=False)
class Rows:
    """What one learner learns from. No fold of a search divides a source.

    If it `is_balanced`, every class gets the same weight.
    """

    features: Floats
    truth: Any
    sources: Ints
    is_balanced: bool = True


@dataclass(frozen=True, eq=False)
class Learned:
    """One target's arrays, each feature's importance, and the settings that a search chose."""

    arrays: Arrays
    importance: Floats
    chosen: dict[str, Any] = field(default_factory=dict)


def require_libraries() -> None:
    for module in ("catboost", "imblearn", "lightgbm"):
        import_extra(module, "trees", "Training keyterms")


def learn_target(rows: Rows, classes: int, is_voted: bool, options: KeyTermOptions, seed: int) -> Learned:
    if len(np.unique(rows.truth)) < 2:
        shares = (np.bincount(rows.truth, minlength=classes) > 0) if len(rows.truth) else np.ones(classes)
        forest = join_trees(shares / shares.sum())
        arrays = {"columns": np.empty(0, dtype=np.int64)} | forest.to_arrays("forest")
        return Learned(arrays, np.zeros(rows.features.shape[1]))
    selector = RandomForestClassifier(options.trees, random_state=seed)
    importance = selector.fit(rows.features, rows.truth).feature_importances_
    least = options.vote_importance if is_voted else options.forest_importance
    columns = np.union1d(np.flatnonzero(importance > least), [importance.argmax()])
    selected = replace(rows, features=rows.features[:, columns])
    arrays, chosen = (_learn_vote if is_voted else _learn_forest)(selected, classes, options, seed)
    return Learned({"columns": columns} | arrays, importance, chosen)


def learn_sizes(rows: Rows, options: KeyTermOptions, seed: int) -> tuple[Trees, dict[str, Any]]:
    """Trees that estimate a size from the counts, and the settings that a search chose."""
    from catboost import CatBoostRegressor

    if not _varies(rows.features, rows.truth):
        return join_trees(np.array([rows.truth.mean() if len(rows.truth) else 0])), {}
    quiet = {"silent": True, "allow_writing_files": False, "thread_count": 1, "random_seed": seed}
    chosen = {}
    if options.searches and len(np.unique(rows.sources)) >= _SEARCH_FOLDS:
        folds = GroupKFold(_SEARCH_FOLDS).split(rows.features, groups=rows.sources)
        usable = [fold for fold in folds if _varies(rows.features[fold[0]], rows.truth[fold[0]])]
        search = GridSearchCV(CatBoostRegressor(**quiet), SIZE_GRID, scoring="neg_root_mean_squared_error")
        chosen = _best(search, rows, usable)
    settings = _SIZE_DEFAULTS | {"iterations": options.size_trees} | chosen
    return catboost_trees(CatBoostRegressor(**quiet, **settings).fit(rows.features, rows.truth)), chosen


def oversample(features: Floats, codes: Ints, seed: int) -> tuple[Floats, Ints]:
    """SMOTE each class up to the largest, with as many neighbours as it has. A lone row is repeated."""
    from imblearn.over_sampling import SMOTE, RandomOverSampler

    classes, sizes = np.unique(codes, return_counts=True)
    for code, size in zip(classes[sizes < sizes.max()], sizes[sizes < sizes.max()], strict=True):
        wanted = {"sampling_strategy": {code: sizes.max()}, "random_state": seed}
        neighbours = min(_SMOTE_NEIGHBOURS, size - 1)
        sampler = SMOTE(k_neighbors=neighbours, **wanted) if neighbours else RandomOverSampler(**wanted)
        features, codes = sampler.fit_resample(features, codes)
    return features, codes


def _learn_forest(
    rows: Rows, classes: int, options: KeyTermOptions, seed: int
) -> tuple[Arrays, dict[str, Any]]:
    weights = "balanced" if rows.is_balanced else None
    forest = RandomForestClassifier(options.trees, class_weight=weights, random_state=seed)
    search = GridSearchCV(forest, FOREST_GRID, scoring="f1_weighted")
    chosen = _best(search, rows, _class_folds(rows, seed)) if options.searches else {}
    forest.set_params(**chosen).fit(rows.features, rows.truth)
    return _forest_arrays(forest, classes), chosen


def _learn_vote(
    rows: Rows, classes: int, options: KeyTermOptions, seed: int
) -> tuple[Arrays, dict[str, Any]]:
    from imblearn import FunctionSampler
    from imblearn.pipeline import Pipeline
    from lightgbm import LGBMClassifier

    scaler = StandardScaler().fit(rows.features)
    mean, scale = scaler.mean_.astype(np.float32), scaler.scale_.astype(np.float32)
    rows = replace(rows, features=(rows.features - mean) / scale)
    forest, chosen = RandomForestClassifier(options.trees, random_state=seed), {}
    if options.searches:
        # SMOTE runs inside each fold: a made-up row must not be scored by a model that saw its parents.
        steps = Pipeline([("smote", FunctionSampler(func=oversample, kw_args={"seed": seed})), ("f", forest)])
        grid = {f"f__{name}": values for name, values in VOTE_GRID.items()}
        search = RandomizedSearchCV(steps, grid, n_iter=_VOTE_DRAWS, scoring="f1_weighted", random_state=seed)
        best = _best(search, rows, _class_folds(rows, seed))
        chosen = {name.removeprefix("f__"): value for name, value in best.items()}
    taught = oversample(rows.features, rows.truth, seed) if rows.is_balanced else (rows.features, rows.truth)
    forest.set_params(**chosen).fit(*taught)
    boosted = LGBMClassifier(random_state=seed % 2**31, n_jobs=1, verbose=-1).fit(*taught)
    arrays = _forest_arrays(forest, classes) | lightgbm_trees(boosted, classes).to_arrays("boosted")
    return arrays | {"mean": mean, "scale": scale}, chosen


def _forest_arrays(forest: Any, classes: int) -> Arrays:
    return join_trees(np.zeros(classes), forest_trees(forest)).to_arrays("forest")


def _class_folds(rows: Rows, seed: int) -> list[tuple[Ints, Ints]]:
    if min(len(np.unique(rows.sources)), np.bincount(rows.truth).max()) < _SEARCH_FOLDS:
        return []
    splitter = StratifiedGroupKFold(_SEARCH_FOLDS, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return [
            fold for fold in splitter.split(rows.features, rows.truth, rows.sources) if all(map(len, fold))
        ]


def _best(search: Any, rows: Rows, folds: list[tuple[Ints, Ints]]) -> dict[str, Any]:
    """The best settings, or none when there are too few rows to make folds."""
    if not folds:
        return {}
    search.set_params(cv=folds, refit=False, error_score="raise")
    return dict(search.fit(rows.features, rows.truth).best_params_)


def _varies(features: Floats, sizes: Floats) -> bool:
    """CatBoost refuses equal sizes, and equal rows."""
    return len(sizes) > 1 and bool(np.ptp(sizes) and np.ptp(features, axis=0).any())
