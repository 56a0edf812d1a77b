"""The one path from any input to batches of reports."""

import os
import tempfile
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, compress, groupby
from operator import not_
from pathlib import Path

from radsift.core.databases import Place, as_place
from radsift.core.errors import InputError
from radsift.core.reports import Report, ReportBatch
from radsift.formats import limits, problems
from radsift.formats.column_names import quoted
from radsift.formats.columns import Layout, filled, find_layout, missing_column
from radsift.formats.inputs import label_table, report_tables
from radsift.formats.label_files import Agreement, LabelFile
from radsift.formats.numbered import join_rows
from radsift.formats.options import Notify, ReadOptions, ignore
from radsift.formats.pipes import as_files
from radsift.formats.rtf import without_rtf
from radsift.formats.scratch import count_repeats
from radsift.formats.sections import adds_to
from radsift.formats.streams import BAD_BYTE, check_encoding
from radsift.formats.tables import BATCH_ROWS, PROBLEM, Block, Table, row_blocks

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
    query: str | None = None,
    notify: Notify = ignore,
) -> list[Report]:
    """Read the reports in files or folders, in order. A record that cannot be read has a `problem`.

    `text` names one column, or several that become sections. `keep` names other columns, of the input or
    of the tables `labels`, for each report's `columns`. With `query`, the path is a database's URL.
    See `ReadOptions` for the rest.
    """
    options = ReadOptions(
        text=(text,) if isinstance(text, str) else tuple(text or ()),
        id=id,
        columns=(keep,) if isinstance(keep, str) else tuple(keep),
        labels=tuple(map(Path, _several(labels or ()))),
        encoding=encoding,
        sheet=sheet,
        line=line,
        joiner=joiner,
        query=query,
    )
    inputs = list(map(as_place, _several(paths)))
    return list(chain.from_iterable(read_batches(inputs, options, notify)))


