"""The lung stager's facts as extra features."""

from radsift.core.arrays import Floats
from radsift.rules.staging.features import FACT_NAMES, stage_facts
from radsift.text.corpus import Corpus

NAMES = tuple(f"{name} [stager]" for name in FACT_NAMES)


def stager_facts(corpus: Corpus) -> Floats:
    """Shape (reports, NAMES)."""
    return stage_facts(corpus)[0]
