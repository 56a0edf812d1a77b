"""A knowledge base: word vectors from a file or an encoder, matched to reports by their words' stems."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Floats, Hashes
from radsift.core.errors import InputError
from radsift.embeddings.encoder_vectors import draw_vectors
from radsift.embeddings.stems import NO_TERM, stem_words
from radsift.embeddings.vector_files import read_vectors
from radsift.embeddings.vectors import WordVectors, unit_length

_FILE_SUFFIXES = (".txt", ".vec", ".bin", ".gz", ".zip", ".tsv", ".csv", ".glove", ".w2v")


class Knowledge(NamedTuple):
    """For each stem: its key, the base's first word with that stem, and that word's vector at unit length."""

    keys: Hashes
    words: list[str]
    vectors: Floats


def load_knowledge(source: str, wanted: list[str], limit: int, dimensions: int) -> Knowledge:
    """Of a file, the first `limit` stems and any later ones of `wanted` words. Files list common words first.

    An encoder's vectors cover the `wanted` words too, and are reduced to `dimensions`.
    """
    path = Path(source).expanduser()
    if path.is_file():
        base = _read_stems(path, set(stem_words(wanted)[1].tolist()), limit)
    elif not path.is_dir() and (path.suffix.lower() in _FILE_SUFFIXES or path.anchor or source[0] == "."):
        raise InputError(f"The knowledge base {source} does not exist.")
    else:
        base = draw_vectors(source, wanted, dimensions)
    rows = np.flatnonzero(base.vectors.any(axis=1))
    words = [base.words[row] for row in rows.tolist()]
    return Knowledge(stem_words(words)[1], words, unit_length(base.vectors[rows]))


def _read_stems(path: Path, wanted: set[int], limit: int) -> WordVectors:
    taken = {int(NO_TERM)}

    def choose(words: list[str]) -> list[int]:
        places = []
        for place, key in enumerate(stem_words(words)[1].tolist()):
            if key not in taken and (len(taken) <= limit or key in wanted):
                taken.add(key)
                places.append(place)
        return places

    return read_vectors(path, choose)
