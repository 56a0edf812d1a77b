"""The network of the `lstm` baseline."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils import rnn

from radsift.core.arrays import Hashes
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
        self.lstm = nn.LSTM(width, width, bidirectional=True)
        self.head = nn.Linear(2 * width, task.bounds[-1])

    def read(self, corpus: Corpus) -> Windows:
        places, units, reports = unit_tokens(corpus, self._by)
        numbers = (look_up(self._vocabulary, corpus.tokens.word[places]) - MISSING).tolist()
        return Windows.cut([numbers[start:end] for start, end in pairwise(units.tolist())], reports, _WINDOW)

    def forward(self, windows: Windows) -> Tensor:
        tops = [torch.empty(0, self.head.in_features, device=self.device)]
        for run in runs_within(windows.lengths, _PASS_TOKENS):
            words = rnn.pack_sequence([*map(torch.tensor, windows.tokens[run])], enforce_sorted=False)
            words = words.to(self.device)  # type: ignore[arg-type]
            states, _ = self.lstm(words._replace(data=self.dropout(self.vectors(words.data))))
            # A state is never below -1.
            tops.append(rnn.pad_packed_sequence(states, padding_value=-1.0)[0].amax(dim=0))
        return torch.as_tensor(self.head(self.dropout(pool(torch.cat(tops), windows, "max"))))