def _several(paths: PathLike | Iterable[PathLike]) -> Iterable[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


def read_batches(
    inputs: Sequence[Place], options: ReadOptions, notify: Notify = ignore
) -> Iterator[ReportBatch]:
    """Stream reports in input order. Input with no reports gives one empty batch, which has the columns."""
    if not inputs:
        raise InputError("Name at least one file or folder of reports.")
    if options.encoding:
        check_encoding(options.encoding)
    paths = [each for each in inputs if isinstance(each, Path)]
    with as_files([*paths, *options.labels]) as (files, renamed):
        options = replace(options, labels=tuple(files[len(paths) :]))
        places: list[Place] = [*files[: len(paths)], *(each for each in inputs if not isinstance(each, Path))]
        try:  # Each note is given once.
            yield from _batches(places, options, cache(lambda note: notify(renamed(note))))
        except InputError as error:
            raise InputError(renamed(str(error))) from None


def _batches(inputs: Sequence[Place], options: ReadOptions, notify: Notify) -> Iterator[ReportBatch]:
    labels = [LabelFile(label_table(path, options, notify), options, notify) for path in options.labels]
    tables = _laid_out(inputs, options, labels, notify)
    first = next(tables)
    for each in labels:
        each.refuse_if_useless(options.wanted)
    names = _supplied(options.wanted, first[1], labels)
    may_differ = options.must_agree and (
        len(inputs) > 1 or (isinstance(inputs[0], Path) and inputs[0].is_dir())
    )
    agreement = Agreement(options.columns if may_differ else ())
    total, faults = 0, Counter[str]()
    with tempfile.TemporaryFile() as hashes:
        for source, has_ids, columns in _report_columns(
            chain([first], tables), names, options.joiner, notify
        ):
            for start in range(0, len(columns[0]), BATCH_ROWS):
                part = [cells[start : start + BATCH_ROWS] for cells in columns]
                has_own_ids = has_ids and all(map(str.strip, part[0]))
                batch = replace(_checked(part, names, total), has_own_ids=has_own_ids)
                total += len(batch)
                faults.update(problem.partition(":")[0] for problem in filter(None, batch.problems))
                sound = compress(batch.ids, map(not_, batch.problems))
                hashes.write(array("q", list(map(hash, sound))))
                for name in options.optional_columns if options.from_label_files else ():
                    if name in batch.columns and name not in options.columns:
                        batch.columns[name] = [None] * len(batch)
                own = {name: list(cells) for name, cells in batch.columns.items()}
                for each in labels:
                    each.apply(batch, own)
                agreement.check(source, batch, own)
                yield batch
        if repeated := count_repeats(hashes):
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


def _laid_out(
    inputs: Sequence[Place], options: ReadOptions, labels: Sequence[LabelFile], notify: Notify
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


def _report_columns(
    tables: Iterable[tuple[Table, Layout]], names: Sequence[str], joiner: str, notify: Notify
) -> Iterator[tuple[str, bool, list[list[str]]]]:
    """The ids, texts, columns of these `names` and problems of some reports at a time.

    They come after their source, and whether it has ids.
    """
    count = 0
    for is_numbered, run in groupby(tables, lambda pair: pair[1].line is not None):
        for table, layout in run:
            if unread := [name for name in layout.columns if name not in names]:
                notify(
                    f"{table.source}: {quoted(unread)} is not read, as the first input has no such column."
                )
            if is_numbered:  # The rest of the run is read with this table.
                rows = join_rows(chain([(table, layout)], run), names, joiner.replace(r"\n", "\n"))  # noqa: B031
                parts = (list(block.values()) for block in row_blocks(rows, range(len(names) + 2)))
            else:
                parts = (_chosen(block, layout, names) for block in table.read(layout.places))
            for columns in parts:
                if layout.id is None:
                    columns[0] = list(map(str, range(count + 1, count + len(columns[0]) + 1)))
                count += len(columns[0])
                yield table.source, layout.id is not None, columns


def _chosen(block: Block, layout: Layout, names: Sequence[str]) -> list[list[str]]:
    block, faults = filled(block, layout.negatives), block[PROBLEM]
    places = (layout.id, *map(layout.columns.get, names))
    ids, *kept = ([""] * len(faults) if place is None else block[place] for place in places)
    texts, *more = map(block.__getitem__, layout.texts)
    if more:
        texts = [_joined(layout.texts.values(), cells) for cells in zip(texts, *more, strict=True)]
    if layout.problem is not None:
        pairs = zip(faults, block[layout.problem], strict=True)
        faults = [new or (old if problems.is_ours(old) else "") for new, old in pairs]
    return [ids, texts, *kept, faults]


def _joined(headings: Iterable[str], cells: Sequence[str]) -> str:
    """Sections, each under its heading. They are left out where a whole report, with none, holds them."""
    parts = [(heading, cell) for heading, cell in zip(headings, cells, strict=True) if cell.strip()]
    if parts and not parts[0][0]:
        parts[1:] = [part for part in parts[1:] if adds_to(parts[0][1], part[1])]
    elif len(parts) == 1 and parts[0][0] == "COMPARISON":
        return parts[0][1]  # With nothing else, it is the body, which had no heading.
    return "\n".join(f"{heading}: {cell}" if heading else cell for heading, cell in parts)


def _checked(columns: list[list[str]], names: Sequence[str], rows_above: int) -> ReportBatch:
    """Give every report an id, and find the problems that any format can have."""
    ids, texts, *kept, faults = columns
    for cells in (ids, texts, *kept):
        is_odd = needs_checking(cells) if cells is texts else BAD_BYTE in "".join(cells)
        for row, cell in enumerate(cells if is_odd else ()):
            cells[row], problem = checked_text(cell) if cells is texts else (cell, "")
            if BAD_BYTE in cells[row]:
                cells[row], problem = cells[row].replace(BAD_BYTE, "\ufffd"), problems.BAD_BYTES
            faults[row] = faults[row] or problem
    if not all(ids := list(map(str.strip, ids))):  # A bare number could be another report's id.
        ids = [cell or f"row {row}" for row, cell in enumerate(ids, rows_above + 1)]
    others = ([cell if cell.strip() else None for cell in cells] for cells in kept)
    return ReportBatch(ids, texts, [fault or None for fault in faults], dict(zip(names, others, strict=True)))


def needs_checking(texts: list[str]) -> bool:
    """Nearly every batch is sound, which one search of the whole shows."""
    whole = "".join(texts)
    return any(map(whole.__contains__, ("\0", "{", BAD_BYTE))) or len(whole) > limits.REPORT_CHARACTERS


def checked_text(text: str) -> tuple[str, str]:
    """A report's text with any RTF as its words, and its problem or the empty string."""
    if len(text) > limits.REPORT_CHARACTERS:
        return "", problems.TOO_LONG
    try:
        is_wide = text.count("\0") * 4 > len(text) and not text.endswith("\0\0")
        return without_rtf(text), problems.BAD_BYTES if is_wide else ""
    except problems.Unreadable as error:
        return text, str(error)
