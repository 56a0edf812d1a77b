"""What a training set's sentences mention, and the weights that its matches give before any is learned."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from radsift.core.arrays import Arrays, Flags, Floats, Ints, prefixed
from radsift.core.card import CardTable, ModelCard
from radsift.core.task import NO_LABEL
from radsift.methods.base import Examples
from radsift.methods.evidence import finding_reader as f
from radsift.methods.evidence.known_findings import Library, library_for
from radsift.methods.evidence.starts import NOT_MENTIONED, Start, find_starts
from radsift.methods.evidence.vocabulary import phi

_FEWEST_REPORTS = 3


@dataclass(frozen=True, eq=False)
class Knowledge:
    """Sentence s has the features `keys[ids[bounds[s] : bounds[s + 1]]]`.

    `correlation` is (keys, classes). A key `is_extra` if it needs phrases that no start does.
    """

    library: Library | None
    starts: list[Start]
    keys: Ints
    ids: Ints
    bounds: Ints
    correlation: Floats
    is_extra: Flags

    def arrays(self, weights: Floats) -> Arrays:
        """From a row of weights for each key: those that count, with all that it takes to read them."""
        if not (self.library and weights.any()):
            return {}
        findings, reader = self.library
        table = np.zeros((len(findings), f.FEATURES, weights.shape[1]), dtype=np.float32)
        table[np.divmod(self.keys, f.FEATURES)] = weights
        is_wanted = np.asarray(table.any(axis=2))
        arrays = reader.arrays_for(is_wanted) | {"weights": table[is_wanted.any(axis=1)]}
        return prefixed(arrays, "known.")


def no_knowledge(examples: Examples) -> Knowledge:
    none, bounds = np.empty(0, np.int32), np.zeros(len(examples.corpus.sentences.first) + 1, np.int64)
    return Knowledge(None, [], none, none, bounds, np.empty((0, examples.task.bounds[-1])), none > 0)


def gather_knowledge(examples: Examples) -> Knowledge:
    corpus = examples.corpus
    findings, reader = library = library_for(corpus)
    features, sentences = reader.read(corpus)
    reports, (finding, feature) = corpus.sentence_reports()[sentences], np.divmod(features, f.FEATURES)
    states = np.full((len(corpus), len(findings)), NOT_MENTIONED, dtype=np.uint8)
    np.minimum.at(states, (reports, finding), feature.astype(np.uint8))
    starts = find_starts(library, examples, states)
    has = csr_array((np.ones(len(reports), bool), (features, reports)), (reader.is_wanted.size, len(corpus)))
    is_kept = _distinct(library, starts, has).reshape(-1, f.FEATURES)
    # The words tell of a denial as well, and to read one costs time at every prediction.
    is_kept[:, f.DENIED] = False
    for start in starts:
        is_kept[start.finding, :NOT_MENTIONED] |= start.chances[:NOT_MENTIONED] > 0
    keys, is_used = np.flatnonzero(is_kept), is_kept.ravel()[features]
    members = np.hstack(
        [
            np.equal.outer(codes, np.arange(len(target.classes)))
            for target, codes in zip(examples.task.targets, examples.codes.T, strict=True)
        ]
    )
    labelled = np.repeat(examples.codes != NO_LABEL, np.diff(examples.task.bounds), axis=1)
    both, overall = (has[keys] @ each.astype(np.float32) for each in (members, labelled))
    return Knowledge(
        library,
        starts,
        keys,
        np.searchsorted(keys, features[is_used]).astype(np.int32),
        np.searchsorted(sentences[is_used], np.arange(len(corpus.sentences.first) + 1)),
        phi(both, overall, members.sum(axis=0), labelled.sum(axis=0)),
        _is_extra(reader.rules, starts)[keys // f.FEATURES],
    )


def _distinct(library: Library, starts: list[Start], has: csr_array) -> Flags:
    """The common features, without twins: a finding and its parents often occur in just the same reports.

    Twins would share one weight out among them. That of a start is kept, or else of the narrowest finding.
    """
    rules, counts = library.reader.rules, np.diff(has.indptr)
    widths = np.bincount(rules.finding, rules.what.sum(axis=1) + rules.where.sum(axis=1))
    widths[[start.finding for start in starts]] = 0
    order = np.argsort(widths.repeat(f.FEATURES), kind="stable")
    signatures = has @ np.random.default_rng(0).integers(1 << 40, size=has.shape[1])
    firsts = order[np.unique(signatures[order], return_index=True)[1]]
    return np.asarray(np.isin(np.arange(len(counts)), firsts) & (counts >= _FEWEST_REPORTS))


def _is_extra(rules: f.Rules, starts: list[Start]) -> Flags:
    is_started, needs = np.isin(rules.finding, [start.finding for start in starts]), rules.what | rules.where
    is_extra = (needs & ~needs[is_started].any(axis=0)).any(axis=1) | (rules.need == f.UNLESS_ELSEWHERE)
    return np.asarray(np.bincount(rules.finding, is_extra & ~is_started) > 0)


def describe_starts(examples: Examples, knowledge: Knowledge) -> ModelCard:
    if not knowledge.library:
        return ModelCard("")
    rows, starts = [], knowledge.starts
    for start in starts:
        target, known = examples.task.targets[start.target], knowledge.library.findings[start.finding]
        finding = f"the lack of {known.name}" if start.is_opposite else known.name
        how = "name" if start.is_named else "agreement"
        rows.append(
            (target.name, target.classes[start.code], finding, known.source, how, round(start.agreement, 2))
        )
    columns = ("target", "class", "starts from", "of", "matched by", "agreement (F1)")
    count = f"{len({start.target for start in starts})} of {len(examples.task.targets)}"
    tables = (CardTable("Known findings", columns, tuple(rows)),) if rows else ()
    return ModelCard("", {"targets that start from a known finding": count}, tables=tables)
