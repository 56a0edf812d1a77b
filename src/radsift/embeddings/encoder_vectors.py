"""Word vectors drawn from an encoder: each word is read alone, and its tokens' outputs are averaged.

An encoder's own vocabulary has few radiology words, so a built-in list adds them. The vectors are reduced to
the directions along which those words differ most. Those that depend on no report are cached on disk.
"""

import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from radsift.core.arrays import Floats
from radsift.core.cache import cache_folder
from radsift.core.files import replacing
from radsift.core.progress import progress
from radsift.embeddings.encoders import load_encoder
from radsift.embeddings.stems import NO_TERM, stem_words
from radsift.embeddings.vectors import WordVectors, unit_length

_BATCH_WORDS = 256
_LONGEST_WORD_TOKENS = 32
# Vocabularies list common words first. Later ones are mostly names, and each costs a pass of the encoder.
_VOCABULARY_WORDS = 10_000


def draw_vectors(name: str, words: list[str], dimensions: int) -> WordVectors:
    """Vectors for the radiology list, the encoder's common words, and `words`; one word for each stem."""
    reader = _reader(name)
    extra = [
        word for word, key in zip(words, stem_words(words)[1].tolist(), strict=True) if key not in reader.keys
    ]
    drawn = reader.read(extra)
    vectors = np.concatenate([reader.public.vectors, drawn.vectors])
    return WordVectors(
        reader.public.words + drawn.words, (vectors - reader.centre) @ reader.axes[:dimensions].T
    )


class _Reader:
    """An encoder, with the vectors that do not depend on any reports."""

    def __init__(self, name: str) -> None:
        self._tokenizer, self._model = load_encoder(name, "vectors")
        lines = Path(__file__).with_name("radiology_words.txt").read_text("utf-8").splitlines()
        radiology = [word for line in lines if not line.startswith("#") for word in line.split()]
        tokens = sorted(self._tokenizer.get_vocab().items(), key=lambda item: item[1])
        own = (self._tokenizer.convert_tokens_to_string([token]).strip() for token, _ in tokens)
        common = [word.lower() for word in own if word.isalnum() and word.isascii()][:_VOCABULARY_WORDS]
        words, by_key = radiology + common, dict[int, str]()
        for word, key in zip(words, stem_words(words)[1].tolist(), strict=True):
            by_key.setdefault(key, word)
        by_key.pop(int(NO_TERM), None)
        self.keys = set(by_key)
        self.public = self.read(list(by_key.values()), is_public=True)
        sample = self.public.vectors[: len(radiology)]
        self.centre = sample.mean(axis=0)
        self.axes = np.linalg.svd(sample - self.centre, full_matrices=False)[2]

    def read(self, words: list[str], is_public: bool = False) -> WordVectors:
        """A word that the encoder cannot spell is left out."""
        encode = {"truncation": True, "max_length": _LONGEST_WORD_TOKENS}
        tokens = self._tokenizer(words, **encode)["input_ids"] if words else []
        known = [place for place, own in enumerate(tokens) if self._tokenizer.unk_token_id not in own]
        draw = self._recall if is_public else self._compute
        return WordVectors([words[place] for place in known], draw([tokens[place] for place in known]))

    def _recall(self, tokens: list[list[int]]) -> Floats:
        """A damaged file is made again. Where the cache cannot be written, training goes on without it."""
        digest = hashlib.sha256(f"{tokens}{self._model.config.to_json_string()}".encode())
        for weights in self._model.parameters():
            digest.update(weights.detach().contiguous().numpy())
        path = cache_folder("vectors") / f"{digest.hexdigest()}.safetensors"
        with suppress(OSError, SafetensorError):
            return safetensors.load(path.read_bytes())["vectors"]
        vectors = self._compute(tokens)
        with suppress(OSError), replacing(path) as draft:
            draft.write_bytes(safetensors.save({"vectors": vectors}))
        return vectors

    def _compute(self, tokens: list[list[int]]) -> Floats:
        import torch

        lengths = np.array(list(map(len, tokens)), dtype=int)
        vectors: Floats = np.zeros((len(tokens), self._model.config.hidden_size), np.float32)
        with torch.inference_mode(), progress("Drawing word vectors", len(tokens)) as advance:
            for length in np.unique(lengths):
                alike = np.flatnonzero(lengths == length)
                for rows in np.array_split(alike, -(-len(alike) // _BATCH_WORDS)):
                    batch = torch.tensor([tokens[row] for row in rows])
                    states = self._model(batch, attention_mask=torch.ones_like(batch)).last_hidden_state
                    vectors[rows] = states.mean(dim=1).numpy()
                    advance(len(rows))
        return unit_length(vectors)


# Training fits several times, and a comparison many times.
_reader = lru_cache(maxsize=1)(_Reader)
