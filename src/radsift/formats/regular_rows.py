"""Runs of CSV records that are so regular that every parser agrees on them, read in bulk."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

_QUOTE, _CR, _LF = b'"\r\n'


class Run(NamedTuple):
    """Records as a frame with columns named by place, the number of their lines, and the text after them."""

    frame: pl.DataFrame
    lines: int
    rest: str


def regular_run(block: str, names: Sequence[str], separator: str, places: Sequence[int]) -> Run | None:
    """All but the last of the whole records in a block, if none is ragged, blank, misquoted or a header.

    The last is left, as the record after it may show that it was cut.
    """
    # A line ahead of the block keeps polars from taking its first bytes for a BOM or a compressed file.
    data = b"\n" + block.encode()
    ends = _record_ends(data, ord(separator), len(names))
    if len(ends) < 2:
        return None
    end, lines = ends[-2]
    frame = pl.read_csv(
        separator.join(map(str, range(len(names)))).encode() + data[: end + 1],
        separator=separator,
        columns=sorted({0, *places}),
        infer_schema=False,
    ).fill_null("")
    first = frame["0"]
    if (first == names[0]).any() or not first.str.contains(r"[^\s\x1c-\x1f]").all():
        return None
    frame = frame.select(*map(str, places), problem=pl.lit(None, pl.String))
    return Run(frame, int(lines), data[end + 1 :].decode())


def _record_ends(data: bytes, separator: int, width: int) -> np.ndarray:
    """The offset and line number of each record's end, or none if any record is irregular."""
    codes = np.frombuffer(data, np.uint8)
    at = np.flatnonzero((codes == _QUOTE) | (codes == separator) | (codes == _LF) | (codes == _CR))[1:]
    mark, before, after = codes[at], codes[at - 1], codes.take(at + 1, mode="clip")
    is_quote, is_lone_return = mark == _QUOTE, (mark == _CR) & (after != _LF)
    is_inside = np.logical_xor.accumulate(is_quote)
    outer = np.where(is_inside, before, after)
    is_stray = is_quote & (outer != _QUOTE) & (outer != separator) & (outer != _LF) & (outer != _CR)
    cell_ends = np.flatnonzero(~is_inside & ((mark == separator) | (mark == _LF)))
    ends = cell_ends[mark[cell_ends] == _LF]
    is_even = np.array_equal(ends, cell_ends[width - 1 :: width])
    if not is_even or is_stray.any() or (is_lone_return & ~is_inside).any():
        ends = ends[:0]
    return np.column_stack([at[ends], np.cumsum((mark == _LF) | is_lone_return)[ends]])
