"""The network of the `lstm` baseline."""

from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np
import torch
from torch import Tensor, nn

from radsift.core.arrays import Hashes, Ints
from radsift.core.task import Task
from radsift.embeddings.windows import Windows, runs_within, unit_tokens
from radsift.methods.sgmoe.network import Network, pool
from radsift.methods.sgmoe.options import NeuralOptions
from radsift.text.corpus import Corpus
from radsift.text.lookup import MISSING, look_up, make_lookup

_WINDOW, _PASS_TOKENS = 512, 4096


class Recurrent(Network):
    def __init__(self, task: Task, options: NeuralOptions, width: int, words: Hashes) -> None:
        super().__init__()
        self.task, self.token_bytes = task, 128 * width
        self._by, self._vocabulary = options.by, make_lookup(words)
        self.vectors = nn.Embedding(len(words) + 1, width)
        nn.init.normal_(self.vectors.weight, std=0.1)
        self.dropout = nn.Dropout(options.dropout)
        self.onward, self.back = nn.LSTM(width, width), nn.LSTM(width, width)
        self.head = nn.Linear(2 * width, task.bounds[-1])

    def read(self, corpus: Corpus) -> Windows:
        places, units, reports = unit_tokens(corpus, self._by)
        numbers = (look_up(self._vocabulary, corpus.tokens.word[places]) - MISSING).tolist()
        return Windows.cut([numbers[start:end] for start, end in pairwise(units.tolist())], reports, _WINDOW)

    def forward(self, windows: Windows) -> Tensor:
        tops = [torch.empty(0, self.head.in_features, device=self.device)]
        tops += [self._top_states(windows.tokens[run]) for run in _alike_runs(windows.lengths)]
        return torch.as_tensor(self.head(self.dropout(pool(torch.cat(tops), windows, "max"))))

    def _top_states(self, windows: list[tuple[int, ...]]) -> Tensor:
        """Each direction reads its padding last.

        Packed sequences need none, but on a CPU their backward pass grows with the square of the length.
        """
        lengths = np.array([*map(len, windows)])
        places = np.arange(lengths.max())[:, np.newaxis]
        words = np.fromiter(chain.from_iterable(windows), np.int64)
        vectors = self.dropout(self.vectors(torch.as_tensor(words, device=self.device)))
        is_padding = torch.as_tensor(places >= lengths, device=self.device)[..., None]
        steps, ends = np.minimum(places, lengths - 1), np.cumsum(lengths)
        tops = []
        for lstm, order in ((self.onward, ends - lengths + steps), (self.back, ends - 1 - steps)):
            states, _ = lstm(nn.functional.embedding(torch.as_tensor(order, device=self.device), vectors))
            # A state is never below -1.
            tops.append(states.masked_fill(is_padding, -1.0).max(dim=0).values)
        return torch.cat(tops, dim=1)


def _alike_runs(lengths: Ints) -> Iterator[slice]:
    """Runs of ascending `lengths` that fit a pass, and of which less than half is padding."""
    doublings = np.searchsorted(lengths, 2 ** np.arange(_WINDOW.bit_length() + 1))
    for start, stop in pairwise(doublings.tolist()):
        for run in runs_within(lengths[start:stop], _PASS_TOKENS):
            yield slice(start + run.start, start + run.stop)
