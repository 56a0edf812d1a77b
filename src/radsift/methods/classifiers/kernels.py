"""Classifiers that compare a report with training reports, and so must keep those reports' vectors."""

import numpy as np

from radsift.core.arrays import Arrays, Floats
from radsift.methods.classifiers.features import Matrix, dense, in_blocks
from radsift.methods.classifiers.problem import Problem

_NEIGHBOURS = 10


def fit_svm(problem: Problem) -> Arrays:
    """A Gaussian kernel of scikit-learn's default width, each class against the rest."""
    from sklearn.svm import SVC

    features = problem.features
    variance = _squares(features).mean() - (features.mean(axis=0) ** 2).sum()
    gamma = 1 / max(float(variance), 1e-6)
    weights, bias = np.zeros((features.shape[0], problem.classes), np.float32), problem.bias()
    for rows, labels, columns in problem.lessons():
        for column in columns[1:] if len(columns) == 2 else columns:
            fitted = SVC(C=problem.c, gamma=gamma).fit(features[rows], labels == column)
            weights[rows[fitted.support_], column] = dense(fitted.dual_coef_)[0]
            bias[column] = fitted.intercept_[0]
    support = np.flatnonzero(weights.any(axis=1))
    arrays: Arrays = {"weights": weights[support], "bias": bias, "gamma": np.array([gamma], np.float32)}
    return arrays | _pack(features[support])


def score_svm(features: Matrix, arrays: Arrays) -> Floats:
    stored = _unpack(arrays, features.shape[1])
    squares = _squares(stored)

    def score(block: Matrix) -> Floats:
        distances = _squares(block)[:, np.newaxis] + squares - 2 * dense(block @ stored.T)
        return np.asarray(np.exp(-arrays["gamma"] * distances) @ arrays["weights"] + arrays["bias"])

    return in_blocks(features, stored.shape[0], score)


def fit_knn(problem: Problem) -> Arrays:
    votes = np.zeros((problem.features.shape[0], problem.classes), np.float32)
    for rows, labels, _ in problem.lessons():
        votes[rows, labels] = 1
    return {"votes": votes, "bias": problem.bias(), **_pack(problem.features)}


def score_knn(features: Matrix, arrays: Arrays) -> Floats:
    """The votes of the reports nearest by cosine, and of all that tie with the last of them."""
    stored = _unpack(arrays, features.shape[1])
    lengths, count = np.sqrt(_squares(stored)) + 1e-12, min(_NEIGHBOURS, -(-stored.shape[0] // 4))

    def score(block: Matrix) -> Floats:
        likeness = dense(block @ stored.T) / lengths
        last = np.partition(likeness, -count, axis=1)[:, [-count]]
        # Copies of one report tie, but for rounding that depends on the size of the block.
        is_near = likeness >= last - 1e-5 * np.abs(last)
        votes = is_near @ arrays["votes"] * count / is_near.sum(axis=1, keepdims=True)
        return np.asarray(np.log(votes + 0.1) + arrays["bias"])

    return in_blocks(features, stored.shape[0], score)


def _squares(matrix: Matrix) -> Floats:
    return np.asarray((matrix * matrix).sum(axis=1))


def _pack(matrix: Matrix) -> Arrays:
    if isinstance(matrix, np.ndarray):
        return {"reports": matrix}
    return {"reports": matrix.data, "indices": matrix.indices, "starts": matrix.indptr}


def _unpack(arrays: Arrays, width: int) -> Matrix:
    if "indices" not in arrays:
        return arrays["reports"]
    from scipy.sparse import csr_array

    starts = arrays["starts"]
    matrix = csr_array((arrays["reports"], arrays["indices"], starts), shape=(len(starts) - 1, width))
    matrix.check_format()
    return matrix
