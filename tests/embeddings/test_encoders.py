from string import ascii_lowercase

import numpy as np
import pytest

from radsift import InputError
from radsift.embeddings.encoders import load_encoder
from radsift.embeddings.knowledge import load_knowledge


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """A tiny untrained BERT that spells Latin letters only."""
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("encoder")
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


def test_what_is_no_encoder_is_refused_with_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="holds no usable encoder"):
        load_encoder(str(tmp_path))
    with pytest.raises(InputError, match="neither a folder nor a model"):
        load_encoder("not a/valid/name")
    with pytest.raises(InputError, match="not on this computer, and Hugging Face cannot be reached"):
        load_encoder("nobody/never-downloaded")
