"""Reports whose class is told by a word that only an encoder's knowledge links to the training words."""

from string import ascii_lowercase
from types import SimpleNamespace

import numpy as np
import pytest

KINDS = ("infection", "tumour", "trauma")


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """Each class has 150 made-up words, which lie close together in a small encoder. A report has one."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("knowing_encoder")
    words = ["".join(letters) for letters in random.choice(list(ascii_lowercase), (450, 9))]
    places = ["left", "right", "upper", "lower", "central", "outer"]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "there", "is", "in", "the", "zone", *places]
    BertTokenizer({piece: at for at, piece in enumerate([*pieces, *words])}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        model = BertModel(BertConfig(vocab_size=len(pieces) + len(words), **sizes))
        model.embeddings.word_embeddings.weight[len(pieces) :] += torch.randn(3, 16).repeat_interleave(150, 0)
        model.save_pretrained(folder)

    def reports(count, seed):
        draws = np.random.default_rng(seed).integers([len(words), 6, 6], size=(count, 3)).tolist()
        texts = [f"There is {words[word]} in the {places[a]} {places[b]} zone." for word, a, b in draws]
        return texts, [KINDS[word // 150] for word, _, _ in draws]

    return SimpleNamespace(encoder=str(folder), reports=reports)
