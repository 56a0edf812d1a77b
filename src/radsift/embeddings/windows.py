"""Reports as runs of token numbers that fit a network's window. Nothing is lost; copies are read once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from radsift.core.arrays import Ints
from radsift.core.runs import expand_runs, totals_before
from radsift.text.corpus import Corpus


@dataclass(frozen=True, eq=False, repr=False)
class Windows:
    """Report r has the windows `ids[bounds[r] : bounds[r + 1]]`. `tokens` has each once, shortest first."""

    tokens: list[tuple[int, ...]]
    lengths: Ints
    ids: Ints
    bounds: Ints

    @classmethod
    def cut(
        cls,
        units: Sequence[Sequence[int]],
        bounds: Ints,
        size: int,
        ends: tuple[Sequence[int], Sequence[int]] = ((), ()),
    ) -> Self:
        """From the tokens of units, of which report r has `bounds[r] : bounds[r + 1]`.

        A long unit is cut into equal parts. `ends` are put around each part, and count towards `size`.
        """
        (before, after), room = ends, size - sum(map(len, ends))
        counts = [-(-len(unit) // room) for unit in units]
        parts = [
            (*before, *unit[len(unit) * part // count : len(unit) * (part + 1) // count], *after)
            for unit, count in zip(units, counts, strict=True)
            for part in range(count)
        ]
        tokens = sorted(dict.fromkeys(parts), key=len)
        numbers = {window: number for number, window in enumerate(tokens)}
        lengths, ids = (
            np.array(each, dtype=np.int64) for each in ([*map(len, tokens)], [*map(numbers.get, parts)])
        )
        return cls(tokens, lengths, ids, np.cumsum([0, *counts])[bounds])

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def take(self, reports: Ints) -> "Windows":
        entries, bounds = expand_runs(self.bounds, reports)
        used, ids = np.unique(self.ids[entries], return_inverse=True)
        return Windows([self.tokens[window] for window in used.tolist()], self.lengths[used], ids, bounds)

    def sizes(self) -> Ints:
        """Each report's number of tokens."""
        return np.diff(totals_before(self.lengths[self.ids], self.bounds))


def runs_within(sizes: Ints, room: int) -> Iterator[slice]:
    """Consecutive runs whose sizes add up to about `room`. An item is never split."""
    cuts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // max(room, 1))) + 1
    return (slice(start, stop) for start, stop in pairwise([0, *cuts.tolist(), len(sizes)]) if start < stop)


def unit_tokens(corpus: Corpus, by: str) -> tuple[Ints, Ints, Ints]:
    """The places of the tokens that are read, each unit's bounds among those, and each report's units."""
    first, end, _, reports = corpus.sentences
    places, sentences = expand_runs(np.column_stack([first, end]).ravel(), 2 * np.arange(len(first)))
    if by == "sentence":
        return places, sentences, reports
    return places, sentences[reports], np.arange(len(reports))


def unit_texts(corpus: Corpus, by: str) -> tuple[list[str], Ints]:
    """Each unit's words without line breaks, markup and other sections; and each report's units."""
    places, units, reports = unit_tokens(corpus, by)
    starts, ends = corpus.tokens.start[places], corpus.tokens.end[places]
    spans = list(zip((starts != np.roll(ends, 1)).tolist(), starts.tolist(), ends.tolist(), strict=True))
    texts = []
    for text, own in zip(corpus.texts, pairwise(reports.tolist()), strict=True):
        for first, last in pairwise(units[own[0] : own[1] + 1].tolist()):
            words = "".join([" " * is_apart + text[start:end] for is_apart, start, end in spans[first:last]])
            # Tokenizers refuse half a surrogate pair.
            texts.append(words.lstrip().encode(errors="replace").decode())
    return texts, reports
