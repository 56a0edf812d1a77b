"""Training the dense network, in torch. Scoring with it needs only numpy."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel

from radsift.core.arrays import Arrays, Floats, Ints
from radsift.core.task import NO_LABEL
from radsift.methods.base import Examples
from radsift.methods.classifiers.features import Features
from radsift.methods.validation import set_aside

_HIDDEN = (256, 128, 64)
_DROPOUT = 0.2
_RATE, _DECAY = 5e-3, 0.5
# It keeps idle weights' moments out of the subnormal range, where arithmetic is very slow.
_TRACE = 1e-12
_BATCH, _MOST_BATCHES = 32, 200
_PATIENCE = 8
_WATCHED_SHARE = 0.1
# With fewer distinct reports, those set aside are too few to judge by and too many to spare.
_FEWEST_TO_STOP_EARLY = 300


class _Network(nn.Module):
    def __init__(self, sizes: tuple[int, ...]) -> None:
        super().__init__()
        self.weights = nn.ParameterList(torch.randn(a, b) / max(a, 1) ** 0.5 for a, b in pairwise(sizes))
        self.biases = nn.ParameterList(torch.zeros(size) for size in sizes[1:])

    def forward(self, features: Features) -> Tensor:
        first, *rest = zip(self.weights, self.biases, strict=True)
        if isinstance(rows := features.rows, np.ndarray):
            inputs = torch.from_numpy(rows)
        else:
            inputs = torch.sparse_coo_tensor(
                torch.from_numpy(np.array(rows.tocoo().coords)), rows.data, rows.shape, check_invariants=False
            )
        sums: Tensor = inputs.float() @ first[0] + first[1]
        if features.bounds is not None:
            lengths = torch.from_numpy(np.diff(features.bounds)).long()
            reports = torch.repeat_interleave(lengths)[:, None].expand_as(sums)
            tops = sums.new_zeros(len(lengths), sums.shape[1])
            sums = tops.scatter_reduce(0, reports, sums, "amax", include_self=False)
        for weights, bias in rest:
            sums = torch.addmm(bias, functional.dropout(sums.relu(), _DROPOUT, self.training), weights)
        return sums


def train_network(features: Features, examples: Examples, epochs: int, seed: int) -> Arrays:
    sizes = (features.rows.shape[1], *_HIDDEN, examples.task.bounds[-1])
    codes, widths = torch.from_numpy(examples.codes).long(), np.diff(examples.task.bounds).tolist()
    training, watched = set_aside(examples, _WATCHED_SHARE, seed, _FEWEST_TO_STOP_EARLY)
    batches, random = min(-(-len(training) // _BATCH), _MOST_BATCHES), np.random.default_rng(seed)

    def loss(model: nn.Module, rows: Ints) -> Tensor:
        targets = zip(model(features.take(rows)).split(widths, dim=1), codes[rows].T, strict=True)
        each = [functional.cross_entropy(*own, ignore_index=NO_LABEL, reduction="sum") for own in targets]
        return torch.stack(each).sum() / len(rows)

    # The products are small: more threads would only wait for each other.
    with threadpool_limits(1), torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = _Network(sizes)
        averaged = AveragedModel(network, multi_avg_fn=_follow).eval()
        optimiser = torch.optim.AdamW(
            network.parameters(), _RATE, (0.9, 0.99), weight_decay=_DECAY, fused=True
        )
        best, least_loss, best_epoch = _values(network), np.inf, 0
        for epoch in range(epochs):
            for rows in np.array_split(random.permutation(training), batches):
                for parameter in network.parameters():
                    parameter.grad = torch.full_like(parameter, _TRACE)
                torch.autograd.backward(loss(network, rows))
                optimiser.step()
                averaged.update_parameters(network)
            with torch.no_grad():
                now = float(loss(averaged, watched)) if len(watched) else -epoch
            if now < least_loss:
                best, least_loss, best_epoch = _values(averaged.module), now, epoch
            elif epoch - best_epoch >= _PATIENCE:
                break
    return {"sizes": np.array(sizes), "values": best}


def _follow(averages: Iterable[Tensor], values: Iterable[Tensor], steps: Tensor | int) -> None:
    """A step of the running average of the weights, which is what is kept."""
    for average, value in zip(averages, values, strict=True):
        average.detach().lerp_(value.detach(), max(0.01, 9 / (int(steps) + 9)))


def _values(network: Any) -> Floats:
    parts = [
        part.detach().ravel() for layer in zip(network.weights, network.biases, strict=True) for part in layer
    ]
    return torch.cat(parts).numpy()
