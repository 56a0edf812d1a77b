"""A frozen encoder's layers, run on windows that lie end to end and are hardly padded.

States have the shape (copies, tokens, width). There is one copy until an adapter makes one for each expert.
"""

import hashlib
from collections.abc import Callable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

from radsift.core.arrays import Ints
from radsift.core.errors import InputError
from radsift.embeddings.encoders import DEFAULT_ENCODER, Encoder
from radsift.embeddings.windows import Windows

Adapt = Callable[[str, Tensor, Tensor], Tensor]
"""From a matrix's name, its input and its frozen output to the adapted output."""


class Layer(NamedTuple):
    query: Any
    key: Any
    value: Any
    merge: Any
    merge_norm: Any
    up: Any
    down: Any
    down_norm: Any


_SHORT_WINDOW, _LONGEST_WINDOW = 128, 512
_BERT_FEED = "intermediate.dense output.dense output.LayerNorm"
# Where BERT (and RoBERTa, XLM-R, ELECTRA...), MPNet and DistilBERT keep their layers and each part of one.
_ARCHITECTURES = (
    "encoder.layer attention.self.query attention.self.key attention.self.value attention.output.dense "
    f"attention.output.LayerNorm {_BERT_FEED}",
    "encoder.layer attention.attn.q attention.attn.k attention.attn.v attention.attn.o attention.LayerNorm "
    + _BERT_FEED,
    "transformer.layer attention.q_lin attention.k_lin attention.v_lin attention.out_lin sa_layer_norm "
    "ffn.lin1 ffn.lin2 output_layer_norm",
)


