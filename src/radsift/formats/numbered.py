"""Reports split over numbered rows, as Epic's ORDER_NARRATIVE and ORDER_IMPRESSION tables hold them."""

from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from radsift.formats import problems
from radsift.formats.columns import Layout
from radsift.formats.scratch import scratch_database
from radsift.formats.tables import BATCH_CHARACTERS, Table, add_problem, cells_at, rebatched

# A piece is the lines that one frame has of one report, as JSON with a list for each column.
_SCHEMA = "CREATE TABLE pieces (id, contact); CREATE TABLE lines (json)"
_SORT = """
    CREATE TABLE places AS SELECT min(rowid) OVER (PARTITION BY id, contact) AS report, rowid AS piece
    FROM pieces ORDER BY report, piece
"""
_IN_ORDER = "SELECT report, json FROM places CROSS JOIN lines ON lines.rowid = piece ORDER BY places.rowid"
_KEY = ("id", "contact")
_NO_PLACE = f"{problems.UNREADABLE}a row has no id or no line number"


def join_rows(
    tables: Iterable[tuple[Table, Layout]], columns: Sequence[str], joiner: str
) -> Iterator[pl.DataFrame]:
    """The id, text, `columns` and problem of each report, in order of its first row in any table."""
    kept = list(map(str, range(len(columns))))
    with scratch_database(_SCHEMA) as database:
        for table, layout in tables:
            for frame in table.read(layout.places):
                pieces = _lines(frame, layout, columns).group_by(_KEY, maintain_order=True).agg(pl.all())
                schema = pieces.drop("contact").schema
                encoded = pieces.select(pl.struct(*schema).struct.json_encode()).to_series().to_list()
                database.executemany("INSERT INTO pieces VALUES (?,?)", pieces.select(_KEY).rows())
                database.executemany("INSERT INTO lines VALUES (?)", zip(encoded))
        database.execute(_SORT)
        yield from rebatched(
            _reports(
                pl.Series(texts).str.json_decode(pl.Struct(schema)).struct.unnest(), numbers, kept, joiner
            )
            for numbers, texts in _whole_reports(database.execute(_IN_ORDER))
        )


def _lines(frame: pl.DataFrame, layout: Layout, columns: Sequence[str]) -> pl.DataFrame:
    """A line for each text column of each row."""
    report_id, contact, line = (
        cells_at(place).fill_null("").str.strip_chars() for place in (layout.id, layout.contact, layout.line)
    )
    digits = line.str.replace(r"\.0+$", "")
    number = pl.when(digits.str.contains(r"^\d{1,9}$")).then(digits.str.normalize("NFKC"))
    frame = frame.with_columns(id=report_id, contact=contact, number=number.cast(pl.Int64, strict=False))
    problem = add_problem(pl.col("number").is_null() | (pl.col("id") == ""), _NO_PLACE)
    kept = [cells_at(layout.columns.get(name)).alias(str(at)) for at, name in enumerate(columns)]
    shared = (pl.col(_KEY), pl.col("number").fill_null(0), problem, *kept)
    by_column = (
        frame.select(*shared, heading=pl.lit(heading), text=cells_at(place).fill_null("")).with_row_index()
        for place, heading in layout.texts
    )
    return pl.concat(by_column).sort("index", maintain_order=True).drop("index")


def _whole_reports(pieces: Iterable[tuple[int, str]]) -> Iterator[tuple[list[int], list[str]]]:
    """The report number and JSON of some pieces at a time, with no report cut in two."""
    numbers: list[int] = []
    texts: list[str] = []
    size = 0
    for number, text in pieces:
        if size >= BATCH_CHARACTERS // 4 and number != numbers[-1]:
            yield numbers, texts
            numbers, texts, size = [], [], 0
        numbers.append(number)
        texts.append(text)
        size += len(text)
    if numbers:
        yield numbers, texts


def _reports(pieces: pl.DataFrame, numbers: list[int], kept: Sequence[str], joiner: str) -> pl.DataFrame:
    report, number, text, heading = map(pl.col, ("report", "number", "text", "heading"))
    lines = pieces.with_columns(report=pl.Series(numbers)).explode(
        "number", "problem", *kept, "heading", "text"
    )
    # Sorted, so that neighbours can be compared: a section starts where its heading is first seen.
    lines = lines.with_row_index().with_columns(section=pl.col("index").first().over(report, heading))
    lines = lines.sort("section", "number", maintain_order=True)
    is_start = pl.col("section").ne_missing(pl.col("section").shift())
    is_new = is_start | (number != number.shift())
    due = pl.when(is_start).then(1).otherwise(number.shift() + 1)
    twice = pl.format(f"{problems.UNREADABLE}line {{}} is there twice, with different text", number)
    lines = lines.with_columns(
        add_problem(text != pl.when(is_new).then(text).forward_fill(), twice),
        absent=pl.when(number > due).then(due),
        is_new=is_new,
    )
    sections = (
        lines.filter("is_new")
        .group_by("section", maintain_order=True)
        .agg(report.first(), heading.first(), text, pl.col("absent").min())
        .with_columns(text.list.join(joiner))
    )
    headed = pl.when(report.is_duplicated()).then(heading + ": " + text).otherwise(text)
    texts = (
        sections.with_columns(text=pl.when(text.str.contains(r"[^\s\x1c-\x1f]")).then(headed))
        .group_by(report, maintain_order=True)
        .agg(text, pl.col("absent").first(ignore_nulls=True))
    )
    cells = (
        lines.select("index", report, "id", *(pl.col(name).replace("", None) for name in kept), "problem")
        .sort("index")
        .group_by(report, maintain_order=True)
        .agg(pl.all().first(ignore_nulls=True))
    )
    missing = pl.format(f"{problems.INCOMPLETE}line {{}} is missing", "absent")
    return cells.hstack(texts.drop("report")).select(
        "id", text.list.join("\n"), *kept, add_problem(pl.col("absent").is_not_null(), missing)
    )
