"""Listing each report's findings, with their sides, sites, sizes and changes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from radsift.core.arrays import Flags, Ints
from radsift.core.errors import InputError
from radsift.core.findings import Findings
from radsift.core.labeller import as_texts
from radsift.core.runs import run_numbers
from radsift.core.task import NO_LABEL
from radsift.extraction.concepts import catalogue
from radsift.extraction.mentions import Mentions
from radsift.extraction.reader import Reader
from radsift.extraction.records import Table
from radsift.rules.criterion import Criterion
from radsift.rules.names import Names, as_tuple, checked_names
from radsift.rules.pack import Pack
from radsift.rules.term_pack import TermPack, searches_for
from radsift.text import codes as c
from radsift.text.corpus import Corpus, make_analyser
from radsift.text.coverage import Coverage
from radsift.text.language import language_names

LISTED = ("present", "uncertain")
# In characters, on each side of a finding's words.
_EVIDENCE_REACH = 1000


def finding_names() -> tuple[str, ...]:
    """The built-in findings."""
    return catalogue().findings


class Extractor:
    """With neither `findings` nor `terms`, it lists every built-in finding. `status` may be "all".

    `languages` are language tables, for terms in a language that is not built in. A term `pack` adds its
    findings, and its wordings for built-in ones. With a `side`, `change` or `over_mm`, it lists the lesions
    that meet them all; and those whose report does not say, which then need review.
    """

    def __init__(
        self,
        findings: Names = (),
        terms: Names = (),
        status: Names = LISTED,
        languages: Iterable[str | Path] = (),
        pack: str | Path | None = None,
        side: str | None = None,
        change: Names = (),
        over_mm: float | None = None,
    ) -> None:
        self.criterion = Criterion.of(side, change, over_mm)
        asked, terms, languages = (
            checked_names(findings, finding_names(), "finding"),
            as_tuple(terms),
            tuple(languages),
        )
        statuses = checked_names(status, (*c.STATUSES, "all"), "status")
        if not statuses:
            raise InputError(f"Give a status: all, or some of {', '.join(c.STATUSES)}.")
        self._is_listed = np.array([name in statuses or "all" in statuses for name in c.STATUSES])
        own = _own_findings(pack, terms, languages)
        self._search = TermPack(own) if own else None
        patterns = own.findings if own else ()
        self.analyser = self._search.analyser if self._search else make_analyser(languages)
        self._reader = Reader(len(patterns), self.analyser.languages)
        built_in = asked or (() if terms and not pack else finding_names())
        spoken = language_names(self.analyser.languages, with_added=False)
        covered = own.covered if own and not built_in else spoken
        self._coverage = Coverage(covered, self.analyser.languages)
        known = self._reader.catalogue
        # A finding that was asked for takes in its finer kinds. Otherwise each has its own name alone.
        kinds = known.tables.is_a if asked else np.eye(len(known.concepts), dtype=bool)
        columns = {name: kinds[:, known.concepts[name]].copy() for name in built_in}
        numbers = {each.name: number for number, each in enumerate(patterns, known.first_term)}
        # A pack's phrases for a built-in finding are further wordings of it.
        reworded = [name for name in numbers if name in known.findings and name not in terms]
        for name, column in product(reworded, columns.values()):
            column[numbers[name]] = column[known.concepts[name]]
        added = [each for each in patterns if each.name not in reworded]
        self.names = (*built_in, *(each.name for each in added))
        self.counts_for = np.column_stack(
            [*columns.values(), *(known.kinds_of(*each.built_in) for each in added)]
        )
        for place, each in enumerate(added, len(built_in)):
            self.counts_for[
                [numbers[name] for name in (each.name, *each.includes) if name in numbers], place
            ] = True

    def extract(self, texts: Iterable[Any]) -> Findings:
        found = Findings.join([self._extract(chunk) for chunk in self.analyser.read_chunks(as_texts(texts))])
        return self.criterion.select(found) if self.criterion else found

    def mentions(self, corpus: Corpus) -> Mentions:
        """With the terms among them, and lesions joined."""
        mentions = self._reader.read(corpus, self._search.mentions(corpus) if self._search else None)
        self._reader.join_lesions(mentions)
        return mentions

    def _extract(self, corpus: Corpus) -> Findings:
        mentions = self.mentions(corpus)
        table, reports = mentions.rows[1:], run_numbers(mentions.bounds)
        problems = corpus.problems(c.BODY_SECTIONS)
        has_finding = np.bincount(reports[table["finding"] > 0], minlength=len(corpus)) > 0
        for report in np.flatnonzero(~self._coverage.covers(corpus, has_finding)).tolist():
            problems[report] = problems[report] or self._coverage.problem
        is_read = np.fromiter((problem is None for problem in problems), dtype=bool, count=len(problems))
        is_lesion = table["lesion"] == np.arange(1, len(table) + 1)
        chosen = np.flatnonzero(is_lesion & self._is_listed[table["status"]] & is_read[reports])
        places, names = np.nonzero(self.counts_for[table["finding"][chosen]])
        # A lesion that may be a cyst is listed once as a lesion.
        guessed = mentions.rows[table["guess_about"][chosen[places]]]
        is_new = ~(self.counts_for[guessed["finding"], names] & self._is_listed[guessed["status"]])
        # Nor is a pack's phrase listed beside the built-in finding that the same words make.
        is_new &= ~self.counts_for[(table["like"] * (table["term"] > 0))[chosen[places]], names]
        places, names = places[is_new], names[is_new]
        bounds = np.searchsorted(reports[chosen[places]], np.arange(len(corpus) + 1))
        return Findings(
            self.names, corpus.texts, problems, bounds, names, *_columns(mentions, table[chosen[places]])
        )


def extract(
    texts: str | Iterable[Any],
    findings: Names = (),
    terms: Names = (),
    *,
    status: Names = LISTED,
    languages: Iterable[str | Path] = (),
    pack: str | Path | None = None,
    side: str | None = None,
    change: Names = (),
    over_mm: float | None = None,
) -> Findings:
    """Each report's findings. One string is a batch of one report. `.to_frame()` gives a table.

    >>> [found] = extract(["New 1.2 x 0.8 cm nodule in the lingula."])[0]
    >>> found.finding, found.side, found.site, found.size_mm, found.change
    ('lung_nodule', 'left', 'lingula', 12.0, 'new')
    """
    # A pack's file may be edited between two calls.
    make = Extractor if pack else _extractor
    choices = (as_tuple(findings), as_tuple(terms), as_tuple(status), tuple(languages), pack)
    extractor = make(*choices, side, as_tuple(change), over_mm)
    return extractor.extract([texts] if isinstance(texts, str) else texts)


_extractor = lru_cache(maxsize=16)(Extractor)


def _own_findings(
    path: str | Path | None, terms: Sequence[str], languages: Sequence[str | Path]
) -> Pack | None:
    """The terms, and those of a pack's findings that add something."""
    if not path:
        return TermPack.from_terms(terms, languages).pack if terms else None
    from radsift.rules.pack_file import read_pack

    pack = read_pack(Path(path), languages)
    own = (
        each
        for each in pack.findings
        if not each.opposite and (any(each.phrases) or each.name not in finding_names())
    )
    findings = {each.name: each for each in (*own, *searches_for(terms))}
    kept = (
        replace(each, includes=tuple(filter(findings.__contains__, each.includes)))
        for each in findings.values()
    )
    return replace(pack, findings=tuple(kept)) if findings else None


