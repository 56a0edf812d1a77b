"""The stager's facts as numbers, for methods that learn."""

import numpy as np

from radsift.core.arrays import Floats
from radsift.rules.staging import vocabulary as v
from radsift.rules.staging.categories import RANKS, categorise
from radsift.rules.staging.facts import OTHER_LOBE, OTHER_LUNG, SAME_LOBE, SAME_SIDE, Facts, read_facts
from radsift.rules.staging.reasons import n_reasons
from radsift.text.codes import BODY_SECTIONS
from radsift.text.corpus import Corpus

FACT_NAMES = (
    *("tumour size", "solid size", "T2 invasion", "T3 invasion", "T4 invasion", "collapse"),
    *("nodule in same lobe", "nodule in other lobe", "nodule in other lung", "pleural or pericardial spread"),
    *("N1 nodes", "N2 nodes", "N3 nodes", "distant organ systems", "distant metastases"),
    *("guideline T", "guideline N", "guideline M"),
)
_NODULES = ((SAME_LOBE, SAME_SIDE), (OTHER_LOBE,), (OTHER_LUNG,))


def stage_facts(corpus: Corpus) -> tuple[Floats, tuple[str, ...]]:
    """A (reports, facts) array, and the facts' names. The body of each of the corpus's texts is read anew.

    Sizes are in mm, findings are certainties from 0 to 1, and the 8th edition's categories are ranks.
    A size or a finding that a report does not give is 0.
    """
    chunks = v.vocabulary().analyser.read_chunks(corpus.texts)
    rows = [_row(facts) for chunk in chunks for facts in read_facts(chunk.only(BODY_SECTIONS))]
    return np.array(rows, dtype=np.float32).reshape(-1, len(FACT_NAMES)), FACT_NAMES


def _row(facts: Facts) -> list[float]:
    primary, deposits, nodes = facts.primary, facts.count_distant(v.POSSIBLE), n_reasons(facts, 8)
    structures = v.data("tables")["invasion"].values()
    certainties = [
        *([each.certainty for each in facts.invasions if each.name in names] for names in structures),
        [each.certainty for each in facts.collapses],
        *([each.certainty for each in facts.nodules if each.name in places] for places in _NODULES),
        [each.certainty for each in facts.serosal],
        *([each.certainty for each in nodes if each.label == name] for name in ("N1", "N2", "N3")),
    ]
    return [
        *((primary.whole or 0, primary.solid or 0) if primary else (0, 0)),
        *(max(found, default=0) / v.CERTAIN for found in certainties),
        len(deposits),
        sum(max(number, 1) for number in deposits.values()),
        *(RANKS[each.label] for each in categorise(facts, 8)[:3]),
    ]
