"""The one path from any input to batches of reports."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, groupby
from pathlib import Path

import polars as pl

from radsift.core.errors import InputError
from radsift.core.reports import Report, ReportBatch
from radsift.formats import limits, problems
from radsift.formats.columns import Layout, find_layout, missing_column
from radsift.formats.inputs import label_table, report_tables
from radsift.formats.label_files import LabelFile
from radsift.formats.numbered import join_rows
from radsift.formats.options import Notify, ReadOptions, ignore
from radsift.formats.scratch import RepeatCounter
from radsift.formats.streams import BAD_BYTE, check_encoding
from radsift.formats.tables import BATCH_CHARACTERS, Table, add_problem, cells_at, frames

PathLike = str | os.PathLike[str]


def read_reports(
    paths: PathLike | Iterable[PathLike],
    *,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    keep: str | Sequence[str] = (),
    labels: PathLike | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    line: str | None = None,
    joiner: str = "\n",
    notify: Notify = ignore,
) -> list[Report]:
    """Read the reports in files or folders, in order. A record that cannot be read has a `problem`.

    `text` names one column, or several that become sections. `keep` names other columns, of the input or
    of the table `labels`, for each report's `columns`. See `ReadOptions` for the rest.
    """
    options = ReadOptions(
        text=(text,) if isinstance(text, str) else tuple(text or ()),
        id=id,
        columns=(keep,) if isinstance(keep, str) else tuple(keep),
        labels=None if labels is None else Path(labels),
        encoding=encoding,
        sheet=sheet,
        line=line,
        joiner=joiner,
    )
    inputs = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    return list(chain.from_iterable(read_batches(inputs, options, notify)))


def read_batches(
    inputs: Sequence[Path], options: ReadOptions, notify: Notify = ignore
) -> Iterator[ReportBatch]:
    """Stream reports in input order. Input with no reports gives one empty batch, which has the columns."""
    if not inputs:
        raise InputError("Name at least one file or folder of reports.")
    if options.encoding:
        check_encoding(options.encoding)
    notify = cache(notify)  # Each note is given once.
    labels = None
    if options.labels:
        labels = LabelFile(label_table(options.labels, options, notify), options, notify)
    tables = _laid_out(inputs, options, labels, notify)
    first = next(tables)
    own = [name for name in first[1].columns if not labels or name not in labels.names]
    names = [name for name in options.wanted if name in own or (labels and name in labels.names)]
    total, faults = 0, Counter[str]()
    with tempfile.TemporaryFile() as file:
        repeats = RepeatCounter(file)
        for frame in _report_frames(chain([first], tables), own, options.joiner.replace(r"\n", "\n")):
            frame = _checked(frame, total)
            total += frame.height
            faults.update(frame["problem"].drop_nulls().str.split(":").list.first())
            repeats.add(frame.filter(pl.col("problem").is_null())["id"])
            cells = {name: frame[str(at)] for at, name in enumerate(own)}
            cells |= labels.cells(frame["id"]) if labels else {}
            columns = {
                name: cells[name].set(~cells[name].str.contains(r"\S"), None).to_list() for name in names
            }
            yield ReportBatch(
                frame["id"].to_list(), frame["text"].to_list(), frame["problem"].to_list(), columns
            )
        if repeated := repeats.count():
            notify(f"Reports that repeat an earlier id: {repeated:,}. Each keeps its own row.")
    if not total:
        yield ReportBatch([], [], [], {name: [] for name in names})
    if faults:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in faults.most_common())
        notify(f"Records that keep a row with a problem: {counts}.")
    if labels:
        labels.finish(notify)


def _laid_out(
    inputs: Sequence[Path], options: ReadOptions, labels: LabelFile | None, notify: Notify
) -> Iterator[tuple[Table, Layout]]:
    for table, own_options in report_tables(inputs, options, notify):
        layout = find_layout(table, own_options, notify)
        for name in options.columns:
            if name not in layout.columns and not (labels and name in labels.names):
                raise missing_column(name, table, *([labels.table] if labels else []))
        if layout.id is None:
            if labels:
                raise InputError(f"{table.source} has no id column to join the labels by. Give --id.")
            notify(f"{table.source} has no id column, so reports are numbered. See --id.")
        if layout.line is not None and not options.line:
            notify(f"{table.source}: rows of one id are joined in order of {table.names[layout.line]!r}.")
        yield table, layout


def _report_frames(
    tables: Iterable[tuple[Table, Layout]], columns: Sequence[str], joiner: str
) -> Iterator[pl.DataFrame]:
    """Frames of `id`, `text`, `columns` (named by their place in that list) and `problem`."""
    for is_numbered, run in groupby(tables, lambda pair: pair[1].line is not None):
        if is_numbered:
            yield from frames(join_rows(run, columns, joiner), ["id", "text", *range(len(columns))])
            continue
        for table, layout in run:
            for frame in table.read(layout.places):
                yield from _bounded(frame.select(_report_columns(layout, columns)))


def _report_columns(layout: Layout, columns: Sequence[str]) -> Iterator[pl.Expr]:
    yield (cells_at(layout.id) if layout.id is None else cells_at(layout.id).fill_null("")).alias("id")
    if len(layout.texts) == 1:
        yield cells_at(layout.texts[0][0]).alias("text")
    else:
        sections = (
            pl.when(cells_at(place).str.contains(r"\S")).then(pl.lit(f"{heading}: ") + cells_at(place))
            for place, heading in layout.texts
        )
        yield pl.concat_str(sections, separator="\n", ignore_nulls=True).alias("text")
    yield from (cells_at(layout.columns.get(name)).alias(str(at)) for at, name in enumerate(columns))
    earlier = cells_at(layout.problem)
    yield add_problem(earlier.str.contains(f"^({'|'.join(problems.KINDS)})"), earlier)


def _bounded(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Split a frame of long reports."""
    sizes = frame["text"].str.len_bytes().fill_null(0).cast(pl.Int64)
    start = 0
    for length in (sizes.cum_sum() // (4 * BATCH_CHARACTERS)).rle().struct.field("len"):
        yield frame.slice(start, length)
        start += length


def _checked(frame: pl.DataFrame, rows_above: int) -> pl.DataFrame:
    """Give every report an id and a text, and find the problems that any format can have."""
    text, ids = pl.col("text").fill_null(""), pl.col("id").str.strip_chars()
    number = (pl.int_range(pl.len()) + rows_above + 1).cast(pl.String)
    is_long = text.str.len_chars() > limits.REPORT_CHARACTERS
    is_damaged = pl.any_horizontal(pl.exclude("problem").str.contains(BAD_BYTE, literal=True))
    is_wide = text.str.count_matches("\0", literal=True) * 4 > text.str.len_chars()
    is_rich = text.str.contains(problems.RTF_MARK, literal=True)  # It may follow a section's heading.
    frame = frame.with_columns(add_problem(is_rich, problems.RICH_TEXT))
    frame = frame.with_columns(add_problem(is_long, problems.TOO_LONG)).with_columns(
        # A bare number could be another report's id.
        pl.when(ids != "").then(ids).when(ids.is_null()).then(number).otherwise("row " + number).alias("id"),
        pl.when(~is_long).then(text).otherwise(pl.lit("")).alias("text"),
        add_problem(is_damaged | (is_wide & ~text.str.ends_with("\0\0")), problems.BAD_BYTES),
    )
    if frame["problem"].null_count() == frame.height:
        return frame
    return frame.with_columns(pl.all().str.replace_all(BAD_BYTE, "\ufffd", literal=True))
