"""AdamW over epochs, with a checkpoint after each."""

import hashlib
import math
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

import numpy as np
import torch

from radsift.core.arrays import Arrays, Ints, arrays_under, prefixed
from radsift.core.errors import InputError
from radsift.core.progress import progress
from radsift.embeddings.devices import pick_device, working_memory
from radsift.embeddings.windows import Windows, runs_within
from radsift.methods.sgmoe.checkpoints import Checkpoint, keeping_checkpoints
from radsift.methods.sgmoe.network import Network, cross_entropy, in_passes
from radsift.methods.sgmoe.options import NeuralOptions

_WARM_UP = 0.1
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


@contextmanager
def seeded(*seed: int) -> Iterator[np.random.Generator]:
    """Seed torch for the block, and leave the caller's random state as it was."""
    random, device = np.random.default_rng(seed), pick_device()
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(random.integers(2**63))
        yield random


class Trainer:
    def __init__(self, network: Network, windows: Windows, codes: Ints, options: NeuralOptions) -> None:
        self.network, self._windows, self._options = network, windows, options
        self._codes, self._sizes = codes.astype(np.int64), windows.sizes()
        self._room = working_memory(network.device, options.memory) // network.token_bytes
        groups = [
            {"params": own, "share": network.rate_share(name)} for name, own in network.named_parameters()
        ]
        self._optimiser = torch.optim.AdamW(groups, fused=network.device.type != "mps")
        self._epoch, self._best_epoch, self._least_loss = 0, 0, math.inf
        self._best: Arrays = {}

    def fit(self, learning: Ints, watched: Ints, seed: int, identity: str = "") -> int:
        """Leave the network at its best epoch, or its last if no rows are `watched`, and give its number.

        `identity` names whatever else the result depends on.
        """
        options, checkpoint = self._options, Checkpoint(self._key(seed, identity))
        epochs, steps = options.epochs_for(len(learning)), math.ceil(len(learning) / options.batch)
        title = "Training, by steps"
        if saved := checkpoint.load():
            self._resume(saved)
            title = f"Resuming after epoch {self._epoch}"
        with keeping_checkpoints() as finished, progress(title, (epochs - self._epoch) * steps) as advance:
            while self._epoch < epochs and self._epoch - self._best_epoch < (options.patience or epochs):
                with seeded(seed, self._epoch) as random:
                    order = random.permutation(learning)
                    for step in range(steps):
                        done = (self._epoch * steps + step + 0.5) / (epochs * steps)
                        self.step(order[step * options.batch :][: options.batch], self._rate(done))
                        advance(1)
                self._end_epoch(watched)
                checkpoint.save(self._state())
            finished.append(checkpoint.path)
        if self._best:
            self.network.restore(self._best)
        self.network.eval().zero_grad()
        return self._best_epoch

    def step(self, rows: Ints, rate: float) -> None:
        """A batch that is too large for one pass takes several, which add up to the same gradient."""
        self.network.train().zero_grad()
        for run in runs_within(self._sizes[rows], self._room):
            codes = torch.as_tensor(self._codes[rows[run]], device=self.network.device)
            torch.autograd.backward(self.network.loss(self._windows.take(rows[run]), codes) / len(rows))
        for group in self._optimiser.param_groups:
            group["lr"] = rate * group["share"]
        self._optimiser.step()

    def _rate(self, done: float) -> float:
        share = min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP)) if self._options.schedule == "decay" else 1
        return share * self._options.learning_rate

    def _end_epoch(self, watched: Ints) -> None:
        self._epoch += 1
        if not all(weights.isfinite().all() for weights in self.network.parameters()):
            raise InputError("Training has diverged. Try a lower --set learning_rate.")
        if not len(watched):
            self._best_epoch = self._epoch
            return
        logits = torch.tensor(in_passes(self.network.eval(), self._windows.take(watched)))
        loss = float(cross_entropy(self.network.task, logits, torch.tensor(self._codes[watched])))
        if loss < self._least_loss:
            self._best, self._best_epoch, self._least_loss = self.network.arrays(), self._epoch, loss

    def _key(self, seed: int, identity: str) -> str:
        """The memory allowed is left out, so that a run which ran out of it can go on with less."""
        settings = (version("radsift"), identity, seed, self._options.model_dump(exclude={"memory"}))
        digest = hashlib.sha256(repr(settings).encode())
        arrays = (self._windows.ids, self._windows.bounds, self._codes, *map(np.array, self._windows.tokens))
        for array in arrays:
            digest.update(array.tobytes())
        for name, weights in self.network.arrays().items():
            # Centroids differ in their last bits from run to run, when k-means has several threads.
            digest.update(
                repr((name, weights.shape)).encode() + (weights.tobytes() if weights.dtype == bool else b"")
            )
        return digest.hexdigest()[:32]

    def _state(self) -> Arrays:
        state: Arrays = {"counters": np.array([self._epoch, self._best_epoch, self._least_loss])}
        state |= prefixed(self.network.arrays(), "now.") | prefixed(self._best, "best.")
        for number, moments in self._optimiser.state_dict()["state"].items():
            state |= {f"{name}.{number}": moments[name].cpu().numpy() for name in _MOMENTS}
        return state

    def _resume(self, state: Arrays) -> None:
        epoch, best_epoch, self._least_loss = state["counters"].tolist()
        self._epoch, self._best_epoch, self._best = int(epoch), int(best_epoch), arrays_under(state, "best.")
        self.network.restore(arrays_under(state, "now."))
        moments = {
            int(number): {name: torch.tensor(state[f"{name}.{number}"]) for name in _MOMENTS}
            for number in arrays_under(state, "step.")
        }
        self._optimiser.load_state_dict({**self._optimiser.state_dict(), "state": moments})
