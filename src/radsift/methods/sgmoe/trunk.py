"""The layers below the adapters. They are the same for every expert and epoch, so their work is kept."""

from collections import OrderedDict
from collections.abc import Sequence
from threading import Lock
from weakref import WeakValueDictionary

import numpy as np
import torch
from torch import Tensor

from radsift.embeddings.backbone import Backbone, Layout
from radsift.embeddings.windows import runs_within

_Window = tuple[int, ...]


class Trunk:
    """The lowest `depth` layers. If it `embeds`, the frozen layers above give each window's embedding too.

    The cache is never written to disk: a report can be recovered from these states.
    """

    def __init__(self, backbone: Backbone, depth: int, embeds: bool) -> None:
        self.backbone, self.depth = backbone, depth
        self.embedding_width = backbone.width if embeds else 0
        self._kept: OrderedDict[_Window, tuple[Tensor, Tensor]] = OrderedDict()
        self._bytes, self._lock = 0, Lock()

    def read(self, windows: Sequence[_Window], room: int) -> tuple[Tensor, Tensor]:
        """The states in the windows' `Layout`, and each window's embedding. At most `room` bytes are kept."""
        with self._lock, torch.no_grad():
            new = [window for window in windows if window not in self._kept]
            for run in runs_within(np.array([len(window) for window in new]), self.backbone.pass_tokens):
                self._compute(new[run])
            states, embeddings = zip(*map(self._kept.__getitem__, windows), strict=True)
            for window in windows:
                self._kept.move_to_end(window)
            while self._bytes > room:
                self._bytes -= sum(part.nbytes for part in self._kept.popitem(last=False)[1])
            return torch.cat(states)[None], torch.stack(embeddings)

    def _compute(self, windows: Sequence[_Window]) -> None:
        backbone, layout = self.backbone, Layout(windows, self.backbone.device)
        states = backbone.run_frozen(backbone.embed(windows, layout), layout, slice(self.depth))
        embeddings = torch.empty(len(windows), 0, device=backbone.device)
        if self.embedding_width:
            embeddings = layout.means(backbone.run_frozen(states, layout, slice(self.depth, None)))
        for window, own, embedding in zip(
            windows, torch.split(states[0], layout.padded), embeddings, strict=True
        ):
            # Copies, since a view would keep its whole batch in memory.
            self._kept[window] = (own.clone(), embedding.clone())
            self._bytes += own.nbytes + embedding.nbytes


_in_use: WeakValueDictionary[object, Trunk] = WeakValueDictionary()


def share_trunk(backbone: Backbone, depth: int, embeds: bool) -> Trunk:
    """Models that are alive at once, such as those of one training, share a trunk and its cache."""
    key = (backbone.digest, backbone.device, backbone.dtype, depth, embeds)
    return _in_use.setdefault(key, Trunk(backbone, depth, embeds))
