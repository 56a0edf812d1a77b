"""The output columns, built from a batch's arrays."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from radsift.core.arrays import Flags, Floats, Ints
from radsift.core.errors import InputError
from radsift.core.reports import ReportBatch
from radsift.core.results import NO_SPAN, Results
from radsift.core.task import NO_LABEL, Label

DECIMALS = 4

# polars finds numpy on first use, and that step fails when two threads take it at once.
pl.Series(np.zeros(1))


def reports_frame(batch: ReportBatch) -> pl.DataFrame:
    """`id`, `text`, the kept columns and `problem`."""
    return table_of(
        _strings(
            [("id", batch.ids), ("text", batch.texts), *batch.columns.items(), ("problem", batch.problems)]
        )
    )


def results_frame(
    batch: ReportBatch,
    results: Results,
    *,
    evidence: bool,
    probabilities: bool,
    nested_evidence: bool,
    is_given: Flags | None = None,
) -> pl.DataFrame:
    """`id`, the kept columns, each target's answer, `needs_review` and `problem`, from `label_batch`.

    A target `t` has `t`, `t_confidence`, `t_evidence`, a stager's `t_rule`, and `t_probability_c` by class.
    With `is_given`, of shape (reports, targets), it also has `t_source`.
    """
    columns = _strings([("id", batch.ids), *batch.columns.items()])
    texts = pl.Series(results.texts if evidence else [], dtype=pl.String)
    for at, target in enumerate(results.task.targets):
        codes = pl.Series(results.codes[:, at], dtype=pl.Int64).replace(NO_LABEL, None)
        columns.append(_classes(target.classes).gather(codes).alias(target.name))
        if is_given is not None:
            given = pl.when(pl.Series(is_given[:, at])).then(pl.lit("given"))
            source = given.when(codes.is_not_null()).then(pl.lit("model"))
            columns.append(pl.select(source).to_series().alias(f"{target.name}_source"))
        columns.append(_shares(f"{target.name}_confidence", results.confidence[:, at]))
        if evidence:
            quotes = (_nested if nested_evidence else _quoted)(texts, results, at)
            columns.append(quotes.alias(f"{target.name}_evidence"))
        if results.rules is not None:
            columns += _strings([(f"{target.name}_rule", [rules[at] for rules in results.rules])])
        if probabilities and results.probabilities is not None:
            own = results.probabilities[:, results.task.columns[at]]
            for label, shares in zip(target.classes, own.T, strict=True):
                columns.append(_shares(f"{target.name}_probability_{label}", shares))
    columns.append(pl.Series("needs_review", results.needs_review, pl.Boolean))
    return table_of([*columns, *_strings([("problem", results.problems)])])


def table_of(columns: list[pl.Series]) -> pl.DataFrame:
    for name, count in Counter(column.name for column in columns).items():
        if count > 1:
            raise InputError(f"The output would have two columns named {name!r}. Leave it out of --keep.")
    return pl.DataFrame(columns)


def _strings(columns: Iterable[tuple[str, Sequence[str | None]]]) -> list[pl.Series]:
    return [pl.Series(name, cells, pl.String) for name, cells in columns]


def _classes(classes: Sequence[Label]) -> pl.Series:
    """Labels keep their type, unless they are of several."""
    return pl.Series(classes if len(set(map(type, classes))) == 1 else list(map(str, classes)))


def _shares(name: str, values: Floats) -> pl.Series:
    return pl.Series(name, values.astype(np.float64).round(DECIMALS), nan_to_null=True)


def _spans(texts: pl.Series, offsets: Ints) -> pl.DataFrame:
    """`text`, `start` and `end` for offsets of shape (reports, 2); nulls where there is no span."""
    spans = pl.DataFrame({"text": texts, "start": offsets[:, 0], "end": offsets[:, 1]})
    start, end = (pl.col(name).cast(pl.Int64).replace(NO_SPAN, None) for name in ("start", "end"))
    return spans.select(pl.col("text").str.slice(start, end - start), start, end)


def _quoted(texts: pl.Series, results: Results, target: int) -> pl.Series:
    sentences = results.evidence[:, target].swapaxes(0, 1)
    quotes = [_spans(texts, offsets)["text"] for offsets in sentences]
    if len(quotes) < 2:
        return quotes[0] if quotes else texts.clear(len(texts))
    return pl.select(pl.concat_str(quotes, separator=" | ", ignore_nulls=True).replace("", None)).to_series()


def _nested(texts: pl.Series, results: Results, target: int) -> pl.Series:
    """Only the spans that there are get built: joining columns of structs into lists is slow in polars."""
    is_given = results.evidence[:, target, :, 0] != NO_SPAN
    rows = np.nonzero(is_given)[0]
    quoted = texts.gather(rows)
    sentences = _spans(quoted, results.evidence[:, target][is_given])
    for name, offsets in (("term", results.terms), ("cue", results.cues)):
        if offsets is not None:
            part = pl.when(pl.col("start").is_not_null()).then(pl.struct(pl.all())).alias(name)
            sentences = sentences.hstack(_spans(quoted, offsets[:, target][is_given]).select(part))
    flat = sentences.to_struct("spans")
    lists = (
        pl.DataFrame({"row": rows, "spans": flat}).group_by("row", maintain_order=True).agg("spans")["spans"]
    )
    has_any = is_given.any(axis=1)
    # An empty list comes first. Gathering from two chunks would take a hundred times as long.
    return flat.clear().implode().append(lists).rechunk().gather(has_any * has_any.cumsum())
