"""Adam with proximal L1 and L2 penalties, of which L1 leaves most weights at exactly zero."""

import numpy as np

from radsift.core.arrays import Floats, compiled


class Adam:
    """Updates `values` in place. `rates` has a learning rate per column; a column with none stays fixed."""

    def __init__(
        self, values: Floats, rates: Floats | float, l1: Floats | float = 0, l2: Floats | float = 0
    ) -> None:
        self.values, self._values = values, values.reshape(-1)
        self._rates, self._l1, self._l2 = (
            np.full(values.shape, setting, dtype=np.float32).reshape(-1) for setting in (rates, l1, l2)
        )
        self._means, self._squares = np.zeros_like(self._values), np.zeros_like(self._values)
        self._steps = 0

    def step(self, gradient: Floats, pace: float, floor: float) -> None:
        """`pace` scales the rates. Gradients much smaller than `floor` move a value less than the rate."""
        self._steps += 1
        slopes = gradient.astype(np.float32, copy=False).reshape(-1)
        state = (self._values, self._means, self._squares)
        _step(*state, slopes, self._rates, self._l1, self._l2, self._steps, pace, floor)


@compiled
def _step(
    values: Floats,
    means: Floats,
    squares: Floats,
    slopes: Floats,
    rates: Floats,
    l1: Floats,
    l2: Floats,
    step: int,
    pace: float,
    floor: float,
) -> None:
    one, mean_kept, square_kept = np.float32(1), np.float32(0.9), np.float32(0.99)
    mean_scale, square_scale = np.float32(1 / (1 - 0.9**step)), np.float32(1 / (1 - 0.99**step))
    for at in range(len(values)):
        means[at] = mean_kept * means[at] + (one - mean_kept) * slopes[at]
        squares[at] = square_kept * squares[at] + (one - square_kept) * slopes[at] * slopes[at]
        size = np.float32(pace) * rates[at] / (np.sqrt(squares[at] * square_scale) + np.float32(floor))
        value, shrink = values[at] - size * means[at] * mean_scale, size * l1[at]
        values[at] = (value - max(-shrink, min(shrink, value))) / (one + size * l2[at])
