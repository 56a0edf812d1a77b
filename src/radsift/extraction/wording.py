"""One of the files that each language's folder has, as a way to find its words in a corpus."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from radsift.core.arrays import Flags, Ints, compiled
from radsift.core.errors import ModelError
from radsift.extraction.records import Table
from radsift.text.corpus import Corpus
from radsift.text.language import LANGUAGES_FOLDER, built_in_table, expand_all
from radsift.text.matching import Matches, Phrasebook
from radsift.text.sections import Sentences

SCALE = 1000
"""A key that is a number is held in thousandths."""
Entry = tuple[str, int, list[str]]
"""A field of the record, its value, and the phrases that have it."""


class Term:
    """A phrase on the tokens `first : end`. `kind` has a bit for each key of [words] that lists it."""

    first: int
    end: int
    report: int
    sentence: int  # A heading belongs to the sentence after it.
    kind: int


_FIRST, _END, _REPORT, _SENTENCE, _KIND = range(len(Term.__annotations__))


class Wording:
    """`record` adds a field to `Term` for each table but [lists] and [words].

    The field holds the key that lists the phrase: as its place in `keys[table]`, or else as a number.
    """

    def __init__(
        self,
        file: str,
        record: type[Term],
        kinds: Sequence[str],
        keys: Mapping[str, Sequence[str]],
        more: Sequence[Entry] = (),
    ) -> None:
        self.file, self._keys, self._more = file, {**keys, "words": kinds}, more
        self._fields = list(Term.__annotations__ | record.__annotations__)
        self._layout = np.dtype([(name, np.int64) for name in self._fields])
        self._book = Phrasebook(self._phrases)

    def find(self, corpus: Corpus) -> tuple[Table, Ints]:
        """The terms of a corpus as it was read, but none inside a longer one, and each report's bounds.

        A blank term stands before and after them.
        """
        edges, own = corpus.tokens.bounds, corpus.sentences
        # Headings are in no sentence, so each report is searched as one.
        whole = Sentences(
            edges[:-1].astype(own.first.dtype),
            (edges[1:] - 1).astype(own.end.dtype),
            np.zeros(len(corpus), own.section.dtype),
            np.arange(len(edges)),
        )
        found = self._book.find(replace(corpus, sentences=whole))
        cells, bounds = _collect(found, np.array(self._book.meanings), own, len(self._fields))
        return cells.view(self._layout)[:, 0], bounds

    def lacks(self, corpus: Corpus) -> Flags:
        """Per report: whether its language has no such file."""
        lacking = [rows for spelling, rows in corpus.apart.items() if not self._has_file(spelling.folder)]
        return np.asarray(np.any([np.zeros(len(corpus), dtype=bool), *lacking], axis=0))

    def _has_file(self, folder: str) -> bool:
        return (LANGUAGES_FOLDER / folder / f"{self.file}.toml").exists()

    def _phrases(self, folders: Iterable[str]) -> dict[tuple[int, int], list[str]]:
        groups: dict[tuple[int, int], list[str]] = defaultdict(list)
        for entries in (self._more, *map(self._entries, filter(self._has_file, folders))):
            for field, value, phrases in entries:
                groups[self._fields.index(field), value] += phrases
        return groups

    def _entries(self, language: str) -> Iterator[Entry]:
        tables = dict(built_in_table(language, self.file))
        lists = tables.pop("lists", {})
        for table, content in tables.items():
            for key, patterns in content.items():
                place = f"{language}/{self.file}.toml: [{table}] {key}"
                try:
                    value = self._keys[table].index(key) if table in self._keys else round(float(key) * SCALE)
                    field = "kind" if table == "words" else self._fields[self._fields.index(table, _KIND + 1)]
                except ValueError:
                    raise ModelError(f"{place} is unknown. en/{self.file}.toml shows the keys.") from None
                yield field, 1 << value if table == "words" else value, expand_all(patterns, lists, place)


@compiled
def _collect(found: Matches, meanings: Ints, sentences: Sentences, width: int) -> tuple[Ints, Ints]:
    """The matches on the same tokens make one term, with all their meanings."""
    cells, bounds = np.zeros((len(found.first) + 2, width), np.int64), np.ones(len(found.bounds), np.int64)
    count = 0
    for report in range(len(bounds) - 1):
        sentence, last = sentences.bounds[report], sentences.bounds[report + 1] - 1
        for at in range(found.bounds[report], found.bounds[report + 1] if sentence <= last else 0):
            first, end = found.first[at], found.end[at]
            if end > cells[count, _END]:
                count += first > cells[count, _FIRST]
                while sentence < last and sentences.end[sentence] <= first:
                    sentence += 1
                for field in range(_KIND, width):
                    cells[count, field] = 0
                cells[count, _FIRST], cells[count, _END] = first, end
                cells[count, _REPORT], cells[count, _SENTENCE] = report, sentence
            if first == cells[count, _FIRST] and end == cells[count, _END]:
                field, value = meanings[found.group[at], 0], meanings[found.group[at], 1]
                cells[count, field] = value | (cells[count, field] if field == _KIND else 0)
        bounds[report + 1] = count + 1
    for blank in (0, count + 1):
        cells[blank, _REPORT] = cells[blank, _SENTENCE] = -1
    return cells[: count + 2], bounds
