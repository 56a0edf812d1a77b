"""What is read from a report: three counts for each term and group."""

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


class TermCounter:
    def __init__(self, terms: TermPack, options: KeyTermOptions) -> None:
        findings = terms.pack.findings
        self.names = [f"{finding.name} [{count}]" for finding in findings for count in COUNTS]
        self._terms = terms
        self._by_mention = options.negation == "mention"
        self._focus = Patterns([Pattern("focus", (frozenset(with_word_forms(options.focus_words)),))])
        self._counts_for = np.array(
            [[one is other or one.name in other.includes for other in findings] for one in findings]
        )

    def count(self, corpus: Corpus) -> Floats:
        """Shape (reports, names). A finding that includes others is their total."""
        mentions = self._terms.mentions(corpus)
        is_kept = (
            mentions.status != ABSENT if self._by_mention else ~denying_sentences(corpus)[mentions.sentence]
        )
        is_in_focus = np.isin(mentions.sentence, self._focus.find(corpus).sentence)
        adds = np.column_stack([np.ones_like(is_kept), is_kept, is_kept & is_in_focus]).astype(np.float32)
        mention, finding = _without_overlaps(mentions, *np.nonzero(self._counts_for[mentions.finding]))
        counts = np.zeros((len(corpus), len(self._counts_for), len(COUNTS)), dtype=np.float32)
        np.add.at(counts, (corpus.sentence_reports()[mentions.sentence[mention]], finding), adds[mention])
        return counts.reshape(len(corpus), len(self.names))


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
