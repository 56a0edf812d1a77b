"""What the three networks share: pooling windows into reports, the plain loss, and scoring in passes."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from radsift.core.arrays import Arrays, Floats
from radsift.core.runs import run_numbers
from radsift.core.task import NO_LABEL, Task
from radsift.embeddings.windows import Windows, runs_within
from radsift.text.corpus import Corpus

_SCORED_TOKENS = 65_536


class Network(nn.Module, ABC):
    """`token_bytes` is roughly what training keeps for each token until the backward pass."""

    task: Task
    token_bytes: int

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @abstractmethod
    def read(self, corpus: Corpus) -> Windows: ...

    @abstractmethod
    def forward(self, windows: Windows) -> Tensor:
        """Logits of shape (reports, classes of all targets)."""

    def loss(self, windows: Windows, codes: Tensor) -> Tensor:
        """The sum over reports. `codes` is (reports, targets)."""
        return cross_entropy(self.task, self(windows), codes)

    def rate_share(self, name: str) -> float:
        """The share of the learning rate for the weights of this name."""
        return 1.0

    def arrays(self) -> Arrays:
        return {name: weights.cpu().numpy().copy() for name, weights in self.state_dict().items()}

    def restore(self, arrays: Arrays) -> None:
        self.load_state_dict({name: torch.tensor(arrays[name]) for name in self.state_dict()})


def cross_entropy(task: Task, logits: Tensor, codes: Tensor) -> Tensor:
    losses = [
        nn.functional.cross_entropy(logits[:, columns], truth, ignore_index=NO_LABEL, reduction="sum")
        for columns, truth in zip(task.columns, codes.T, strict=True)
    ]
    return torch.stack(losses).mean()


def in_passes(compute: Callable[[Windows], Tensor], windows: Windows) -> Floats:
    """A row for each report, without gradients and in bounded memory."""
    rows = np.arange(len(windows))
    with torch.no_grad():
        runs = runs_within(windows.sizes(), _SCORED_TOKENS)
        return np.concatenate([compute(windows.take(rows[run])).cpu().numpy() for run in runs])


def pool(vectors: Tensor, windows: Windows, how: str) -> Tensor:
    """From a row for each window to one for each report. The mean is weighted by the windows' lengths."""
    reports = run_numbers(windows.bounds)
    shares = (windows.lengths[windows.ids] / windows.sizes()[reports]).astype(np.float32)
    ids, owners, weights = (
        torch.as_tensor(each, device=vectors.device) for each in (windows.ids, reports, shares)
    )
    own, empty = vectors.flatten(1).index_select(0, ids), vectors.new_zeros(len(windows), *vectors.shape[1:])
    pooled = []
    if how != "max":
        pooled.append(empty.flatten(1).index_add(0, owners, own * weights[:, None]))
    if how != "mean":
        places = owners[:, None].expand_as(own)
        pooled.append(empty.flatten(1).scatter_reduce(0, places, own, "amax", include_self=False))
    return torch.cat([each.view_as(empty) for each in pooled], dim=-1)


def initial(seed: np.random.SeedSequence, inputs: int, outputs: int) -> Tensor:
    """A matrix drawn as torch draws a dense layer's, and peft an adapter's first."""
    return torch.tensor(np.random.default_rng(seed).uniform(-1, 1, (inputs, outputs)) / inputs**0.5).float()
