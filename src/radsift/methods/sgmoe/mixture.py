"""The experts behind their two gates, and the loss. Probabilities are kept as logarithms throughout."""

import math

import torch
from torch import Tensor, nn

from radsift.core.arrays import Floats
from radsift.core.progress import progress
from radsift.core.task import Task
from radsift.embeddings.devices import working_memory
from radsift.embeddings.windows import Windows, runs_within
from radsift.methods.sgmoe.assignment import Assignment
from radsift.methods.sgmoe.experts import Experts
from radsift.methods.sgmoe.network import in_passes, pool
from radsift.methods.sgmoe.options import SgmoeOptions
from radsift.methods.sgmoe.trunk import Trunk

GATE_UNITS = (128, 64)
OUTSIDE_SAY = 0.5
"""In a vote, how much an expert counts on a class that is not its own."""
# Its exponential is exactly 0. Minus infinity would give gradients that are not numbers.
_NEVER = -1e4


class Mixture(Experts):
    options: SgmoeOptions
    holds: Tensor
    centroids: Tensor
    owns: Tensor

    def __init__(self, task: Task, options: SgmoeOptions, trunk: Trunk, roles: Assignment, seed: int) -> None:
        super().__init__(task, options, trunk, len(roles.holds), seed)
        for name, array in roles._asdict().items():
            self.register_buffer(name, torch.tensor(array))
        first, second = GATE_UNITS
        self.gate = nn.Sequential(
            nn.Linear(trunk.embedding_width + self.count * self.width, first),
            nn.ReLU(),
            nn.Linear(first, second),
            nn.ReLU(),
            nn.Linear(second, self.count),
        )

    def forward(self, windows: Windows) -> Tensor:
        return self._fuse(*self.consult(windows))

    def consult(self, windows: Windows) -> tuple[Tensor, Tensor]:
        """The gate's weights, (reports, experts), and the experts' chances, (reports, experts, classes)."""
        encodings, embeddings = self.encode(windows)
        embeddings = _scaled(embeddings, self.options)
        weights = self.gate(torch.cat([embeddings, encodings.flatten(1)], dim=1)).log_softmax(dim=1)
        if self.options.prior:
            distances = (embeddings[:, None] - self.centroids).norm(dim=2)
            nearest = torch.where(self.owns, distances[:, None], torch.inf).amin(dim=2)
            prior = (-self.options.prior_scale * nearest).log_softmax(dim=1)
            weights = torch.logaddexp(weights, prior) - math.log(2)
        logits = self.logits(encodings).masked_fill(~self._answers(), _NEVER)
        return weights, logits.log_softmax(dim=2)

    def loss(self, windows: Windows, codes: Tensor) -> Tensor:
        weights, chances = self.consult(windows)
        classification = -self._fuse(weights, chances).gather(1, codes)[:, 0]
        gating = -torch.logsumexp(weights.masked_fill(~self.holds.T[codes[:, 0]], _NEVER), dim=1)
        right = chances.gather(2, codes[:, None].expand(-1, self.count, 1))[..., 0]
        is_able = self._answers().T[codes[:, 0]]
        alone = -(right * is_able).sum(dim=1) / is_able.sum(dim=1)
        return (classification + self.options.gating_loss * gating + self.options.expert_loss * alone).sum()

    def rate_share(self, name: str) -> float:
        return self.options.gate_rate if name.startswith("gate.") else 1.0

    def _answers(self) -> Tensor:
        """The classes that each expert's softmax runs over."""
        is_confined = self.options.routing and self.options.fusion == "sum"
        return self.holds if is_confined else self.holds.any(dim=0).expand_as(self.holds)

    def _fuse(self, weights: Tensor, chances: Tensor) -> Tensor:
        if self.options.fusion == "sum":
            return torch.logsumexp(weights[..., None] + chances, dim=1)
        say = torch.where(self.holds, 0.0, math.log(OUTSIDE_SAY) if self.options.routing else 0.0)
        return ((weights[..., None] + say).softmax(dim=1) * chances).sum(dim=1).log_softmax(dim=1)


def embed_reports(trunk: Trunk, windows: Windows, options: SgmoeOptions) -> Floats:
    """The frozen encoder's embeddings, as the prior gate sees them."""
    room = working_memory(trunk.backbone.device, options.memory)

    def embed(part: Windows) -> Tensor:
        runs = runs_within(part.lengths, trunk.backbone.pass_tokens)
        found = [trunk.read(part.tokens[run], room)[1] for run in runs]
        advance(len(part))
        return _scaled(pool(torch.cat(found), part, "mean"), options)

    with progress("Embedding reports", len(windows)) as advance:
        return in_passes(embed, windows)


def _scaled(embeddings: Tensor, options: SgmoeOptions) -> Tensor:
    return nn.functional.normalize(embeddings, dim=1) if options.normalise else embeddings
