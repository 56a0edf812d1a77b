"""One target's probabilities, from its saved arrays."""

import numpy as np

from radsift.core.arrays import Arrays, Floats, arrays_under
from radsift.methods.keyterms.bands import Bands, Measures
from radsift.methods.trees import read_trees


class TargetScorer:
    """A forest on the chosen columns; for a soft vote, its mean with boosted trees, on scaled columns."""

    def __init__(self, arrays: Arrays, features: int, scales: int, classes: int) -> None:
        self.columns = arrays["columns"]
        width = len(self.columns)
        self._mean = arrays.get("mean", np.zeros(width, dtype=np.float32))
        self._scale = arrays.get("scale", np.ones(width, dtype=np.float32))
        is_shaped = self.columns.shape == self._mean.shape == self._scale.shape == (width,)
        if not (
            is_shaped and self.columns.dtype.kind == "i" and np.isin(self.columns, range(features)).all()
        ):
            raise ValueError("The chosen features do not fit the pack.")
        bands = arrays_under(arrays, "bands.")
        self._bands = Bands(bands, scales, classes) if bands else None
        classes += bool(bands)
        self._forest = read_trees(arrays, "forest", width, classes)
        self._boosted = read_trees(arrays, "boosted", width, classes) if "mean" in arrays else None

    def probabilities(self, features: Floats, measures: Measures) -> Floats:
        learned = self._learned(features)
        return self._bands.resolve(learned, measures) if self._bands else learned

    def _learned(self, features: Floats) -> Floats:
        chosen = (features[:, self.columns] - self._mean) / self._scale
        shares = self._forest.total(chosen)
        if self._boosted is None:
            return shares
        logits = self._boosted.total(chosen)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray((shares + odds / odds.sum(axis=1, keepdims=True)) / 2)