def padded_length(length: int) -> int:
    """It depends on the window alone, so that an answer does not depend on its batch."""
    step = max(4, 1 << max(length.bit_length() - 3, 0))
    return -(-length // step) * step


class Layout:
    """Windows, shortest first, in groups of one padded length. Only attention tells the groups apart."""

    def __init__(self, windows: Sequence[Sequence[int]], device: torch.device) -> None:
        lengths = np.array([len(window) for window in windows])
        self.padded = [padded_length(len(window)) for window in windows]
        self.shapes = [(len(list(alike)), length) for length, alike in groupby(self.padded)]
        starts = np.cumsum(self.padded) - self.padded
        is_real = np.arange(sum(self.padded)) < np.repeat(starts + lengths, self.padded)
        self.starts = torch.as_tensor(starts, device=device)
        self.is_real = [flags[0] for flags in self.groups(torch.as_tensor(is_real, device=device)[None])]

    def groups(self, flat: Tensor, firsts_only: bool = False) -> list[Tensor]:
        """Views of (copies, tokens, ...) as (copies, windows, length, ...)."""
        shapes = [(count, 1 if firsts_only else length) for count, length in self.shapes]
        sizes = [count * length for count, length in shapes]
        *parts, _filler = torch.split(flat, [*sizes, flat.shape[1] - sum(sizes)], dim=1)
        return [torch.unflatten(part, 1, shape) for part, shape in zip(parts, shapes, strict=True)]

    def means(self, states: Tensor) -> Tensor:
        """Each window's mean over its real tokens, in the first copy."""
        groups = zip(self.groups(states.float()), self.is_real, strict=True)
        return torch.cat([(own[0] * real[..., None]).sum(1) / real.sum(1, True) for own, real in groups])


class Backbone:
    def __init__(self, name: str, encoder: Encoder, is_new: bool) -> None:
        """An encoder that no model has used yet `is_new`, and is checked on a full window too."""
        from transformers.activations import ACT2FN

        self.tokenizer, self._model = encoder.tokenizer, encoder.model.requires_grad_(False)
        config, self.layers = self._model.config, _find_layers(self._model)
        refusal = InputError(
            f"{name!r} ({config.model_type}) is not built like BERT, RoBERTa, XLM-R, ELECTRA, DistilBERT or "
            f"MPNet, which are the encoders that can be adapted. Try {DEFAULT_ENCODER}."
        )
        self.ends = ([self.tokenizer.cls_token_id], [self.tokenizer.sep_token_id])
        if not self.layers or [None] in self.ends:
            raise refusal
        self.width: int = config.hidden_size
        self._heads = config.num_attention_heads
        self._activation = ACT2FN[getattr(config, "hidden_act", None) or config.activation]
        # RoBERTa counts positions from after its padding token.
        unused = getattr(self._model.embeddings, "padding_idx", -1) + 1
        longest = min(config.max_position_embeddings - unused, _LONGEST_WINDOW)
        self.window = max(length for length in range(longest + 1) if padded_length(length) <= longest)
        self.device, self.dtype = torch.device("cpu"), torch.float32
        short = self.tokenizer("No pleural effusion or pneumothorax.")["input_ids"][: self.window]
        # Longformer, for one, differs only where tokens are far apart.
        full = [short[0], *np.resize(short[1:-1], self.window - 2).tolist(), short[-1]]
        if not all(map(self._agrees_with_library, [short, full] if is_new else [short])):
            raise refusal
        self.digest = self._digest()

    @property
    def pass_tokens(self) -> int:
        """How many to run at once. A CPU is fastest on what fits its own cache."""
        return 1024 if self.device.type == "cpu" else 16_384

    def cut(self, texts: Sequence[str], bounds: Ints) -> Windows:
        """The windows of reports, of which report r has the texts `bounds[r] : bounds[r + 1]`."""
        units = self.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"] if texts else []
        return Windows.cut(units, bounds, self.window, self.ends)

    def move(self, device: torch.device, dtype: torch.dtype) -> None:
        self._model.to(device, dtype)
        self.device, self.dtype = device, dtype

    def embed(self, windows: Sequence[Sequence[int]], layout: Layout) -> Tensor:
        padding = [self.tokenizer.pad_token_id]
        tokens: list[int] = []
        for window, length in zip(windows, layout.padded, strict=True):
            tokens += [*window, *padding * (length - len(window))]
        groups = layout.groups(torch.tensor([tokens], device=self.device))
        states = torch.cat([self._model.embeddings(input_ids=group[0]).flatten(0, 1) for group in groups])
        widen = getattr(self._model, "embeddings_project", None)
        return (widen(states) if widen else states)[None]

    def run(
        self,
        depth: int,
        states: Tensor,
        layout: Layout,
        adapt: Adapt | None = None,
        firsts_only: bool = False,
    ) -> Tensor:
        """One layer. With `firsts_only` it gives each window's first token, for a fraction of the work."""
        layer = self.layers[depth]

        def through(name: str, inputs: Tensor) -> Tensor:
            outputs: Tensor = getattr(layer, name)(inputs)
            return adapt(name, inputs, outputs) if adapt else outputs

        states = _filled(states)
        keys, values = (layout.groups(through(name, states)) for name in ("key", "value"))
        states = _filled(states.index_select(1, layout.starts)) if firsts_only else states
        groups = zip(
            layout.groups(through("query", states), firsts_only), keys, values, layout.is_real, strict=True
        )
        attended = _filled(torch.cat([self._attend(*group) for group in groups], dim=1))
        states = layer.merge_norm(through("merge", attended) + states)
        final: Tensor = layer.down_norm(through("down", self._activation(through("up", states))) + states)
        return final[:, : len(layout.padded) if firsts_only else sum(layout.padded)]

    def run_frozen(self, states: Tensor, layout: Layout, depths: slice = slice(None)) -> Tensor:
        """These layers in turn, with no adapter."""
        for depth in range(len(self.layers))[depths]:
            states = self.run(depth, states, layout)
        return states

    def _attend(self, query: Tensor, key: Tensor, value: Tensor, is_real: Tensor) -> Tensor:
        copies, windows, asked, _ = query.shape
        mask = torch.where(is_real, 0.0, -torch.inf).to(self.dtype)[:, None, None]
        if relative := getattr(getattr(self._model, "encoder", None), "compute_position_bias", None):
            mask = mask + relative(key[0, :1])[:, :, :asked]
        query, key, value = (
            torch.unflatten(each, 3, (self._heads, -1)).transpose(2, 3) for each in (query, key, value)
        )
        if len(key) == len(value) == 1 and asked == 1:
            # The experts' queries meet the same keys, like the tokens of one window.
            shared = _attention(query.transpose(0, 3)[0], key[0], value[0], mask)
            return shared.permute(2, 0, 1, 3).flatten(2)
        query, key, value, mask = (
            each.expand(copies, *each.shape[1:]).flatten(0, 1) for each in (query, key, value, mask[None])
        )
        attended = _attention(query, key, value, mask)
        return attended.transpose(1, 2).reshape(copies, windows * asked, -1)

    def _agrees_with_library(self, window: list[int]) -> bool:
        """Some encoders name their parts as BERT does and compute something else."""
        layout = Layout([window], self.device)
        try:
            states = self.run_frozen(self.embed([window], layout), layout)
            expected = self._model(torch.tensor([window])).last_hidden_state
            return torch.allclose(states[:, : len(window)], expected, atol=1e-3, rtol=1e-3)
        except (AttributeError, RuntimeError, TypeError, ValueError):
            return False

    def _digest(self) -> str:
        """Of a sample of every matrix that is used, which tells one set of weights from another."""
        parts = (self._model.embeddings, *(part for layer in self.layers for part in layer))
        samples = (weights.flatten()[::101] for part in parts for weights in part.parameters())
        return hashlib.sha256(torch.cat(list(samples)).numpy().tobytes()).hexdigest()


def _filled(states: Tensor) -> Tensor:
    """With tokens added to reach a round number: a CPU compiles a bf16 product anew for each shape."""
    missing = -states.shape[1] % (16 if states.shape[1] < 512 else 64)
    return pad(states, (0, 0, 0, missing)) if missing else states


def _attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    if query.is_cuda or key.shape[2] > _SHORT_WINDOW:
        return scaled_dot_product_attention(query, key, value, mask)
    # On short windows a CPU's fused kernel takes several times as long.
    scores: Tensor = query.float() @ key.float().mT * query.shape[3] ** -0.5 + mask
    return (scores.softmax(dim=3) @ value.float()).to(query.dtype)


def _find_layers(model: Any) -> list[Layer]:
    for stack, *parts in map(str.split, _ARCHITECTURES):
        try:
            return [Layer(*attrgetter(*parts)(layer)) for layer in attrgetter(stack)(model)]
        except AttributeError:
            continue
    return []
