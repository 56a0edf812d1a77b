"""A term pack as a model: each finding's status in each report, with no training."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from radsift.core.arrays import Ints
from radsift.core.card import CardTable, ModelCard
from radsift.core.doubts import Doubt, any_doubt, first_doubts
from radsift.core.errors import InputError
from radsift.core.labeller import as_texts
from radsift.core.results import NO_SPAN, Results, no_evidence
from radsift.core.task import NO_LABEL, Opposite, Target, Task
from radsift.extraction.patterns import CAPITALS, EXCLUDE, NO_MENTION, BareMentions, Patterns
from radsift.extraction.reader import Reader
from radsift.extraction.wordings import finding_named, folders_named
from radsift.rules.built_in_mentions import BuiltInMentions
from radsift.rules.pack import Finding, Pack, split_capitals
from radsift.rules.verdicts import choose_mentions
from radsift.text import codes as c
from radsift.text.corpus import Analyser, Corpus, make_analyser
from radsift.text.coverage import Coverage
from radsift.text.language import BUILT_IN_LANGUAGES, language_names, load_languages
from radsift.text.tokens import CONTENT, tokenize
from radsift.text.word_forms import as_typed

ANSWERS = (*c.STATUSES, "not_mentioned")
NOT_MENTIONED = len(c.STATUSES)
_LIST_SEPARATOR = re.compile(r"[;；、，]|,(?!\s)(?:(?<!\d,)|(?!\d+(?![^\W\d])))")
"""Between terms: a semicolon, or a comma that is neither followed by a space nor part of a number."""
_STRAY_MARKS = " ,;:.!?\"'“”、，。"
_SECTIONS_READ = (*c.BODY_SECTIONS, "indication", "history", "preliminary", "earlier")
_OPPOSITES = np.array([c.ABSENT, c.PRESENT, c.ABSENT, NOT_MENTIONED, NOT_MENTIONED, NOT_MENTIONED])


class TermPack:
    """Answers one of ANSWERS for each finding. It has no measured confidence, and so gives none."""

    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        self.task = Task(tuple(map(_target, pack.findings)))
        self.analyser = make_analyser() if pack.tables == make_analyser().languages else Analyser(pack.tables)
        self._coverage = Coverage(pack.covered, pack.tables)
        self._patterns = Patterns(pack.findings, [pack.topic, pack.other_topics])
        self.reader = Reader(len(pack.findings), pack.tables)
        self._built_in = BuiltInMentions(pack)
        self._is_opposite = np.array([finding.opposite for finding in pack.findings])
        numbers = {finding.name: number for number, finding in enumerate(pack.findings)}
        self._counts_for = np.eye(len(pack.findings), dtype=bool)
        for number, finding in enumerate(pack.findings):
            self._counts_for[[numbers[name] for name in finding.includes], number] = True

    def __reduce__(self) -> tuple[Any, ...]:
        """Without its path, as moving its file changes no answer."""
        return TermPack, (replace(self.pack, source=""),)

    @classmethod
    def from_terms(
        cls, terms: Sequence[str], languages: Iterable[str | Path] = (), *, exact: bool = True
    ) -> Self:
        """A target for each term. Unless `exact`, one that names a built-in finding gets all its wordings."""
        findings, tables = searches_for(terms), load_languages(languages := tuple(languages))
        if not findings:
            raise InputError("Give at least one term.")
        if not exact:
            spoken = (*BUILT_IN_LANGUAGES, *folders_named(languages))
            names = (finding_named(each.name.strip(_STRAY_MARKS), spoken) for each in findings)
            findings = tuple(
                replace(each, built_in=(name,)) if name else each
                for each, name in zip(findings, names, strict=True)
            )
        return cls(Pack("", "A search", findings, language_names(tables), tables))

    def classify(self, texts: Iterable[Any], *, evidence: bool = True) -> Results:
        chunks = self.analyser.read_chunks(as_texts(texts))
        parts, quotes = zip(*(self._classify(chunk, evidence) for chunk in chunks), strict=True)
        results = Results.join(parts)
        if not evidence:
            return results
        # These are most of a wide pack's memory, so they are made once and not joined.
        spans, start = np.full((3, results.codes.size * 2, 2), NO_SPAN, dtype=np.int32), 0
        for part, (cells, offsets) in zip(parts, quotes, strict=True):
            spans[:, start + cells] = offsets
            start += part.codes.size * 2
        sentences, terms, cues = spans.reshape(3, *results.codes.shape, 2, 2)
        return replace(results, evidence=sentences, terms=terms, cues=cues)

    def mentions(self, corpus: Corpus) -> BareMentions:
        """Every mention of every finding in the corpus's sentences."""
        return self._patterns.find(corpus)

    def card(self) -> ModelCard:
        pack = self.pack
        facts: dict[str, str | int | float] = {"file": pack.source} if pack.source else {}
        facts["languages"] = ", ".join(pack.covered)
        rows = tuple(
            (finding.name, sum(map(len, finding.phrases)), ", ".join(finding.includes + finding.built_in))
            for finding in pack.findings
        )
        copy = "To change it, copy the file, edit the copy, and give that as MODEL."
        notes = (
            pack.description,
            copy if pack.source else "To add to it, write a term pack that extends it.",
        )
        table = CardTable("Findings", ("finding", "phrases", "includes"), rows)
        return ModelCard("Term pack", facts, tuple(filter(None, notes)), (table,))

    def _classify(self, whole: Corpus, evidence: bool) -> tuple[Results, tuple[Ints, ...]]:
        """The answers without their evidence, and its `_spans` if it is wanted."""
        corpus = whole.only(_SECTIONS_READ)
        mentions, (matches, on_topic, off_topic) = self._patterns.find_and_count(corpus, 2)
        mentions = mentions.in_context(corpus)
        standing = self.reader.weigh(corpus, mentions, ~self._is_opposite)
        mentions, standing, is_translated = self._built_in.add(whole, corpus, mentions, standing)
        # A preliminary or earlier finding that this report passes over may still be there.
        is_earlier = corpus.sentences.section[mentions.sentence] >= c.PRELIMINARY
        is_earlier &= mentions.status != c.ABSENT
        chosen = choose_mentions(corpus, mentions, standing, self._counts_for, self._is_opposite)
        # Most findings are not mentioned in most reports, so only the others are worked on.
        cells = np.divmod(np.flatnonzero(chosen[:, :, 0] != NO_MENTION), chosen.shape[1])
        (best, rival), is_opposite = chosen[cells].T, self._is_opposite[cells[1]]
        status = mentions.status[best]
        causes = {
            Doubt.CONTRADICTED: (rival != NO_MENTION) & ~is_opposite,
            Doubt.HEDGED: status == c.UNCERTAIN,
            Doubt.EARLIER: is_earlier[best],
            Doubt.ABBREVIATION: mentions.is_ambiguous[best],
        }
        codes: Ints = np.full(chosen.shape[:2], NOT_MENTIONED, dtype=np.int32)
        codes[cells] = np.where(is_opposite, _OPPOSITES[status], status)

        problems = whole.problems(c.BODY_SECTIONS)
        lacks_body = np.fromiter(map(bool, problems), dtype=bool, count=len(problems))
        # A request with no report still says what was asked. If it says nothing, there is nothing to judge.
        is_blank = lacks_body & (codes == NOT_MENTIONED).all(axis=1)
        is_foreign = ~self._coverage.covers(whole, has_term=(matches > 0) | (np.diff(mentions.bounds) > 0))
        for row in np.flatnonzero((lacks_body | is_foreign) & ~is_blank).tolist():
            problems[row] = self._coverage.problem if is_foreign[row] else None
        codes[is_blank | is_foreign] = NO_LABEL
        is_off_topic = (on_topic < off_topic) | ((on_topic == 0) & bool(self.pack.topic))
        is_off_topic &= ~is_translated
        of_reports = {Doubt.UNJUDGED: is_blank | is_foreign, Doubt.NO_BODY: lacks_body}
        doubts = first_doubts(codes.shape, of_reports | {Doubt.OFF_TOPIC: is_off_topic})
        of_cells = {doubt: holds[cells[0]] for doubt, holds in of_reports.items()} | causes
        doubts[cells] = first_doubts(best.shape, of_cells | {Doubt.OFF_TOPIC: is_off_topic[cells[0]]})
        confidence, none = np.full(codes.shape, np.nan), no_evidence(*codes.shape)
        results = Results(
            self.task, whole.texts, codes, confidence, any_doubt(doubts), problems, none, doubts=doubts
        )
        is_hedged, grades = codes == c.UNCERTAIN, np.full(codes.shape, NO_LABEL, dtype=np.int8)
        grades[is_hedged] = corpus.certainties(mentions.cue[chosen[is_hedged, 0]])
        results = replace(results, certainties=grades)
        if not evidence:
            return results, ()
        chosen[is_blank | is_foreign] = NO_MENTION
        opposites = np.flatnonzero(self._is_opposite)
        chosen[:, opposites] = np.where(
            codes[:, opposites, np.newaxis] == NOT_MENTIONED, NO_MENTION, chosen[:, opposites]
        )
        return results, _spans(corpus, mentions, chosen)


