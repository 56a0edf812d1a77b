"""The built-in findings as mentions of a pack's own, beside those of its phrases."""

from collections.abc import Sequence

import numpy as np

from radsift.core.arrays import Flags, Ints
from radsift.core.runs import run_numbers
from radsift.extraction import records as r
from radsift.extraction.lesions import pair_rivals
from radsift.extraction.mentions import Mentions
from radsift.extraction.patterns import NO_MENTION, BareMentions
from radsift.extraction.reader import Reader, Standing
from radsift.rules.pack import Pack
from radsift.text import codes as c
from radsift.text.corpus import Corpus
from radsift.text.language import BUILT_IN_LANGUAGES

# In tokens: a place this near is quoted with its finding, as in "calculus in the kidney".
_SITE_GAP = 4


class BuiltInMentions:
    """A finding's `built_in` always count. Its `stands_for` replace its phrases in other languages."""

    def __init__(self, pack: Pack) -> None:
        self._pack, self._reader = pack, Reader(0, pack.tables)
        self._is_always_read = any(finding.built_in for finding in pack.findings)
        self._is_replaced = np.array([bool(finding.stands_for) for finding in pack.findings])
        self._counts_for: Flags | None = None

    def add(
        self, whole: Corpus, corpus: Corpus, own: BareMentions, standing: Standing
    ) -> tuple[BareMentions, Standing, Flags]:
        """`corpus` has the sentences of `whole` that the pack reads, in which it found `own`.

        Also says for each report whether it is in a language that the pack has no phrases for.
        """
        is_translated = self._is_translated(whole)
        if not (self._is_always_read or is_translated.any()):
            return own, standing, is_translated
        wanted = (is_translated | self._is_always_read)[whole.sentence_reports()]
        mentions = self._reader.read(whole.with_sentences(wanted))
        pair_rivals(mentions.rows, mentions.bounds, self._reader.catalogue.tables)
        reports = np.append(0, run_numbers(mentions.bounds))
        starts = mentions.corpus.sentences.first[mentions.rows["sentence"][1:]]
        sentences = np.append(0, np.searchsorted(corpus.sentences.first, starts))
        is_read = np.append(False, np.append(corpus.sentences.first, 0)[sentences[1:]] == starts)
        at, columns = self._choose(mentions, is_read, is_translated[reports])
        rows, own_reports = mentions.rows[at], run_numbers(own.bounds)

        # Where the pack's own phrase has the same words, that mention stands for both.
        is_kept = ~(is_translated[own_reports] & self._is_replaced[own.finding])
        twins = _twins(own, is_kept, rows, columns)
        numbers = np.where(twins == NO_MENTION, len(own.first) + np.arange(len(at)), twins)
        rivals = np.append(numbers, NO_MENTION)[_find(at, columns, rows["rival"])]
        is_overruled = np.append(standing.is_overruled, rows["overruled_by"] > 0)
        is_overruled[numbers[rows["overruled_by"] > 0]] = True
        is_overruled[
            numbers[(rows["overruled_by"] == 0) & ~np.append(standing.is_overruled, False)[twins]]
        ] = False
        rival = np.append(standing.rival, rivals)
        rival[numbers[rivals != NO_MENTION]] = rivals[rivals != NO_MENTION]

        is_normal = (rows["kind"] & r.NORMAL != 0) & (rows["status"] == c.PRESENT)
        added = (
            *_spans(mentions, rows),
            columns,
            sentences[at],
            np.where(is_normal, c.ABSENT, rows["status"]),
            rows["cue"],
        )
        owners = np.append(own_reports, reports[at])
        order = np.flatnonzero(np.append(is_kept, twins == NO_MENTION))
        order = order[np.argsort(owners[order], kind="stable")]
        places = np.full(len(owners) + 1, NO_MENTION)
        places[order] = np.arange(len(order))
        first, end, finding, sentence, status, cue = (
            np.append(old, new).astype(np.int32)[order] for old, new in zip(own, added, strict=False)
        )
        bounds = np.searchsorted(owners[order], np.arange(len(corpus) + 1))
        is_ambiguous = np.append(own.is_ambiguous, np.zeros(len(at), dtype=bool))[order]
        merged = BareMentions(first, end, finding, sentence, status, cue, bounds, is_ambiguous)
        return merged, Standing(is_overruled[order], places[rival[order]]), is_translated

    def _is_translated(self, corpus: Corpus) -> Flags:
        if not (self._is_replaced.any() and self._pack.written_in):
            return np.zeros(len(corpus), dtype=bool)
        names, language = corpus.languages()
        is_other = np.array(
            [name not in self._pack.written_in for name in (*names, *BUILT_IN_LANGUAGES[::-1])]
        )
        # The NO_SIGN values count from the end, and stand for the built-in pair.
        return np.asarray(is_other[language])

    def _choose(self, mentions: Mentions, is_read: Flags, is_translated: Flags) -> tuple[Ints, Ints]:
        """Each row with each of the pack's findings that it counts for."""
        if self._counts_for is None:
            known = self._reader.catalogue
            lists = [(each.built_in, each.built_in + each.stands_for) for each in self._pack.findings]
            self._counts_for = (
                np.array([[known.kinds_of(*names) for names in both] for both in lists])
                .transpose(1, 2, 0)
                .copy()
            )
        table, rows = self._counts_for, mentions.rows
        # A word counts as its finding, or as itself where the pack names a plain concept such as `device`.
        is_plain = rows["concept"] < self._reader.catalogue.first_finding
        way, finding, concept = is_translated.astype(int), rows["finding"], rows["concept"] * is_plain
        is_used = np.asarray(table.any(axis=2))
        at = np.flatnonzero(is_read & (is_used[way, finding] | is_used[way, concept]))
        counts = table[way[at], finding[at]] | table[way[at], concept[at]]
        places, columns = np.divmod(np.flatnonzero(counts), table.shape[2])  # Much quicker than `nonzero`.
        return at[places], columns


def _find(rows: Ints, columns: Ints, wanted: Ints) -> Ints:
    """For each pair, the one with the row `wanted` and the same column, or NO_MENTION."""
    keys, others = (each.astype(np.int64) << 32 | columns for each in (rows, wanted))
    places = np.searchsorted(keys, others)
    return np.where(np.append(keys, -1)[places] == others, places, NO_MENTION)


def _twins(own: BareMentions, is_kept: Flags, rows: r.Table, columns: Ints) -> Ints:
    """For each row, the mention of the same finding that shares a token with it, or NO_MENTION."""
    kept = np.flatnonzero(is_kept)
    kept = kept[np.lexsort((own.first[kept], own.finding[kept]))]
    keys = own.finding[kept].astype(np.int64) << 32 | own.first[kept]
    last = np.append(NO_MENTION, kept)[np.searchsorted(keys, columns.astype(np.int64) << 32 | rows["end"])]
    is_same = (np.append(own.finding, -1)[last] == columns) & (np.append(own.end, 0)[last] > rows["first"])
    return np.where(is_same, last, NO_MENTION)


def _spans(mentions: Mentions, rows: r.Table) -> Sequence[Ints]:
    words = mentions.words
    first, end = words["first"][rows["site_first"]], words["end"][rows["site_last"]]
    is_near = (rows["site_first"] > 0) & (words["sentence"][rows["site_first"]] == rows["sentence"])
    is_near &= (first - rows["end"] <= _SITE_GAP) & (rows["first"] - end <= _SITE_GAP)
    return (
        np.where(is_near, np.minimum(first, rows["first"]), rows["first"]),
        np.where(is_near, np.maximum(end, rows["end"]), rows["end"]),
    )
