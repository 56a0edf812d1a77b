"""Runs in a flat array, such as each report's sentences: run r is `bounds[r] : bounds[r + 1]`."""

import numpy as np

from radsift.core.arrays import Flags, Ints


def totals_before(values: Flags | Ints, places: Ints) -> Ints:
    """The sum of `values` before each place. For a mask and bounds, these are the bounds of what it keeps."""
    return np.concatenate(([0], np.cumsum(values)))[places]


def run_numbers(bounds: Ints) -> Ints:
    """The run that each item is in."""
    return np.arange(len(bounds) - 1).repeat(bounds[1:] - bounds[:-1])


def expand_runs(bounds: Ints, runs: Ints) -> tuple[Ints, Ints]:
    """The places of these runs' items, end to end, and the runs' new bounds."""
    sizes = bounds[runs + 1] - bounds[runs]
    new_bounds = np.concatenate(([0], np.cumsum(sizes)))
    return np.repeat(bounds[runs] - new_bounds[:-1], sizes) + np.arange(new_bounds[-1]), new_bounds
