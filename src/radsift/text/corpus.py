"""The one way from report text to sections, sentences, tokens and their statuses."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from radsift.core.arrays import Flags, Hashes, Ints, compiled
from radsift.core.errors import InputError
from radsift.core.results import NO_SPAN
from radsift.core.runs import expand_runs, run_numbers
from radsift.text import codes
from radsift.text.assertions import NO_CUE, Assertions, assert_tokens
from radsift.text.detection import Detector
from radsift.text.language import (
    BUILT_IN_LANGUAGES,
    Language,
    built_in_table,
    languages_apart,
    load_languages,
    with_cues,
)
from radsift.text.lookup import extend
from radsift.text.marks import Lexicon, Marks, compile_lexicon, mark
from radsift.text.sections import Sentences, assign_sections
from radsift.text.sentences import split
from radsift.text.spelling import PerLanguage, Spelling
from radsift.text.tokens import CONTENT, IDEOGRAPH, WORD, Tokens, text_lengths, tokenize

EMPTY_REPORT = "empty report"
_EVERY = slice(None)

# Large enough that the fixed cost of a pass is small, and small enough to stay in the last cache.
_CHUNK_CHARACTERS = 1_000_000
# glibc keeps freed memory up to twice the largest block that it has seen freed. Without this one, it hands a
# chunk's arrays back to the system and faults them in again, which is a tenth of the time to predict.
np.empty(16_000_000, dtype=np.uint8)


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """A batch of analysed reports. Narrowing it changes `sentences` and shares the token arrays.

    Phrases are looked up by `keys`, which are the tokens' words except in a language that is read `apart`.
    That, and `detected`, have a value for each report of the batch as it was read.
    """

    texts: Sequence[str]
    tokens: Tokens
    marks: Marks
    assertions: Assertions
    sentences: Sentences
    keys: Hashes
    apart: Mapping[Spelling, Flags]
    detected: Ints | None
    analyser: "Analyser"

    def __len__(self) -> int:
        return len(self.texts)

    def only(self, sections: Collection[str]) -> "Corpus":
        """The same reports with just the sentences of these sections."""
        return self.with_sentences(_are_among(tuple(sections)).take(self.sentences.section))

    def with_sentences(self, kept: Flags) -> "Corpus":
        """The same reports with just these sentences."""
        if np.count_nonzero(kept) == len(kept):
            return self
        return self.replaced(sentences=Sentences(*_kept(*self.sentences, kept)))

    def replaced(self, **parts: object) -> "Corpus":
        """`dataclasses.replace`, without its checks, whose cost counts for a single report."""
        corpus = object.__new__(Corpus)
        corpus.__dict__.update(self.__dict__, **parts)
        return corpus

    def take(self, rows: Ints) -> "Corpus":
        """Just these reports."""
        first, end, section, bounds = self.sentences
        kept, new_bounds = expand_runs(bounds, rows)
        sentences = Sentences(first[kept], end[kept], section[kept], new_bounds)
        return self.replaced(texts=list(map(self.texts.__getitem__, rows.tolist())), sentences=sentences)

    def languages(self) -> tuple[Sequence[str], Ints]:
        """Names, and for each report as it was read a place among them, or a NO_SIGN value."""
        detector = self.analyser.detector
        return detector.names, detector.detect(self.tokens) if self.detected is None else self.detected

    def by_language(self) -> Iterator[tuple[Spelling | None, Ints]]:
        """The places of the sentences of each language that is read apart, then under None of all others."""
        reports = np.searchsorted(self.tokens.bounds, self.sentences.first, side="right") - 1
        is_left = np.ones(len(reports), dtype=bool)
        for spelling, rows in self.apart.items():
            is_left &= ~rows[reports]
            yield spelling, np.flatnonzero(rows[reports])
        yield None, np.flatnonzero(is_left)

    def has_words(self) -> Flags:
        """Per report: whether its sentences hold more than punctuation, numbers and placeholders."""
        first, end, _, bounds = self.sentences
        return _has_words(self.tokens.shape, self.marks.hints, first, end, bounds)

    def problems(self, sections: Sequence[str]) -> list[str | None]:
        """Per report: why there is nothing to judge in these sections, or None."""
        problems: list[str | None] = [None] * len(self)
        if len(rows := (~self.only(sections).has_words()).nonzero()[0]):
            elsewhere = f"no text in the sections read: {', '.join(sections)}"
            for row, has_words in zip(rows.tolist(), self.take(rows).has_words().tolist(), strict=True):
                problems[row] = elsewhere if has_words else EMPTY_REPORT
        return problems

    def fingerprints(self) -> Hashes:
        """Per report: a hash of its sentences' words, whatever their case, spacing and punctuation."""
        return _fingerprints(self.tokens.word, self.tokens.shape, self.sentences)

    def by_sentence(self, chosen: Ints | slice = _EVERY) -> "Corpus":
        """Each sentence, or each that is `chosen`, as a report of its own. Offsets are in the whole text."""
        texts = list(map(self.texts.__getitem__, self.sentence_reports()[chosen].tolist()))
        first, end, section, _ = self.sentences
        sentences = Sentences(first[chosen], end[chosen], section[chosen], np.arange(len(texts) + 1))
        return self.replaced(texts=texts, sentences=sentences)

    def sentence_reports(self) -> Ints:
        return run_numbers(self.sentences.bounds)

    def spans(self, first: Ints, end: Ints) -> Ints:
        """Offsets in the report for runs of tokens, on a new last axis. An empty run gives NO_SPAN."""
        offsets = np.stack([self.tokens.start[first], self.tokens.end[end - 1]], axis=-1)
        offsets[end <= first] = NO_SPAN
        return offsets

    def cue_spans(self, cues: Ints) -> Ints:
        """Offsets in the report for the cues that start at these tokens, on a new last axis."""
        ends = cues + (cues != NO_CUE)
        while (is_inside := self.marks.role[ends] == codes.INSIDE).any():
            ends = ends + is_inside
        return self.spans(cues, ends)

    def certainties(self, cues: Ints) -> Ints:
        """For hedges that start at these tokens, their places in CERTAINTIES."""
        grades = self.marks.manner[cues] & codes.CERTAINTY_MASK
        return np.where(grades == codes.WEAK, codes.POSSIBLE, grades)

    def sentence_spans(self, sentences: Ints) -> Ints:
        """Offsets in the report for sentences, on a new last axis. NO_SPAN stands for none, in and out."""
        first, end = (
            np.append(column, 0)[sentences] for column in (self.sentences.first, self.sentences.end)
        )
        return self.spans(first, end)


