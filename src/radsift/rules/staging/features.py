"""The stager's facts as numbers, for methods that learn."""

from itertools import pairwise

import numpy as np

from radsift.core.arrays import Floats
from radsift.rules.staging import lesions as ls
from radsift.rules.staging import tables as t
from radsift.rules.staging.categories import RANKS, categorise
from radsift.rules.staging.facts import Facts, read_facts, unpack
from radsift.rules.staging.reasons import count_distant, invaded, n_reasons
from radsift.text.corpus import Corpus, make_analyser

FACT_NAMES = (
    *("tumour size", "solid size", "T2 invasion", "T3 invasion", "T4 invasion", "collapse"),
    *("nodule in same lobe", "nodule in other lobe", "nodule in other lung", "pleural or pericardial spread"),
    *("N1 nodes", "N2 nodes", "N3 nodes", "distant organ systems", "distant metastases"),
    *("guideline T", "guideline N", "guideline M"),
)
_KINDS = ([ls.COLLAPSE], [ls.SAME_LOBE, ls.SAME_LUNG], [ls.OTHER_LOBE], [ls.OTHER_LUNG], [ls.SEROSAL])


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
    rows = [_row(facts) for chunk in make_analyser().read_chunks(texts) for facts in read_facts(chunk)[1]]
    return np.array(rows, dtype=np.float32).reshape(-1, len(FACT_NAMES)), FACT_NAMES


def _row(facts: Facts) -> list[float]:
    tumour, nodes, distant = map(unpack, facts.facts)
    deposits, reasons, both = (
        count_distant(distant, t.POSSIBLE),
        n_reasons(facts.side, nodes, 8),
        tumour + distant,
    )
    certainties = [
        *(
            [each[3] for each in tumour if invaded(*each[:2]) in names]
            for names in t.TABLES["invasion"].values()
        ),
        *([each[3] for each in both if each[0] in kinds] for kinds in _KINDS),
        *([each.certainty for each in reasons if each.label == name] for name in ("N1", "N2", "N3")),
    ]
    return [
        *(facts.primary.whole, max(facts.primary.solid, 0)),
        *(max(found, default=0) / t.CERTAIN for found in certainties),
        *(len(deposits), sum(max(number, 1) for number in deposits.values())),
        *(RANKS[each.label] for each in categorise(facts, 8)[0][:3]),
    ]
