import shutil
import threading
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from radsift import InputError
from radsift.embeddings.encoders import load_encoder
from radsift.embeddings.knowledge import load_knowledge


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp("encoder"))


def make_encoder(folder):
    """A tiny untrained BERT that spells Latin letters only."""
    from transformers import BertConfig, BertModel, BertTokenizer

    pieces = [*ascii_lowercase, *(f"##{letter}" for letter in ascii_lowercase)]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "garden", *pieces]
    (folder / "vocab.txt").write_text("\n".join(vocabulary))
    BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    BertModel(BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(folder)
    return str(folder)


def test_vectors_are_drawn_for_its_words_radiology_s_and_the_cohort_s(encoder):
    base = load_knowledge(encoder, ["quokka", "effusions", "胸"], limit=10, dimensions=8)
    assert {"garden", "bronchiectasis", "effusion", "quokka"} <= set(base.words)
    assert not {"胸", "effusions", "a"} & set(base.words)
    assert base.vectors.shape == (len(set(base.keys)), 8)


def test_one_cohort_leaves_no_trace_in_the_next_base(encoder):
    first, second = (load_knowledge(encoder, words, 10, 8) for words in (["quokka"], []))
    assert first.words == [*second.words, "quokka"]
    np.testing.assert_allclose(first.vectors[:-1], second.vectors, atol=1e-5)


def test_the_cache_changes_no_vector_and_holds_no_word_of_a_cohort(encoder, user_cache, tmp_path):
    def draw(name, words=()):
        return load_knowledge(str(shutil.copytree(encoder, tmp_path / name)), list(words), 10, 8).vectors

    first = draw("first", ["quokka"])[:-1]
    (file,) = (user_cache / "vectors").iterdir()
    kept, written = file.read_bytes(), file.stat().st_mtime_ns
    np.testing.assert_allclose(draw("recalled"), first, atol=1e-5)
    assert file.stat().st_mtime_ns == written

    file.write_bytes(kept[:100])
    np.testing.assert_allclose(draw("damaged"), first, atol=1e-5)
    assert file.read_bytes() == kept

    shutil.rmtree(user_cache)
    user_cache.touch()
    np.testing.assert_allclose(draw("unwritable"), first, atol=1e-5)


def test_other_weights_get_vectors_of_their_own(tmp_path_factory):
    folders = (make_encoder(tmp_path_factory.mktemp("encoder")) for _ in range(2))
    first, second = (load_knowledge(folder, [], 10, 8).vectors for folder in folders)
    assert not np.allclose(first, second, atol=0.01)


def test_what_is_no_encoder_is_refused_with_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="holds no usable encoder"):
        load_encoder(str(tmp_path))
    with pytest.raises(InputError, match="neither a folder nor a model"):
        load_encoder("not a/valid/name")
    with pytest.raises(InputError, match="not on this computer, and Hugging Face cannot be reached"):
        load_encoder("nobody/never-downloaded")


def test_an_unreachable_hub_is_asked_once(monkeypatch):
    asked = []

    def refuse(*arguments, **settings):
        asked.append(arguments)
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", refuse)
    monkeypatch.setattr("huggingface_hub.file_download.get_hf_file_metadata", refuse)
    with pytest.raises(InputError, match="not on this computer"):
        load_encoder("nobody/no-such-encoder")
    assert len(asked) == 1


def without_weights(encoder, folder, part):
    file = shutil.copytree(encoder, folder) / "model.safetensors"
    save_file({key: each for key, each in load_file(file).items() if part not in key}, file)
    return str(folder)


def test_missing_or_damaged_weights_are_refused_but_the_unused_pooler_s(encoder, tmp_path):
    assert (
        load_encoder(without_weights(encoder, tmp_path / "masked", "pooler")).model.config.hidden_size == 16
    )
    with pytest.raises(InputError, match=r"lacks 2 of its weights, such as encoder\.layer\.0\..*query"):
        load_encoder(without_weights(encoder, tmp_path / "part", "query"))
    (tmp_path / "part" / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="holds no usable encoder"):
        load_encoder(str(tmp_path / "part"))


@pytest.fixture
def snapshot(encoder, tmp_path, monkeypatch):
    """The encoder in the hub's cache, as somebody/tiny."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", False)
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    cached, commit = tmp_path / "models--somebody--tiny", "a" * 40
    (cached / "refs").mkdir(parents=True)
    (cached / "refs" / "main").write_text(commit)
    return Path(shutil.copytree(encoder, cached / "snapshots" / commit))


@pytest.fixture
def lookups(monkeypatch):
    """The hosts that were asked for. None is reached."""
    hosts = []

    def refuse(host, *arguments, **settings):
        hosts.append(host)
        raise ConnectionError

    monkeypatch.setattr("socket.getaddrinfo", refuse)
    return hosts


@pytest.mark.parametrize("weights", ["model.safetensors", "pytorch_model.bin"])
def test_a_cached_encoder_is_loaded_without_the_hub_or_telemetry(weights, snapshot, lookups):
    import torch
    from huggingface_hub.utils import build_hf_headers

    if weights.endswith(".bin"):
        arrays = load_file(snapshot / "model.safetensors")
        torch.save({key: torch.tensor(each) for key, each in arrays.items()}, snapshot / weights)
        (snapshot / "model.safetensors").unlink()
    assert "garden" in load_encoder("somebody/tiny").tokenizer.get_vocab()
    assert not [thread for thread in threading.enumerate() if "conversion" in thread.name]
    assert not lookups
    assert "torch" not in build_hf_headers(token=False)["user-agent"]


def test_the_hub_is_asked_for_the_rest_of_a_broken_download(snapshot, lookups):
    for file in [*snapshot.glob("tok*"), *snapshot.glob("vocab*")]:
        file.unlink()
    with pytest.raises(InputError, match="no tokenizer files"):
        load_encoder("somebody/tiny")
    assert lookups
