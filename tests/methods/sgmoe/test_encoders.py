"""Which encoders can be adapted, how a saved model finds its own, and where it runs."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers

import radsift
from radsift import InputError, ModelError, ReportClassifier
from radsift.embeddings.devices import pick_device, pick_dtype
from radsift.embeddings.encoders import load_encoder
from radsift.methods.sgmoe.trunk import Trunk
from radsift.text.corpus import make_analyser


def save_architecture(kind, tiny_encoder, folder, **more):
    shutil.copytree(tiny_encoder, folder, dirs_exist_ok=True)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 16}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=200, max_position_embeddings=66, initializer_range=0.15, **sizes, **more
    )
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("kind", ["roberta", "xlm-roberta", "distilbert", "mpnet", "electra"])
def test_untrained_experts_encode_as_the_library_does(kind, learn, quick, tiny_encoder, tmp_path):
    folder = save_architecture(kind, tiny_encoder, tmp_path)
    options = {"encoder": folder, "epochs": 1, "learning_rate": 1e-12, "by": "report", "pooling": "mean"}
    method, examples = learn("sgmoe", {**quick, **options, "clusters": 2})
    tokenizer, model = load_encoder(folder)
    expected = model(**tokenizer(examples.corpus.texts, padding=True, return_tensors="pt")).last_hidden_state
    encodings, _ = method.network.encode(method.network.read(examples.corpus))
    torch.testing.assert_close(encodings[:, -1], expected[:, 0], atol=1e-4, rtol=1e-4)
    assert np.isfinite(method.score(make_analyser().read(["effusion " * 128]))).all()


@pytest.mark.parametrize(
    ("kind", "more"),
    [
        ("albert", {}),
        ("roformer", {"embedding_size": 32}),
        ("longformer", {"attention_window": 64}),
        ("luke", {"entity_vocab_size": 4}),
    ],
)
def test_an_encoder_that_computes_something_else_is_refused(kind, more, learn, tiny_encoder, tmp_path):
    with pytest.raises(InputError, match=rf"\({kind}\) is not built like BERT"):
        learn("encoder", {"encoder": save_architecture(kind, tiny_encoder, tmp_path, **more)})


@pytest.mark.parametrize(
    "name",
    [
        "sentence-transformers/all-MiniLM-L6-v2",
        "FacebookAI/roberta-base",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    ],
)
def test_a_published_encoder_learns_and_loads_without_a_network(name, learn, monkeypatch):
    try:
        method, examples = learn("sgmoe", {"encoder": name, "epochs": 4, "batch": 16, "clusters": 2})
    except InputError as error:
        if "cannot be reached" not in str(error):
            raise
        pytest.skip(f"{name} cannot be had.")
    scores = method.score(examples.corpus)
    assert (scores[0].argmax(axis=1) == examples.codes[:, 0]).mean() > 0.9
    assert len(method.describe().facts["encoder revision"]) == 40
    attempts = []
    monkeypatch.setattr("socket.socket.connect", lambda *address: attempts.append(address))
    loaded = type(method)(method.task, method.options, method.arrays)
    np.testing.assert_allclose(loaded.score(examples.corpus), scores, atol=1e-4)
    assert not attempts


def test_an_unknown_encoder_and_a_missing_network_are_named(learn, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="neither a folder nor a model"):
        learn("sgmoe", {"encoder": "./no such folder"})
    with pytest.raises(InputError, match="Hugging Face cannot be reached"):
        learn("sgmoe", {"encoder": "nobody/never-downloaded"})


def test_an_encoder_copied_without_its_tokenizer_is_refused(learn, tiny_encoder, tmp_path):
    shutil.copytree(tiny_encoder, tmp_path / "copy", ignore=shutil.ignore_patterns("tok*", "vocab*"))
    with pytest.raises(InputError, match="tokenizer"):
        learn("encoder", {"encoder": tmp_path / "copy"})


def test_a_model_finds_its_moved_encoder_and_takes_no_other(
    reports, quick, tiny_encoder, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_encoder, "here")
    model = ReportClassifier("encoder", options={**quick, "encoder": "here", "epochs": 1})
    model.fit(reports.texts, reports.labels).save("model")
    (tmp_path / "here").rename("there")
    with pytest.raises(ModelError, match=r"needs its encoder.*RADSIFT_ENCODER"):
        radsift.load("model").predict(reports.texts)
    monkeypatch.setenv("RADSIFT_ENCODER", save_architecture("bert", tiny_encoder, tmp_path / "other"))
    with pytest.raises(ModelError, match="has other weights"):
        radsift.load("model").predict(reports.texts)
    monkeypatch.setenv("RADSIFT_ENCODER", "there")
    np.testing.assert_allclose(
        radsift.load("model").predict_proba(reports.texts), model.predict_proba(reports.texts)
    )


def test_running_out_of_gpu_memory_says_what_to_do(learn, quick, monkeypatch):
    method, examples = learn("encoder", {**quick, "epochs": 1})

    def fail(*arguments):
        raise torch.cuda.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    monkeypatch.setattr(Trunk, "read", fail)
    for work in (lambda: learn("sgmoe", quick), lambda: method.score(examples.corpus)):
        with pytest.raises(InputError, match=r"GPU ran out of memory.*memory=256.*RADSIFT_DEVICE=cpu"):
            work()


def test_a_gpu_is_picked_unless_the_user_names_another_device(monkeypatch):
    old_card = {
        "is_available": lambda: True,
        "device_count": lambda: 1,
        "get_device_capability": lambda _: (7, 5),
    }
    monkeypatch.setattr(torch, "cuda", SimpleNamespace(**old_card))
    monkeypatch.delenv("RADSIFT_DEVICE", raising=False)
    assert pick_device() == torch.device("cuda:0")
    assert pick_dtype(pick_device(), "auto") == torch.float32
    monkeypatch.setenv("RADSIFT_DEVICE", "CPU")
    assert pick_device() == torch.device("cpu")
    monkeypatch.setenv("RADSIFT_DEVICE", "cuda:1")
    with pytest.raises(InputError, match="has only: cuda:0"):
        pick_device()
