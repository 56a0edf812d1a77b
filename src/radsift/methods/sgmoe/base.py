"""What `sgmoe`, `encoder` and `lstm` share as methods. torch is imported only to train or to score."""

from abc import abstractmethod
from contextlib import AbstractContextManager
from threading import Lock
from typing import TYPE_CHECKING, Self

import numpy as np

from radsift.core.arrays import Floats, Ints
from radsift.core.card import ModelCard
from radsift.core.extras import import_extra
from radsift.methods.base import Examples, Method
from radsift.methods.sgmoe.checkpoints import keeping_checkpoints
from radsift.methods.sgmoe.options import NeuralOptions
from radsift.methods.validation import set_aside
from radsift.text.corpus import Corpus

if TYPE_CHECKING:
    from radsift.embeddings.windows import Windows
    from radsift.methods.sgmoe.network import Network

# A class with no expert has the probability 0, whose logarithm calibration cannot use.
_LOWEST_LOGIT = -30.0
# torch spreads one batch over all cores by itself, and tokenizers do not like to be shared.
_one_at_a_time = Lock()


class NeuralMethod(Method):
    _network: "Network | None" = None

    @abstractmethod
    def prepare(self, examples: Examples, learning: Ints, seed: int) -> tuple["Network", "Windows"]:
        """An untrained network that has seen the `learning` rows only, and the windows of all examples."""

    @abstractmethod
    def rebuild(self) -> "Network":
        """A network of the shape that the arrays were saved from."""

    @classmethod
    def is_slow(cls, options: NeuralOptions) -> bool:
        return True

    @classmethod
    def refits(cls, options: NeuralOptions) -> bool:
        return options.preset is None

    @property
    def uses_all_cores(self) -> bool:
        return True

    @classmethod
    def resumable(cls) -> AbstractContextManager[object]:
        return keeping_checkpoints()

    @classmethod
    def fit(cls, examples: Examples, options: NeuralOptions, seed: int) -> Self:
        with _running():
            from radsift.embeddings.devices import pick_device
            from radsift.methods.sgmoe.training import Trainer, seeded

            method = cls(examples.task, options, {})
            learning, watched = set_aside(examples, options.validation, seed)
            with seeded(seed):
                network, windows = method.prepare(examples, learning, seed)
            trainer = Trainer(network.to(pick_device()), windows, examples.codes, options)
            epoch = trainer.fit(learning, watched, seed, repr(method.arrays.get("encoder.digest")))
            method.arrays |= network.arrays() | {"epoch": np.array([epoch])}
            method._network = network
            return method

    def score(self, corpus: Corpus) -> Floats:
        if not len(corpus):
            return np.zeros((1, 0, self.task.bounds[-1]), np.float32)
        with _one_at_a_time, _running():
            from radsift.methods.sgmoe.network import in_passes

            logits = in_passes(self.network, self.network.read(corpus))
        return np.asarray(np.maximum(logits, logits.max(axis=1, keepdims=True) + _LOWEST_LOGIT)[None])

    def describe(self) -> ModelCard:
        return ModelCard(
            "", {"epoch kept": int(self.arrays["epoch"][0]), "trained on": self.network.device.type}
        )

    @property
    def network(self) -> "Network":
        if self._network is None:
            from radsift.embeddings.devices import pick_device
            from radsift.methods.sgmoe.training import seeded

            with seeded(0):
                network = self.rebuild()
            network.restore(self.arrays)
            self._network = network.to(pick_device()).eval()
        return self._network


def _running() -> AbstractContextManager[None]:
    import_extra("torch", "neural", "A neural method")
    from radsift.embeddings.devices import explaining_memory

    return explaining_memory()
