"""`lstm`: the SGMoE paper's recurrent baseline, trained from nothing by the same loop as the mixture.

A bidirectional LSTM reads word vectors of its own, and a linear head reads the maximum of its states.
Words that are too rare to keep share one vector.
"""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from radsift.core.arrays import Ints
from radsift.embeddings.windows import Windows, unit_tokens
from radsift.methods.base import Examples
from radsift.methods.sgmoe.base import NeuralMethod
from radsift.methods.sgmoe.options import NeuralOptions

if TYPE_CHECKING:
    from radsift.methods.sgmoe.network import Network


class LstmOptions(NeuralOptions):
    learning_rate: float = Field(1e-2, gt=0, le=1, description="AdamW's highest rate.")
    dimensions: int = Field(96, ge=1, le=2048, description="Length of a word vector, and of a state.")


class Lstm(NeuralMethod):
    options_type = LstmOptions

    def prepare(self, examples: Examples, learning: Ints, seed: int) -> tuple["Network", Windows]:
        seen = examples.take(learning)
        places, bounds, _ = unit_tokens(seen.corpus, "report")
        words, numbers = np.unique(seen.corpus.tokens.word[places], return_inverse=True)
        uses = np.unique(np.repeat(seen.sources, np.diff(bounds)).astype(np.int64) * len(words) + numbers)
        self.arrays["words"] = words[seen.common(np.bincount(uses % len(words)))]
        network = self.rebuild()
        return network, network.read(examples.corpus)

    def rebuild(self) -> "Network":
        from radsift.methods.sgmoe.recurrent import Recurrent

        return Recurrent(self.task, self.options, self.options.dimensions, self.arrays["words"])