def listed_terms(lists: Sequence[str]) -> list[str]:
    return [term for each in lists for term in _LIST_SEPARATOR.split(each) if term.strip(", ")]


def searches_for(terms: Iterable[str]) -> tuple[Finding, ...]:
    """Each term with the other ways to spell it."""
    return tuple(map(_search_for, dict.fromkeys(term.strip() for term in terms)))


def _search_for(name: str) -> Finding:
    term = name.strip(_STRAY_MARKS)
    if not (tokenize([term]).shape & CONTENT).any():
        raise InputError(f"The term {name!r} needs a letter or a digit.")
    if _LIST_SEPARATOR.search(term):
        raise InputError(f"The term {name!r} reads as a list. Search for each of its parts.")
    terms, capitals = split_capitals([term])
    others = (frozenset[str](),) * (CAPITALS - EXCLUDE)
    return Finding(name, (frozenset().union(*map(as_typed, terms)), *others, capitals))


def _target(finding: Finding) -> Target:
    derivation = Opposite(finding.includes, any(finding.phrases)) if finding.opposite else None
    return Target(finding.name, ANSWERS, is_status=True, derivation=derivation)


def _spans(corpus: Corpus, mentions: BareMentions, chosen: Ints) -> tuple[Ints, Ints]:
    """The flat places of the chosen mentions, and the offsets of their sentences, terms and cues."""
    cells = np.flatnonzero(chosen != NO_MENTION)
    at = chosen.ravel()[cells]
    terms = corpus.spans(mentions.first[at], mentions.end[at])
    return cells, np.stack(
        [corpus.sentence_spans(mentions.sentence[at]), terms, corpus.cue_spans(mentions.cue[at])]
    )
