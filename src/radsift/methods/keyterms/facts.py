"""The lung stager's facts as extra features."""

from itertools import pairwise

from radsift.core.arrays import Floats
from radsift.rules.staging.features import FACT_NAMES, stage_facts
from radsift.text.corpus import Corpus, make_analyser

NAMES = tuple(f"{name} [stager]" for name in FACT_NAMES)


def stager_facts(corpus: Corpus) -> Floats:
    """Shape (reports, NAMES). The stager reads whole texts, so it is given just the corpus's sentences."""
    spans = corpus.spans(corpus.sentences.first, corpus.sentences.end).tolist()
    texts = [
        "\n\n".join(text[start:end] for start, end in spans[first:stop])
        for text, (first, stop) in zip(corpus.texts, pairwise(corpus.sentences.bounds.tolist()), strict=True)
    ]
    return stage_facts(make_analyser().read(texts))[0]
