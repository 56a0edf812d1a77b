"""What is read from a report: three counts for each term and group, and the levels of N and M."""

import numpy as np

from radsift.core.arrays import Floats, Ints
from radsift.extraction.patterns import BareMentions, Pattern, Patterns
from radsift.extraction.summaries import denying_sentences
from radsift.methods.keyterms.options import KeyTermOptions
from radsift.rules.term_pack import TermPack
from radsift.text.codes import ABSENT
from radsift.text.corpus import Corpus
from radsift.text.word_forms import with_word_forms

COUNTS = ("all", "not negated", "focus")
SIZE = "largest size in mm [stated, or else estimated]"

# The findings of a lung pack that give the levels.
_STAGING = ("N1 terms", "N2 terms", "N3 terms", "M1a terms", "M1c terms", "metastasis")


class TermCounter:
    def __init__(self, terms: TermPack, options: KeyTermOptions) -> None:
        findings = terms.pack.findings
        self.names = [f"{finding.name} [{count}]" for finding in findings for count in COUNTS]
        places = {finding.name: at for at, finding in enumerate(findings)}
        self._staging = [places[name] for name in _STAGING] if places.keys() >= set(_STAGING) else []
        self.levels = 2 if self._staging else 0
        self._terms = terms
        self._by_mention = options.negation == "mention"
        self._focus = Patterns([Pattern("focus", (frozenset(with_word_forms(options.focus_words)),))])
        self._counts_for = np.array(
            [[one is other or one.name in other.includes for other in findings] for one in findings]
        )

    def count(self, corpus: Corpus) -> Floats:
        """Shape (reports, names). A finding that includes others is their total."""
        return self.read(corpus)[0]

    def read(self, corpus: Corpus) -> tuple[Floats, Floats]:
        """The counts, and each report's levels of N and M, from 0 to 3, if the pack has their terms."""
        mentions = self._terms.mentions(corpus)
        is_kept = (
            mentions.status != ABSENT if self._by_mention else ~denying_sentences(corpus)[mentions.sentence]
        )
        is_in_focus = np.isin(mentions.sentence, self._focus.find(corpus).sentence)
        is_spread = is_kept & np.isin(mentions.finding, self._staging[-1:])
        is_by_spread = np.isin(mentions.sentence, mentions.sentence[is_spread])
        adds = np.column_stack(
            [np.ones_like(is_kept), is_kept, is_kept & is_in_focus, is_kept & is_by_spread]
        )
        mention, finding = _without_overlaps(mentions, *np.nonzero(self._counts_for[mentions.finding]))
        counts = np.zeros((len(corpus), len(self._counts_for), adds.shape[1]), dtype=np.float32)
        np.add.at(
            counts,
            (corpus.sentence_reports()[mentions.sentence[mention]], finding),
            adds[mention].astype(np.float32),
        )
        levels = (
            _levels(counts[:, self._staging]) if self._staging else np.empty((len(corpus), 0), np.float32)
        )
        return counts[..., : len(COUNTS)].reshape(len(corpus), len(self.names)), levels


def _levels(counts: Floats) -> Floats:
    """N is the highest group of sites beside a focus word, and M counts the sites beside "metastasis"."""
    nodes = ((counts[:, :3, COUNTS.index("focus")] > 0) * np.arange(1, 4)).max(axis=1)
    in_chest, distant = counts[:, 3:5, -1].T
    return np.column_stack([nodes, np.select([distant > 1, distant > 0, in_chest > 0], [3, 2, 1])]).astype(
        np.float32
    )


def _without_overlaps(mentions: BareMentions, mention: Ints, finding: Ints) -> tuple[Ints, Ints]:
    """Words count once for a finding, even if it lists both "pleural effusion" and "effusion"."""
    order = np.lexsort((mentions.first[mention], mentions.sentence[mention], finding))
    mention, finding = mention[order], finding[order]
    is_fresh = np.diff(finding, prepend=-1) | np.diff(mentions.sentence[mention], prepend=-1) != 0
    # Lifting each sentence's places above the last one's lets one running maximum serve them all.
    lift = np.cumsum(is_fresh) * mentions.end.max(initial=0)
    reached = np.maximum.accumulate(np.append(0, lift + mentions.end[mention]))[:-1]
    is_apart = lift + mentions.first[mention] >= reached
    return mention[is_apart], finding[is_apart]
