"""`kbmwe`: knowledge-based medical word embeddings (Shetty, Ananthanarayana and Mahale 2023).

GloVe's loss on the cohort, with word vectors started from a knowledge base and pulled towards it: see
`embeddings.glove`. The paper's equation 5 is that loss with the base's vectors in place of the word vectors,
which is an infinite pull. What it learns is the context vectors, so `preset=paper` adds them. Without them
it is the plain look-up of equation 6.

A word too rare to keep is left out of the loss and keeps the base's vector exactly, so the saved vectors
do not tell whether the cohort had it.
"""

import numpy as np

from radsift.core.arrays import Flags
from radsift.core.card import ModelCard
from radsift.core.errors import InputError
from radsift.embeddings.encoders import DEFAULT_ENCODER
from radsift.embeddings.glove import count_pairs, fit_towards
from radsift.embeddings.knowledge import load_knowledge
from radsift.methods.word_vectors.base import Embedding, WordVectorMethod
from radsift.methods.word_vectors.cohort import Cohort
from radsift.methods.word_vectors.options import KnowledgeOptions
from radsift.text.lookup import MISSING, look_up, make_lookup


class KbMwe(WordVectorMethod):
    options_type = KnowledgeOptions

    @classmethod
    def embed(cls, cohort: Cohort, options: KnowledgeOptions, seed: int) -> Embedding:
        base = load_knowledge(options.knowledge, cohort.spellings, options.base_words, options.dimensions)
        in_base = look_up(make_lookup(base.keys), cohort.terms.keys)
        card = _coverage(cohort, in_base != MISSING, options.knowledge)
        rows = in_base[cohort.common]
        start = base.vectors[rows] * (rows != MISSING)[:, np.newaxis]
        pairs = count_pairs(cohort.ids, cohort.bounds, len(rows), options.window)
        pull = np.inf if options.frozen else options.pull
        learned = fit_towards(pairs, start, pull, options.passes, seed, options.context)
        others = np.setdiff1d(np.arange(len(base.keys)), rows)
        return Embedding(
            np.concatenate([cohort.keys, base.keys[others]]),
            cohort.names + [base.words[row] for row in others.tolist()],
            np.concatenate([learned, base.vectors[others]]),
            card=card,
        )


def _coverage(cohort: Cohort, is_covered: Flags, source: str) -> ModelCard:
    if not is_covered.any():
        raise InputError(
            f"The knowledge base {source} has no word in common with the reports. "
            "Name one in their language, or use the method glove."
        )
    coverage = (
        f"{is_covered.sum():,} of the reports' {len(is_covered):,} stems ({is_covered.mean():.0%}), "
        f"which make up {is_covered[cohort.terms.ids].mean():.1%} of their words"
    )
    notes = [f"The knowledge base covers {coverage}."]
    if source == DEFAULT_ENCODER:
        notes.insert(
            0, f"The knowledge base was drawn from {source}. Name another with --set knowledge=FILE."
        )
    return ModelCard("", {"knowledge base covers": coverage}, tuple(notes))
