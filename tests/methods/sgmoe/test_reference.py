"""The networks against the same models written plainly, with peft or torch."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import torch

from radsift.core.task import Target, Task
from radsift.embeddings.windows import Windows
from radsift.methods.sgmoe.options import NeuralOptions
from radsift.methods.sgmoe.recurrent import Recurrent
from radsift.methods.sgmoe.training import Trainer

pytest.importorskip("peft")
Reference = runpy.run_path(Path(__file__).parents[3] / "benchmarks" / "sgmoe_reference.py")["Reference"]


def twins(mixture, reference):
    """Each weight of the reference, with the way to find it among the mixture's weights or gradients."""
    for number, (expert, head) in enumerate(zip(reference.experts, reference.heads, strict=True)):
        kept = reference.roles[number][1]
        yield head.weight, mixture.head, lambda ours, at=number, kept=kept: ours[at][:, kept].T
        yield head.bias, mixture.head_bias, lambda ours, at=number, kept=kept: ours[at][kept]
        for depth, layer in enumerate(expert.base_model.model.encoder.layer):
            for name in ("query", "value"):
                theirs, adapter = getattr(layer.attention.self, name), mixture.adapters[f"{depth}_{name}"]
                for half, own in ((theirs.lora_A, adapter.a), (theirs.lora_B, adapter.b)):
                    yield half.default.weight, own, lambda ours, at=number: ours[at].T
    for theirs, own in zip(reference.gate.parameters(), mixture.gate.parameters(), strict=True):
        yield theirs, own, lambda ours: ours


@pytest.mark.parametrize(("memory", "clusters"), [(None, None), (1, 9)], ids=["one pass", "several passes"])
def test_experts_outputs_loss_and_gradients_are_the_reference_s(
    learn, reports, tiny_encoder, memory, clusters
):
    options = {"preset": "paper", "encoder": tiny_encoder, "precision": "fp32", "validation": 0}
    options |= {"epochs": 1, "learning_rate": 0.003, "memory": memory, "clusters": clusters}
    method, examples = learn("sgmoe", {**options, "max_clusters": 6})
    mixture, codes = method.network, examples.codes[:, 0]
    reference = Reference(tiny_encoder, reports.texts, codes, [clusters] if clusters else range(2, 7))
    roles = zip(method.roles.owns, method.roles.holds, strict=True)
    assert [
        (list(np.flatnonzero(owns)), list(np.flatnonzero(holds))) for owns, holds in roles
    ] == reference.roles
    assert len(reference.roles) > 1

    pairs = list(twins(mixture, reference))
    assert len(pairs) == sum(weights.requires_grad for weights in reference.parameters())
    for theirs, ours, find in pairs:
        theirs.data.copy_(find(ours.data))
    expected = reference(reports.texts)[0].detach()
    np.testing.assert_allclose(np.exp(method.score(examples.corpus)[0]), expected, atol=1e-5)

    windows, rows = mixture.read(examples.corpus), np.arange(32)
    loss = reference.loss(reports.texts[:32], codes[:32])
    own_loss = mixture.loss(windows.take(rows), torch.tensor(examples.codes[:32]).long()) / 32
    assert own_loss.item() == pytest.approx(loss.item(), rel=1e-5)
    loss.backward()
    Trainer(mixture, windows, examples.codes, method.options).step(rows, rate=0.0)
    for theirs, ours, find in pairs:
        torch.testing.assert_close(find(ours.grad), theirs.grad, atol=2e-6, rtol=1e-3)
    assert all(own.abs().max() > 1e-6 for adapter in mixture.adapters.values() for own in adapter.a.grad)


def test_the_lstm_gives_what_torch_s_bidirectional_one_gives_each_window_alone():
    torch.manual_seed(0)
    task = Task((Target("label", (0, 1, 2)),))
    network = Recurrent(task, NeuralOptions(), 5, np.arange(1, 9, dtype=np.uint64)).eval()
    reference = torch.nn.LSTM(5, 5, bidirectional=True)
    backwards = {f"{name}_reverse": weights for name, weights in network.back.state_dict().items()}
    reference.load_state_dict(network.onward.state_dict() | backwards)
    units = [torch.randint(9, (length,)) for length in (7, 1, 512, 4, 2, 3, 300, 6)]
    tops = torch.stack([reference(network.vectors(unit))[0].amax(dim=0) for unit in units])
    windows = Windows.cut([unit.tolist() for unit in units], np.arange(len(units) + 1), 512)
    torch.testing.assert_close(network(windows), network.head(tops))
