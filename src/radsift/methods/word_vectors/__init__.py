"""Word vectors, pooled and passed to a classifier: KB-MWE and the methods that its paper compares it with."""

from radsift.methods.word_vectors.kbmwe import KbMwe
from radsift.methods.word_vectors.rivals import Cbow, FastText, GloVe, SkipGram

__all__ = ["Cbow", "FastText", "GloVe", "KbMwe", "SkipGram"]