class Analyser:
    """Reads each report in its own language, with a set of language tables."""

    def __init__(self, languages: Sequence[Language]) -> None:
        self.languages = languages
        self._apart = {Spelling(table["apart"]): table for table in languages if "apart" in table}
        self._lexicon = PerLanguage(self._compile)

    def read(self, texts: Sequence[str], lengths: Ints | None = None) -> Corpus:
        tokens = tokenize(texts, lengths)
        keys, met = tokens.word, {}
        detected = self.detector.detect(tokens) if self._apart else None
        for spelling in self._apart:
            if spelling.code in self.detector.names:
                rows = np.asarray(detected == self.detector.names.index(spelling.code))
                if rows.any():
                    (tokens, keys), met[spelling] = spelling.respell(tokens, keys, texts, rows), rows
        marks = mark(tokens, keys, self._lexicon(met))
        sentences = assign_sections(tokens, marks, split(tokens, marks))
        assertions = assert_tokens(tokens, marks, sentences)
        return Corpus(texts, tokens, marks, assertions, sentences, keys, met, detected, self)

    def narrowed(self, corpus: Corpus) -> "Analyser":
        """With only the languages of this corpus, and whole tables for them, as a trained model keeps."""
        tables = [table for table in self.languages if "apart" not in table]
        return Analyser([*tables, *(with_cues(self._apart[spelling]) for spelling in corpus.apart)])

    @cached_property
    def detector(self) -> Detector:
        """A tie goes to a user's language, then to one that is not covered, and last to English."""
        first, *others = BUILT_IN_LANGUAGES
        listed = {name: words.split() for name, words in built_in_table("", "common_words").items()}
        apart = languages_apart() | {table["apart"]["code"]: table["apart"] for table in self._apart.values()}
        listed |= {code: about["common_words"].split() for code, about in apart.items()}
        own = [table["language"] for table in self.languages if "language" in table]
        for about in own:
            listed[about["name"]] = [*listed.get(about["name"], ()), *about["common_words"]]
        users = [
            *(about["name"] for about in own),
            *(code for code in apart if code not in languages_apart()),
        ]
        order = [*users, *others, *(name for name in listed if name not in (first, *apart)), *apart, first]
        only = [name for table in self.languages for name in table.get("only", ())]
        return Detector({name: listed[name] for name in order}, only)

    def _compile(self, spellings: Sequence[Spelling]) -> Lexicon:
        together = [table for table in self.languages if "apart" not in table]
        symbols, users = together[0], [table for table in together if "language" in table]
        return compile_lexicon(
            {None: together} | {each: [symbols, with_cues(self._apart[each]), *users] for each in spellings}
        )

    def read_chunks(self, texts: Sequence[str]) -> Iterator[Corpus]:
        """Read in pieces of bounded size, in order. There is always at least one."""
        lengths = text_lengths(texts)
        if len(texts) < 2:
            yield self.read(texts, lengths)
            return
        sizes = np.cumsum(lengths + 1)
        cuts = (np.flatnonzero(np.diff(sizes // _CHUNK_CHARACTERS)) + 1).tolist()
        for start, stop in zip([0, *cuts], [*cuts, len(texts)], strict=True):
            yield self.read(texts[start:stop], lengths[start:stop])

    def fingerprints(self, texts: Sequence[str], sections: Sequence[str]) -> Hashes:
        return np.concatenate([corpus.only(sections).fingerprints() for corpus in self.read_chunks(texts)])


def make_analyser(languages: Iterable[str | Path] = ()) -> Analyser:
    """An analyser for the built-in languages and the tables in these files."""
    paths = list(languages)
    return Analyser(load_languages(paths)) if paths else _built_in_analyser()


@cache
def _built_in_analyser() -> Analyser:
    return Analyser(load_languages())


def choose_sections(names: str | Iterable[str] | None) -> tuple[str, ...]:
    """Section names as a user gives them, checked. None is the body of the report; "all" is everything."""
    if names is None:
        return codes.BODY_SECTIONS
    chosen = {name.strip().lower() for name in (names.split(",") if isinstance(names, str) else names)}
    if not chosen or not chosen <= {*codes.SECTIONS, "all"}:
        raise InputError(f"Sections must be 'all', or some of: {', '.join(codes.SECTIONS)}.")
    return tuple(name for name in codes.SECTIONS if name in chosen or "all" in chosen)


@cache
def _are_among(sections: tuple[str, ...]) -> Flags:
    return np.array([name in sections for name in codes.SECTIONS])


@compiled
def _kept(first: Ints, end: Ints, section: Ints, bounds: Ints, kept: Flags) -> tuple[Ints, Ints, Ints, Ints]:
    firsts, ends, sections = np.empty_like(first), np.empty_like(end), np.empty_like(section)
    kept_bounds, count = np.zeros_like(bounds), 0
    for report in range(len(bounds) - 1):
        for at in range(bounds[report], bounds[report + 1]):
            firsts[count], ends[count], sections[count] = first[at], end[at], section[at]
            count += kept[at]
        kept_bounds[report + 1] = count
    return firsts[:count], ends[:count], sections[:count], kept_bounds


@compiled
def _has_words(shapes: Ints, hints: Ints, first: Ints, end: Ints, bounds: Ints) -> Flags:
    found = np.zeros(len(bounds) - 1, np.bool_)
    for report in range(len(found)):
        for sentence in range(bounds[report], bounds[report + 1]):
            for at in range(first[sentence], end[sentence]):
                if shapes[at] & (WORD | IDEOGRAPH) and not hints[at] & codes.PLACEHOLDER:
                    found[report] = True
                    break
            if found[report]:
                break
    return found


@compiled
def _fingerprints(words: Hashes, shapes: Ints, sentences: Sentences) -> Hashes:
    first, end, _, bounds = sentences
    hashes = np.zeros(len(bounds) - 1, np.uint64)
    for report in range(len(hashes)):
        for sentence in range(bounds[report], bounds[report + 1]):
            for at in range(first[sentence], end[sentence]):
                if shapes[at] & CONTENT:
                    hashes[report] = extend(hashes[report], words[at])
    return hashes
