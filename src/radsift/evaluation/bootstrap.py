"""The cluster bootstrap as matrix products.

A resample is a weight for each cluster, so any count over rows is one sparse product for all resamples.
An array of *draws* has the data as they are at place 0 of its last axis, and the resamples after it.
"""

from collections.abc import Callable

import numpy as np

from radsift.core.arrays import Flags, Floats, Ints
from radsift.core.errors import InputError
from radsift.evaluation.summaries import Estimate

TAIL = 0.025
# More clusters are dealt at random into this many. Those are independent too, and memory stays bounded.
MAX_UNITS = 5000
_DRAWS_PER_BLOCK = 128


class Bootstrap:
    """One set of resamples. Every measure uses the same set, so differences between measures are paired."""

    def __init__(self, rows: int, clusters: Ints | None, resamples: int, seed: int) -> None:
        if not rows:
            raise InputError("There are no reports to evaluate.")
        if clusters is not None and len(clusters) != rows:
            raise InputError(f"There are {len(clusters):,} groups for {rows:,} reports.")
        if resamples < 0:
            raise InputError("The number of resamples cannot be negative.")
        random = np.random.default_rng(seed)
        self.rows, self.resamples = rows, resamples
        self._clusters = np.arange(rows) if clusters is None else np.unique(clusters, return_inverse=True)[1]
        self._unit_of_row = (random.permutation(int(self._clusters.max()) + 1) % MAX_UNITS)[self._clusters]
        self._units = units = int(self._unit_of_row.max()) + 1
        weights = np.ones((1 + resamples, units), dtype=np.float32)
        for resample in weights[1:]:
            resample[:] = np.bincount(random.integers(units, size=units), minlength=units)
        self._blocks = [
            np.ascontiguousarray(weights[start : start + _DRAWS_PER_BLOCK].T)
            for start in range(0, len(weights), _DRAWS_PER_BLOCK)
        ]

    def count(
        self,
        among: Flags,
        bins: Ints,
        size: int,
        values: Floats | None = None,
        then: Callable[[Floats], Floats] = lambda counts: counts,
    ) -> Floats:
        """Draws, (size, draws), of the number of chosen rows in each bin, or of the sum of their `values`.

        `bins` and `values` hold the chosen rows only. `then` reduces the counts a block of draws at a time.
        """
        from scipy.sparse import csr_array

        amounts = np.ones(len(bins), dtype=np.float32) if values is None else values.astype(np.float32)
        table = csr_array((amounts, (bins, self._unit_of_row[among])), shape=(size, self._units))
        return np.concatenate([then(table @ block) for block in self._blocks], axis=-1, dtype=np.float64)

    def total(self, values: Flags | Ints) -> Floats:
        """Draws of the sum of a value per row."""
        per_unit = np.bincount(self._unit_of_row, values, self._units).astype(np.float32)
        return np.concatenate([per_unit @ block for block in self._blocks], dtype=np.float64)

    def share(self, part: Flags | Ints, whole: Flags | Ints) -> Estimate | None:
        """The share of `whole` that is also `part`. Each is a flag, or a number of answers, per row."""
        found = estimate(ratio(self.total(part * (whole > 0)), self.total(whole)))
        if found is None or found.value not in (0, 1) or not self.resamples:
            return found
        # Every resample of 5 out of 5 is perfect too, so this takes the exact binomial bound.
        bound = float(TAIL ** (1 / np.count_nonzero(np.bincount(self._clusters, whole))))
        return Estimate(1.0, bound, 1.0, "exact") if found.value else Estimate(0.0, 0.0, 1 - bound, "exact")


def ratio(above: Floats, below: Floats) -> Floats:
    """NaN where `below` is zero."""
    return above / np.where(below == 0, np.nan, below)


def average(draws: Floats, weights: Floats | float = 1.0) -> Floats:
    """The weighted mean over the first axis, of the values that are defined."""
    return ratio(np.nansum(draws * weights, axis=0), (~np.isnan(draws) * weights).sum(axis=0))


def estimate(draws: Floats) -> Estimate | None:
    """The percentile interval over the resamples in which the measure is defined."""
    value, resampled = float(draws[0]), draws[1:][~np.isnan(draws[1:])]
    if np.isnan(value):
        return None
    if not len(resampled) or np.ptp(resampled) < 1e-9:
        return Estimate(value, None, None)
    low, high = np.quantile(resampled, [TAIL, 1 - TAIL]).tolist()
    return Estimate(value, min(low, value), max(high, value), "bootstrap")
