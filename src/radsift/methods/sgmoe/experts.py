"""LoRA classifiers on one frozen encoder, all run at once: every weight has a leading axis of experts."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from radsift.core.arrays import Floats
from radsift.core.task import Task
from radsift.embeddings.backbone import Layout
from radsift.embeddings.devices import MEGABYTE, working_memory
from radsift.embeddings.windows import Windows, runs_within, unit_texts
from radsift.methods.sgmoe.network import Network, initial, pool
from radsift.methods.sgmoe.options import EncoderOptions
from radsift.methods.sgmoe.trunk import Trunk
from radsift.text.corpus import Corpus

_ADAPTED = {"query-value": ("query", "value"), "all": ("query", "merge", "up", "down")}
# Enough for the evidence to find the sentences that were just scored.
_SCORING_CACHE = 256 * MEGABYTE


def read_windows(trunk: Trunk, corpus: Corpus, by: str) -> Windows:
    return trunk.backbone.cut(*unit_texts(corpus, by))


class Adapter(nn.Module):
    """Adds (alpha / rank) x A B to a frozen matrix's output. B starts at zero."""

    def __init__(
        self, frozen: nn.Linear, options: EncoderOptions, seeds: list[np.random.SeedSequence]
    ) -> None:
        super().__init__()
        drawn = [initial(seed.spawn(1)[0], frozen.in_features, options.rank) for seed in seeds]
        self.a = nn.Parameter(torch.stack(drawn))
        self.b = nn.Parameter(torch.zeros(len(seeds), options.rank, frozen.out_features))
        self._scale = options.alpha / options.rank

    def forward(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        narrow = torch.bmm(inputs.expand(len(self.a), -1, -1), self.a.to(inputs.dtype))
        return torch.baddbmm(outputs, narrow, self.b.to(inputs.dtype), alpha=self._scale)


class Experts(Network):
    """Each expert has adapters, a head and a seed of its own. One alone is the `encoder` method."""

    def __init__(self, task: Task, options: EncoderOptions, trunk: Trunk, count: int, seed: int) -> None:
        super().__init__()
        self.task, self.options, self.trunk, self.count = task, options, trunk, count
        backbone, seeds = trunk.backbone, np.random.SeedSequence(seed).spawn(count)
        self._depths = range(trunk.depth, len(backbone.layers))
        self.adapters = nn.ModuleDict(
            {
                f"{depth}_{name}": Adapter(getattr(backbone.layers[depth], name), options, seeds)
                for depth in self._depths
                for name in _ADAPTED[options.adapt]
            }
        )
        self.width = backbone.width * (2 if options.pooling == "both" else 1)
        self.head = nn.Parameter(torch.stack([initial(each, self.width, task.bounds[-1]) for each in seeds]))
        self.head_bias = nn.Parameter(torch.zeros(count, task.bounds[-1]))
        # A whole layer keeps about 24 vectors for each token. The top one works on first tokens only.
        self.token_bytes = count * (24 * len(self._depths) - 20) * backbone.width * backbone.dtype.itemsize

    def start_from_counts(self, counts: Floats) -> None:
        """Most findings are rare. Left to learn that, the adapters come to give every report one encoding."""
        self.head_bias.data[:] = torch.as_tensor(np.log1p(counts))

    def read(self, corpus: Corpus) -> Windows:
        return read_windows(self.trunk, corpus, self.options.by)

    def forward(self, windows: Windows) -> Tensor:
        return self.logits(self.encode(windows)[0])[:, 0]

    def logits(self, encodings: Tensor) -> Tensor:
        """Shape (reports, experts, classes)."""
        return torch.einsum("red,edc->rec", encodings, self.head) + self.head_bias

    def encode(self, windows: Windows) -> tuple[Tensor, Tensor]:
        """The experts' encodings, (reports, experts, width), and the frozen encoder's embeddings."""
        backbone = self.trunk.backbone
        room = working_memory(self.device, self.options.memory) if self.training else _SCORING_CACHE
        encodings = [torch.empty(0, self.count, backbone.width, device=self.device)]
        embeddings = [torch.empty(0, self.trunk.embedding_width, device=self.device)]
        tokens = backbone.pass_tokens * (4 if len(self._depths) == 1 else 1)
        for run in runs_within(windows.lengths, tokens):
            states, embedded = self.trunk.read(windows.tokens[run], room)
            layout = Layout(windows.tokens[run], self.device)
            for depth in self._depths:
                states = backbone.run(
                    depth, states, layout, partial(self._adapt, depth), depth == self._depths[-1]
                )
            encodings.append(states.transpose(0, 1).float())
            embeddings.append(embedded)
        pooled = pool(torch.cat(encodings), windows, self.options.pooling)
        dropped = nn.functional.dropout(pooled, self.options.dropout, self.training)
        return dropped, pool(torch.cat(embeddings), windows, "mean")

    def _adapt(self, depth: int, name: str, inputs: Tensor, outputs: Tensor) -> Tensor:
        key = f"{depth}_{name}"
        return self.adapters[key](inputs, outputs) if key in self.adapters else outputs
