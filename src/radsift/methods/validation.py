"""The reports that a network does not learn from, and that pick its epoch."""

import numpy as np

from radsift.core.arrays import Ints
from radsift.methods.base import Examples


def set_aside(examples: Examples, share: float, seed: int, fewest: int = 0) -> tuple[Ints, Ints]:
    """The rows to learn from, and a share of each class of the first target. Copies stay together.

    Of fewer than `fewest` distinct texts, none is set aside.
    """
    _, firsts, texts = np.unique(examples.corpus.fingerprints(), return_index=True, return_inverse=True)
    random, codes = np.random.default_rng(seed), examples.codes[firsts, 0]
    is_aside = np.zeros(len(firsts), bool)
    for code in np.unique(codes) if len(firsts) >= fewest else ():
        own = random.permutation(np.flatnonzero(codes == code))
        is_aside[own[: round(share * len(own))]] = True
    return np.flatnonzero(~is_aside[texts]), np.flatnonzero(is_aside[texts])
