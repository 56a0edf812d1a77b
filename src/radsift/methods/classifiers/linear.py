"""Logistic regression."""

import numpy as np

from radsift.core.arrays import Arrays, Floats
from radsift.methods.classifiers.features import Matrix
from radsift.methods.classifiers.problem import Problem


def fit_logistic(problem: Problem) -> Arrays:
    from sklearn.linear_model import LogisticRegression

    weights, bias = np.zeros((problem.features.shape[1], problem.classes), np.float32), problem.bias()
    for rows, labels, columns in problem.lessons():
        fitted = LogisticRegression(C=problem.c, max_iter=1000).fit(problem.features[rows], labels)
        # With two classes there is one logit, for the second against a first of zero.
        scored = columns[-len(fitted.coef_) :]
        weights[:, scored], bias[scored] = fitted.coef_.T, fitted.intercept_
    return {"weights": weights, "bias": bias}


def score_linear(features: Matrix, arrays: Arrays) -> Floats:
    return np.asarray(features @ arrays["weights"] + arrays["bias"])
