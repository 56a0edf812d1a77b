"""A frozen encoder's vector for each report: the mean over its sentences, each of which is read once."""

from collections import OrderedDict
from collections.abc import Sequence
from threading import Lock
from weakref import WeakValueDictionary

import numpy as np
import torch

from radsift.core.arrays import Arrays, Floats, Ints
from radsift.core.progress import progress
from radsift.embeddings.backbone import Layout
from radsift.embeddings.devices import MEGABYTE, explaining_memory
from radsift.embeddings.pinning import DIGEST, open_backbone
from radsift.embeddings.vectors import unit_length
from radsift.embeddings.windows import runs_within
from radsift.text.ngrams import sum_rows

_CACHE_BYTES = 256 * MEGABYTE
_SENTENCES_AT_ONCE = 20_000


class SentenceEncoder:
    """`identity` has the arrays that name its weights. The cache is never written to disk."""

    def __init__(self, name: str, precision: str, arrays: Arrays) -> None:
        self.identity = {key: array for key, array in arrays.items() if key.startswith("encoder.")}
        with explaining_memory():
            self._backbone = open_backbone(name, precision, self.identity)
        self._kept: OrderedDict[str, Floats] = OrderedDict()
        # torch spreads one batch over all cores by itself, and tokenizers do not like to be shared.
        self._lock = Lock()

    def read(self, sentences: Sequence[str], bounds: Ints) -> Floats:
        """Unit vectors for reports, of which report r has `sentences[bounds[r] : bounds[r + 1]]`."""
        vectors = np.zeros((len(bounds) - 1, self._backbone.width), np.float32)
        with self._lock, torch.no_grad(), explaining_memory():
            for run in runs_within(np.diff(bounds), _SENTENCES_AT_ONCE):
                own = bounds[run.start : run.stop + 1]
                sums = self._recall(sentences[own[0] : own[-1]])
                vectors[run] = sum_rows(sums, np.arange(len(sums), dtype=np.int32), own - own[0])
        return unit_length(vectors)

    def _recall(self, sentences: Sequence[str]) -> Floats:
        new = [sentence for sentence in dict.fromkeys(sentences) if sentence not in self._kept]
        self._kept.update(zip(new, (row.astype(np.float16) for row in self._compute(new)), strict=True))
        sums = np.array([self._kept[sentence] for sentence in sentences], dtype=np.float32)
        for sentence in sentences:
            self._kept.move_to_end(sentence)
        while len(self._kept) * self._backbone.width * 2 > _CACHE_BYTES:
            self._kept.popitem(last=False)
        return sums.reshape(len(sentences), self._backbone.width)

    def _compute(self, sentences: Sequence[str]) -> Floats:
        """Each sentence's direction, as long as the sentence has tokens."""
        backbone = self._backbone
        windows = backbone.cut(sentences, np.arange(len(sentences) + 1))
        means = np.empty((len(windows.tokens), backbone.width), np.float32)
        with progress("Embedding sentences, by tokens", int(windows.lengths.sum())) as advance:
            for run in runs_within(windows.lengths, backbone.pass_tokens):
                layout = Layout(windows.tokens[run], backbone.device)
                states = backbone.run_frozen(backbone.embed(windows.tokens[run], layout), layout)
                means[run] = layout.means(states).cpu().numpy()
                advance(int(windows.lengths[run].sum()))
        scaled = unit_length(means) * windows.lengths[:, np.newaxis].astype(np.float32)
        return sum_rows(scaled, windows.ids.astype(np.int32), windows.bounds)


_in_use: WeakValueDictionary[tuple[str, str], SentenceEncoder] = WeakValueDictionary()


def share_encoder(name: str, precision: str, arrays: Arrays) -> SentenceEncoder:
    """Models that are alive at once, such as those of one training, share an encoder and its cache."""
    found = _in_use.get((name, precision))
    if found is None or (DIGEST in arrays and not np.array_equal(arrays[DIGEST], found.identity[DIGEST])):
        found = _in_use[name, precision] = SentenceEncoder(name, precision, arrays)
    return found
