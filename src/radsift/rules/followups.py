"""Listing each report's follow-ups."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from radsift.core.arrays import Ints
from radsift.core.followups import FollowUps
from radsift.core.labeller import as_texts
from radsift.extraction.concepts import catalogue
from radsift.extraction.intervals import TESTS
from radsift.extraction.records import Table
from radsift.rules.recommended import read_covered
from radsift.rules.rule_set import analyser_for, quotes
from radsift.text.corpus import Corpus

_KEPT = ("days_max", "regions", "is_unnamed")


def list_follow_ups(texts: Iterable[Any], languages: tuple[str | Path, ...] = ()) -> FollowUps:
    """With no dates. `rules.tracking` adds those."""
    texts, problems, tables, spans = as_texts(texts), list[str | None](), [], []
    for corpus in analyser_for(languages).read_chunks(texts):
        rows, own = read_covered(corpus)
        spans.append(_spans(corpus, rows))
        rows["report"] += len(problems)
        tables.append(rows)
        problems += own
    rows, offsets = np.concatenate(tables), np.concatenate(spans)
    quoted = zip(rows["report"].tolist(), offsets[:, 0].tolist(), strict=True)
    findings = [name or None for name in catalogue().concepts]
    columns = {
        "report": pl.Series(rows["report"]).cast(pl.get_index_type()),
        "test": pl.Series(TESTS).gather(rows["test"]),
        **{name: pl.Series(rows[name].round(3)).replace(0, None) for name in ("months_min", "months_max")},
        "due": pl.Series(dtype=pl.Date).clear(len(rows)),
        "conditional": rows["is_conditional"],
        "finding": pl.Series(findings).gather(rows["finding"]),
        "evidence": pl.Series([texts[report][start:end] for report, (start, end) in quoted], dtype=pl.String),
        "needs_review": rows["is_unsure"],
    }
    return FollowUps(texts, problems, pl.DataFrame(columns | {name: rows[name] for name in _KEPT}), offsets)


def _spans(corpus: Corpus, rows: Table) -> Ints:
    """In the order of SPANS."""
    parts = (
        corpus.spans(rows[f"{part}first"], rows[f"{part}end"])
        for part in ("", "cue_", "interval_", "finding_")
    )
    return np.stack([quotes(corpus, rows), *parts], axis=1).astype(np.int32)
