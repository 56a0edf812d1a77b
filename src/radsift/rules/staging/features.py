"""The stager's facts as numbers, for methods that learn."""

from itertools import pairwise

import numpy as np

from radsift.core.arrays import Floats
from radsift.rules.staging import tables as t
from radsift.rules.staging.categories import RANKS, categorise
from radsift.rules.staging.facts import OTHER_LOBE, OTHER_LUNG, SAME_LOBE, SAME_SIDE, Facts, read_facts
from radsift.rules.staging.reasons import n_reasons
from radsift.text.corpus import Corpus, make_analyser

FACT_NAMES = (
    *("tumour size", "solid size", "T2 invasion", "T3 invasion", "T4 invasion", "collapse"),
    *("nodule in same lobe", "nodule in other lobe", "nodule in other lung", "pleural or pericardial spread"),
    *("N1 nodes", "N2 nodes", "N3 nodes", "distant organ systems", "distant metastases"),
    *("guideline T", "guideline N", "guideline M"),
)
_NODULES = ((SAME_LOBE, SAME_SIDE), (OTHER_LOBE,), (OTHER_LUNG,))


def stage_facts(corpus: Corpus) -> tuple[Floats, tuple[str, ...]]:
    """A (reports, facts) array, and the facts' names, from the sentences that the corpus holds.

    Sizes are in mm, findings are certainties from 0 to 1, and the 8th edition's categories are ranks.
    A size or a finding that a report does not give is 0.
    """
    # A saved model's own language tables may be too old to grade hedges, so the sentences are analysed anew.
    spans = corpus.spans(corpus.sentences.first, corpus.sentences.end).tolist()
    texts = [
        "\n\n".join(text[start:end] for start, end in spans[first:stop])
        for text, (first, stop) in zip(corpus.texts, pairwise(corpus.sentences.bounds.tolist()), strict=True)
    ]
    rows = [_row(facts) for chunk in make_analyser().read_chunks(texts) for facts in read_facts(chunk)]
    return np.array(rows, dtype=np.float32).reshape(-1, len(FACT_NAMES)), FACT_NAMES


def _row(facts: Facts) -> list[float]:
    primary, deposits, nodes = facts.primary, facts.count_distant(t.POSSIBLE), n_reasons(facts, 8)
    structures = t.TABLES["invasion"].values()
    certainties = [
        *([each.certainty for each in facts.invasions if each.name in names] for names in structures),
        [each.certainty for each in facts.collapses],
        *([each.certainty for each in facts.nodules if each.name in places] for places in _NODULES),
        [each.certainty for each in facts.serosal],
        *([each.certainty for each in nodes if each.label == name] for name in ("N1", "N2", "N3")),
    ]
    return [
        *((primary.whole or 0, primary.solid or 0) if primary else (0, 0)),
        *(max(found, default=0) / t.CERTAIN for found in certainties),
        len(deposits),
        sum(max(number, 1) for number in deposits.values()),
        *(RANKS[each.label] for each in categorise(facts, 8)[:3]),
    ]
