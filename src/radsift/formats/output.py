"""The output columns, built from a batch's arrays."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from radsift.core.arrays import Flags, Floats, Ints
from radsift.core.doubts import REASONS
from radsift.core.errors import InputError
from radsift.core.reports import ReportBatch
from radsift.core.results import CERTAINTIES, NO_SPAN, Results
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

    A target `t` has `t`, `t_confidence`, `t_evidence`, a pack's `t_certainty`, a stager's `t_rule`,
    `t_probability_c` by class, `t_needs_review` and `t_review_reason`. With `is_given`, of shape
    (reports, targets), it also has `t_source`.
    """
    columns = _strings([("id", batch.ids), *batch.columns.items()])
    count, targets = len(batch), results.task.targets

    def by_target(cells: pl.Series) -> list[pl.Series]:
        return [cells.slice(at * count, count) for at in range(len(targets))]

    # Each kind of column is built for all targets at once, as a call to polars costs more than 1,000 cells.
    codes = by_target(_codes(results.codes))
    confidences = by_target(_shares("", results.confidence.T.ravel()))
    quotes = by_target((_nested if nested_evidence else _quoted)(results)) if evidence else []
    doubts = pl.Series(results.doubts.T.ravel())
    flags, reasons = by_target(doubts > 0), by_target(pl.Series(REASONS).gather(doubts))
    grades = []
    if results.certainties is not None:
        # A given label leaves the model's grade behind.
        graded = (
            results.certainties if is_given is None else np.where(is_given, NO_LABEL, results.certainties)
        )
        grades = by_target(pl.Series(CERTAINTIES).gather(_codes(graded)))
    for at, target in enumerate(targets):
        name = f"{target.name}_label" if target.name in ("id", "needs_review", "problem") else target.name
        columns.append(_classes(target.classes).gather(codes[at]).alias(name))
        if is_given is not None:
            follows = pl.Series(np.asarray(is_given[:, results.task.sources(target)].any(axis=1)))
            given = (
                pl.when(pl.Series(is_given[:, at])).then(pl.lit("given")).when(codes[at].is_null()).then(None)
            )
            source = given.when(follows).then(pl.lit("derived")).otherwise(pl.lit("model"))
            columns.append(pl.select(source).to_series().alias(f"{target.name}_source"))
        columns.append(confidences[at].alias(f"{target.name}_confidence"))
        if grades:
            columns.append(grades[at].alias(f"{target.name}_certainty"))
        if evidence:
            columns.append(quotes[at].alias(f"{target.name}_evidence"))
        if results.rules is not None:
            columns += _strings([(f"{target.name}_rule", [rules[at] for rules in results.rules])])
        if probabilities and results.probabilities is not None:
            own = results.probabilities[:, results.task.columns[at]]
            for label, shares in zip(target.classes, own.T, strict=True):
                columns.append(_shares(f"{target.name}_probability_{label}", shares))
        columns.append(flags[at].alias(f"{target.name}_needs_review"))
        columns.append(reasons[at].alias(f"{target.name}_review_reason"))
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


def _codes(codes: Ints) -> pl.Series:
    return pl.Series(codes.T.ravel(), dtype=pl.Int64).replace(NO_LABEL, None)


def _sentences(results: Results) -> tuple[tuple[Ints, Ints, Ints], pl.Series, Flags]:
    """The sentences quoted, target by target: where each is, and its report. Then which cells have any."""
    is_quoted = results.evidence[..., 0].swapaxes(0, 1) != NO_SPAN
    targets, rows, ranks = np.nonzero(is_quoted)
    texts = pl.Series(results.texts, dtype=pl.String).gather(rows)
    return (rows, targets, ranks), texts, is_quoted.any(axis=2).ravel()


def _by_cell(spans: pl.Series, places: tuple[Ints, Ints, Ints], count: int) -> pl.Series:
    """A list for each cell that has spans."""
    cells = pl.DataFrame({"cell": places[1] * count + places[0], "spans": spans})
    return cells.group_by("cell", maintain_order=True).agg("spans")["spans"]


def _spread(blank: pl.Series, cells: pl.Series, has_any: Flags) -> pl.Series:
    # Gathering from two chunks would take a hundred times as long.
    return blank.append(cells).rechunk().gather(has_any * has_any.cumsum())


def _quoted(results: Results) -> pl.Series:
    places, texts, has_any = _sentences(results)
    lists = _by_cell(_spans(texts, results.evidence[places])["text"], places, len(results.texts))
    return _spread(pl.Series([None], dtype=pl.String), lists.list.join(" | "), has_any)


def _nested(results: Results) -> pl.Series:
    """Only the spans that there are get built: joining columns of structs into lists is slow in polars."""
    places, texts, has_any = _sentences(results)
    sentences = _spans(texts, results.evidence[places])
    for name, offsets in (("term", results.terms), ("cue", results.cues)):
        if offsets is not None:
            part = pl.when(pl.col("start").is_not_null()).then(pl.struct(pl.all())).alias(name)
            sentences = sentences.hstack(_spans(texts, offsets[places]).select(part))
    flat = sentences.to_struct("spans")
    return _spread(flat.clear().implode(), _by_cell(flat, places, len(results.texts)), has_any)
