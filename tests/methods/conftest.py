from string import ascii_lowercase, digits

import pytest

_WORDS = (
    "no the is are of and in with there left right lung lungs lobe lower upper heart size normal clear "
    "pleural effusion pneumothorax consolidation nodule opacity enlarged small large mild acute focal "
    "pneumonia"
)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of an untrained two-layer BERT with a window of 64 tokens. It spells Latin letters only."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("tiny_encoder")
    letters = [*ascii_lowercase, *digits]
    pieces = [*_WORDS.split(), *letters, *(f"##{letter}" for letter in letters), ".", ","]
    (folder / "vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces]))
    BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    config = BertConfig(
        vocab_size=len(pieces) + 5,
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        max_position_embeddings=64,
        initializer_range=0.15,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def checkpoints(user_cache):
    return user_cache / "training"