def _columns(mentions: Mentions, rows: Table) -> tuple[Ints, Ints, Ints, Any, Any, Ints, Ints, Flags, Ints]:
    corpus, (size, prior), change = mentions.corpus, mentions.sizes(rows), mentions.changes(rows)
    certainty = np.where(
        rows["status"] == c.UNCERTAIN, corpus.certainties(rows["cue"]).astype(np.int8), NO_LABEL
    )
    size_at = rows["size_at"] * ~np.isnan(size)
    prior_at = np.where(rows["prior_at"] > 0, rows["prior_at"], size_at) * ~np.isnan(prior)
    spans = [corpus.sentence_spans(rows["sentence"]), corpus.spans(rows["first"], rows["end"])]
    # Each finding of a report without full stops would quote all of it.
    spans[0] = np.clip(spans[0], spans[1][:, :1] - _EVIDENCE_REACH, spans[1][:, 1:] + _EVIDENCE_REACH)
    spans += [corpus.cue_spans(rows["cue"]), mentions.spans(rows["side_at"] * (rows["side"] > 0))]
    spans += [mentions.spans(rows["site_first"], rows["site_last"])]
    spans += map(mentions.spans, (size_at, prior_at, rows["change_at"], rows["severity_at"]))
    # The records count these from 1, with 0 for none.
    side, change, severity = (
        (each + NO_LABEL).astype(np.int8) for each in (rows["side"], change, mentions.severities(rows))
    )
    return (
        *(rows["status"].astype(np.int8), certainty, side, size, prior, change, severity),
        *(rows["is_doubtful"].copy(), np.stack(spans, axis=1).astype(np.int32)),
    )
