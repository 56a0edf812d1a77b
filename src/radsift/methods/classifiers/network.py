"""The KB-MWE paper's network: four dense layers, z' = ReLU(W z + b), with dropout 0.2.

The last layer gives a softmax for each target, which for two classes is the paper's sigmoid. When the rows
are sentences, the first layer reads each alone and the rest read its maximum over the report.
"""

from functools import cache
from itertools import pairwise
from threading import Lock

import numpy as np
from threadpoolctl import ThreadpoolController

from radsift.core.arrays import Arrays, Floats
from radsift.core.extras import import_extra
from radsift.methods.base import Examples
from radsift.methods.classifiers.features import Features

# Fewer rows take one thread a few milliseconds. On a busy machine, the wait for a second is far longer.
_ROWS_FOR_THREADS = 2000

_thread_pools = cache(ThreadpoolController)
# The limit is the whole process's, so two calls at once could leave it in place.
_limiting = Lock()


def fit_network(features: Features, examples: Examples, epochs: int, seed: int) -> Arrays:
    import_extra("torch", "neural", "Training classifier=network")
    from radsift.methods.classifiers.network_training import train_network

    return train_network(features, examples, epochs, seed)


def score_network(features: Features, arrays: Arrays) -> Floats:
    if features.rows.shape[0] >= _ROWS_FOR_THREADS:
        return _logits(features, arrays)
    with _limiting, _thread_pools().limit(limits=1, user_api="blas"):
        return _logits(features, arrays)


def _logits(features: Features, arrays: Arrays) -> Floats:
    """`values` holds a matrix for each layer, whose last row is the bias."""
    sizes = arrays["sizes"].tolist()
    ends = np.cumsum([(inputs + 1) * outputs for inputs, outputs in pairwise(sizes)])
    parts = np.split(arrays["values"], ends[:-1])
    first, *rest = (part.reshape(-1, size) for part, size in zip(parts, sizes[1:], strict=True))
    sums = Features(features.rows @ first[:-1] + first[-1], features.bounds).by_report()
    for layer in rest:
        sums = np.maximum(sums, 0) @ layer[:-1] + layer[-1]
    return np.asarray(sums)
