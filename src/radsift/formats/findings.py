"""Findings as the rows of a table and as JSON values, with the words behind each attribute."""

import numpy as np
import polars as pl

from radsift.core.arrays import Ints
from radsift.core.findings import SPANS, VALUES, Findings
from radsift.core.results import NO_SPAN, listed_by_report
from radsift.core.runs import run_numbers
from radsift.formats.json_results import Json


def findings_frame(findings: Findings, *, with_spans: bool) -> pl.DataFrame:
    """`Findings.to_frame`, and on request `spans`: `text`, `start` and `end` under each name in SPANS."""
    frame = findings.to_frame()
    if not with_spans:
        return frame
    rows, kinds, offsets, words = _quotes(findings)
    cells = {"text": pl.Series(words, dtype=pl.String), "start": offsets[:, 0], "end": offsets[:, 1]}
    quotes = pl.DataFrame(cells).to_struct().append(pl.Series([None])).rechunk()
    is_listed = frame["finding"].is_not_null()
    places = np.full((len(SPANS), frame.height), len(words))
    places[kinds, is_listed.arg_true().to_numpy()[rows]] = np.arange(len(words))
    spans = pl.DataFrame({name: quotes.gather(own) for name, own in zip(SPANS, places, strict=True)})
    return frame.with_columns(spans=pl.when(is_listed).then(spans.to_struct()))


def findings_json(findings: Findings) -> list[Json]:
    """`findings`, `needs_review` and `problem` for each report, with the values of `extract`'s JSON Lines."""
    spans: list[Json] = [dict.fromkeys(SPANS) for _ in range(len(findings.finding))]
    rows, kinds, offsets, words = _quotes(findings)
    for row, kind, (start, end), text in zip(
        rows.tolist(), kinds.tolist(), offsets.tolist(), words, strict=True
    ):
        spans[row][SPANS[kind]] = {"text": text, "start": start, "end": end}

    def values(name: str) -> list[object]:
        if name in ("site", "evidence"):
            return [own[name] and own[name]["text"] for own in spans]
        cells = getattr(findings, name).tolist()
        if labels := findings.names if name == "finding" else VALUES.get(name):
            return list(map((*labels, None).__getitem__, cells))  # NO_LABEL is -1.
        return [None if cell != cell else cell for cell in cells]

    keys = (*_COLUMNS, "spans")
    listed = [dict(zip(keys, row, strict=True)) for row in zip(*map(values, _COLUMNS), spans, strict=True)]
    return listed_by_report("findings", listed, findings.bounds, findings.problems)


_COLUMNS = (
    *("finding", "status", "certainty", "side", "site", "size_mm", "prior_size_mm", "change", "severity"),
    *("evidence", "needs_review"),
)


def _quotes(findings: Findings) -> tuple[Ints, Ints, Ints, list[str]]:
    """The spans that there are: the finding of each, its place in SPANS, its offsets and its words."""
    rows, kinds = np.nonzero(findings.spans[..., 0] != NO_SPAN)
    offsets, texts = findings.spans[rows, kinds], findings.texts
    cuts = zip(run_numbers(findings.bounds)[rows].tolist(), *offsets.T.tolist(), strict=True)
    return rows, kinds, offsets, [texts[report][start:end] for report, start, end in cuts]
