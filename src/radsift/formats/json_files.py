"""JSON files: one value a line, or one array or object."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, repeat, starmap
from json.scanner import make_scanner
from pathlib import Path
from typing import Any

from radsift.core.errors import InputError
from radsift.formats import limits, problems
from radsift.formats.column_names import column_key
from radsift.formats.problems import Unreadable
from radsift.formats.streams import plain_name, read_text, unify_line_ends
from radsift.formats.tables import HEAD_ROWS, Block, Row, Table, row_blocks

_NOT_A_RECORD = f"{problems.UNREADABLE}not one report; give one JSON object for each, a line or in an array"
# Numbers stay as typed, and a raw tab or line break in a string is let through.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_SCAN = make_scanner(_DECODER)  # type: ignore[arg-type]
_LINES = 200
_SURROGATE_START = re.compile(r"\\u[dD]")
_SURROGATE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)


def parse_json(text: str, first_line: int = 1) -> Any:
    """The value of a JSON text, or an `Unreadable` in its place."""
    if _SURROGATE_START.search(text):
        text = _SURROGATE.sub(lambda escape: r"\uffff" if escape[1] else escape[0], text)
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        number = first_line + text.rstrip().count("\n", 0, error.pos)
        return Unreadable(f"{problems.UNREADABLE}line {number} is not valid JSON")
    except RecursionError:
        return Unreadable(problems.TOO_DEEP)


def json_values(path: Path, encoding: str) -> Iterator[Any]:
    """The records of a file. One that cannot be parsed is an `Unreadable`."""
    runs = (_bounded(path, run) for run in read_text(path, encoding, 1 << 20, limits.JSON_BYTES))
    lines = _numbered_lines(runs)
    for [first], start in islice(lines, 1):
        values = chain(
            [opening := parse_json(first, start)], chain.from_iterable(starmap(_parse_lines, lines))
        )
        is_whole = plain_name(path).suffix.lower() == ".json" or first[:99].strip() in ("{", "[", "[{")
        if is_whole and isinstance(opening, Unreadable):
            whole = next(read_text(path, encoding, limits.JSON_BYTES + 1, limits.JSON_BYTES))
            values = chain([parse_json(_bounded(path, whole))])
        for value in values:
            yield from value if isinstance(value, list) else [value]


def _numbered_lines(runs: Iterable[str]) -> Iterator[tuple[list[str], int]]:
    """Some lines at a time, with the number of the first. The first that is not blank comes alone."""
    number, has_begun = 1, False
    for run in runs:
        lines, start = unify_line_ends(run).removesuffix("\n").split("\n"), 0
        if not has_begun:
            start = next((at for at, line in enumerate(lines, 1) if line and not line.isspace()), 0)
            if has_begun := start > 0:
                yield [lines[start - 1]], number + start - 1
        if has_begun:
            yield from ((lines[at : at + _LINES], number + at) for at in range(start, len(lines), _LINES))
        number += len(lines)


def _parse_lines(lines: list[str], first_line: int) -> Iterable[Any]:
    """Where each line is just one value, as is usual, no Python runs for it."""
    if not _SURROGATE_START.search("".join(lines)):
        with suppress(ValueError, RecursionError):
            values, ends = zip(*map(_SCAN, lines, repeat(0)), strict=True)
            if ends == tuple(map(len, lines)):
                return list(values)
    return (parse_json(line, at) for at, line in enumerate(lines, first_line) if line and not line.isspace())


def json_table(path: Path, encoding: str, asked: Collection[str]) -> Table:
    """Records need not share their keys, so the file is searched until every name `asked` for is seen.

    Spellings of a name are one column, unless a record has two of them, such as `id` and `_id`.
    """
    spellings: dict[str, list[str]] = {}
    seen: set[str] = set()
    head: list[Any] = []
    keys = set(map(column_key, asked))
    values = json_values(path, encoding)
    begun: list[Iterator[Any]] = []
    for count, value in enumerate(values, 1):
        if isinstance(value, dict) and not value.keys() <= seen:
            seen.update(value)
            in_record: dict[str, list[str]] = {}
            for name in value:
                in_record.setdefault(column_key(name), []).append(name)
            for key, own in in_record.items():
                spellings[key] = max(spellings.get(key, []), own, key=len)
        if len(head) < 2 * HEAD_ROWS:
            head.append(value)
        elif spellings and keys <= spellings.keys():
            # An array is parsed whole, so going on from here saves parsing it twice.
            begun = [chain(head, [value], values)] if count == len(head) + 1 else []
            break
    if not spellings:
        reason = f" ({head[0]})" if head and isinstance(head[0], Unreadable) else ""
        raise InputError(f"{path} holds no JSON objects{reason}.")
    columns = [(name, key if len(own) == 1 else None) for key, own in spellings.items() for name in own]

    def read(places: Sequence[int]) -> Iterator[Block]:
        chosen = [columns[place] for place in places]
        records = begun.pop() if begun else json_values(path, encoding)
        return row_blocks(map(_row, records, repeat(chosen)), places)

    return Table(str(path), [name for name, _ in columns], read, [_row(value, columns) for value in head])


def _bounded(path: Path, text: str) -> str:
    """Parsed, a value takes some 60 bytes, however short it is."""
    size = len(text)
    if size > limits.JSON_BYTES or (
        size > limits.JSON_VALUES and sum(map(text.count, ",[{")) > limits.JSON_VALUES
    ):
        raise InputError(
            f"{path} is over the limit of {limits.JSON_BYTES:,} bytes or {limits.JSON_VALUES:,} values "
            "in one piece. Save it with one record a line."
        )
    return text


def _row(value: Any, columns: Sequence[tuple[str, str | None]]) -> Row:
    """`columns` pairs each name with the key of the other spellings that may stand for it."""
    if isinstance(value, dict):
        row = []
        for name, _ in columns:
            if type(cell := value.get(name)) is not str:
                break
            row.append(cell)
        else:
            return [*row, ""]
        by_key: dict[str | None, Any] = {column_key(name): cell for name, cell in value.items()}
        try:
            if value and all(isinstance(cell, dict | list) for cell in value.values()):
                raise Unreadable(_NOT_A_RECORD)
            return [*(_as_text(value.get(name, by_key.get(key))) for name, key in columns), ""]
        except Unreadable as error:
            value = error
    problem = str(value) if isinstance(value, Unreadable) else _NOT_A_RECORD
    return [*[""] * len(columns), problem]


def _as_text(value: Any, depth: int = 0) -> str:
    """A list gives a line for each item, and an object a section for each key."""
    if value is None or isinstance(value, str):
        return value or ""
    if depth > limits.NESTING:
        raise Unreadable(problems.TOO_DEEP)
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        raise Unreadable(_NOT_A_RECORD)
    if isinstance(value, bool):
        return str(value).lower()
    items = value.items() if isinstance(value, dict) else (("", item) for item in value)
    parts = ((name, _as_text(item, depth + 1)) for name, item in items)
    return "\n".join(f"{name}: {text}" if name else text for name, text in parts if text)
