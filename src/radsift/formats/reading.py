"""The one path from any input to batches of reports."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, groupby, repeat
from pathlib import Path

import polars as pl

from radsift.core.errors import InputError
from radsift.core.reports import Report, ReportBatch
from radsift.formats import limits, problems
from radsift.formats.column_names import quoted
from radsift.formats.columns import Layout, find_layout, missing_column
from radsift.formats.inputs import label_table, report_tables
from radsift.formats.label_files import Agreement, Cells, LabelFile
from radsift.formats.numbered import join_rows
from radsift.formats.options import Notify, ReadOptions, ignore
from radsift.formats.scratch import RepeatCounter
from radsift.formats.sources import refuse_missing
from radsift.formats.streams import BAD_BYTE, check_encoding
from radsift.formats.tables import BATCH_CHARACTERS, Table, add_problem, cells_at

PathLike = str | os.PathLike[str]

REPEATED_IDS = "Reports that repeat an earlier id"


def read_reports(
    paths: PathLike | Iterable[PathLike],
    *,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    keep: str | Sequence[str] = (),
    labels: PathLike | Iterable[PathLike] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    line: str | None = None,
    joiner: str = "\n",
    notify: Notify = ignore,
) -> list[Report]:
    """Read the reports in files or folders, in order. A record that cannot be read has a `problem`.

    `text` names one column, or several that become sections. `keep` names other columns, of the input or
    of the tables `labels`, for each report's `columns`. See `ReadOptions` for the rest.
    """
    options = ReadOptions(
        text=(text,) if isinstance(text, str) else tuple(text or ()),
        id=id,
        columns=(keep,) if isinstance(keep, str) else tuple(keep),
        labels=_paths(labels or ()),
        encoding=encoding,
        sheet=sheet,
        line=line,
        joiner=joiner,
    )
    return list(chain.from_iterable(read_batches(_paths(paths), options, notify)))


def _paths(paths: PathLike | Iterable[PathLike]) -> tuple[Path, ...]:
    return (Path(paths),) if isinstance(paths, str | os.PathLike) else tuple(map(Path, paths))


def read_batches(
    inputs: Sequence[Path], options: ReadOptions, notify: Notify = ignore
) -> Iterator[ReportBatch]:
    """Stream reports in input order. Input with no reports gives one empty batch, which has the columns."""
    if not inputs:
        raise InputError("Name at least one file or folder of reports.")
    if options.encoding:
        check_encoding(options.encoding)
    notify = cache(notify)  # Each note is given once.
    refuse_missing(inputs)
    labels = [LabelFile(label_table(path, options, notify), options, notify) for path in options.labels]
    tables = _laid_out(inputs, options, labels, notify)
    first = next(tables)
    for each in labels:
        each.refuse_if_useless(options.wanted)
    names = _supplied(options.wanted, first[1], labels)
    may_differ = options.must_agree and (len(inputs) > 1 or inputs[0].is_dir())
    agreement = Agreement(options.columns if may_differ else ())
    total, faults = 0, Counter[str]()
    with tempfile.TemporaryFile() as file:
        repeats = RepeatCounter(file)
        joiner = options.joiner.replace(r"\n", "\n")
        for source, frame in _report_frames(chain([first], tables), names, joiner, notify):
            frame = _checked(frame, total)
            total += frame.height
            faults.update(frame["problem"].drop_nulls().str.split(":").list.first())
            repeats.add(frame.filter(pl.col("problem").is_null())["id"])
            own = _cells(frame, names)
            columns = {name: list(cells) for name, cells in own.items()}
            batch = ReportBatch(
                frame["id"].to_list(), frame["text"].to_list(), frame["problem"].to_list(), columns
            )
            for each in labels:
                each.apply(batch)
            agreement.check(source, batch, own)
            yield batch
        if repeated := repeats.count():
            notify(f"{REPEATED_IDS}: {repeated:,}. Each keeps its own row.")
    if not total:
        yield ReportBatch([], [], [], {name: [] for name in names})
    if faults:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in faults.most_common())
        notify(f"Records that keep a row with a problem: {counts}.")
    for each in labels:
        each.finish(notify)


def _supplied(names: Sequence[str], layout: Layout, labels: Sequence[LabelFile]) -> list[str]:
    return [name for name in names if name in layout.columns or any(name in each.names for each in labels)]


def _cells(frame: pl.DataFrame, names: Sequence[str]) -> Cells:
    columns = {name: frame[str(at)] for at, name in enumerate(names)}
    return {name: cells.set(~cells.str.contains(r"\S"), None).to_list() for name, cells in columns.items()}


def _laid_out(
    inputs: Sequence[Path], options: ReadOptions, labels: Sequence[LabelFile], notify: Notify
) -> Iterator[tuple[Table, Layout]]:
    for table, own_options in report_tables(inputs, options, notify):
        layout = find_layout(table, own_options, notify)
        for name in options.columns:
            if not _supplied([name], layout, labels):
                missing = missing_column(name, table, *(each.table for each in labels))
                raise InputError(f"{missing} If it is in a table of its own, give that as --labels FILE.")
        if layout.id is None:
            if labels:
                raise InputError(f"{table.source} has no id column to join the labels by. Give --id.")
            notify(f"{table.source} has no id column, so reports are numbered. See --id.")
        if layout.line is not None and not options.line:
            notify(f"{table.source}: rows of one id are joined in order of {table.names[layout.line]!r}.")
        yield table, layout


def _report_frames(
    tables: Iterable[tuple[Table, Layout]], columns: Sequence[str], joiner: str, notify: Notify
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Frames of `id`, `text`, `columns` (named by their place in that list) and `problem`, by source."""
    for is_numbered, run in groupby(tables, lambda pair: pair[1].line is not None):
        if is_numbered:
            first = next(run)
            joined = join_rows(chain([first], run), columns, joiner)  # noqa: B031
            yield from zip(repeat(first[0].source), joined)
            continue
        for table, layout in run:
            if unread := [name for name in layout.columns if name not in columns]:
                notify(
                    f"{table.source}: {quoted(unread)} is not read, as the first input has no such column."
                )
            for frame in table.read(layout.places):
                yield from zip(repeat(table.source), _bounded(frame.select(_report_columns(layout, columns))))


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
