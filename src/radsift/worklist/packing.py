"""A report's answers as the database holds them."""

import zlib
from collections.abc import Iterable

import numpy as np
from pydantic_core import from_json, to_json

from radsift.core.arrays import Ints
from radsift.formats.json_results import Json

_FIRST_CODE = ord("A")


def pack_codes(codes: Iterable[int]) -> str:
    """A character for each question, which SQLite can filter and sort by."""
    return "".join([chr(_FIRST_CODE + code) for code in codes])


def pack_rows(codes: Ints) -> list[str]:
    """`pack_codes` for each row."""
    points = np.ascontiguousarray(codes + _FIRST_CODE, dtype=np.uint32)
    return list(points.view(f"U{points.shape[1]}").ravel().tolist())


def unpack_codes(packed: str) -> list[int]:
    return [ord(character) - _FIRST_CODE for character in packed]


def pack_result(result: Json) -> bytes:
    return zlib.compress(to_json(result), 1)


def unpack_result(packed: bytes) -> Json:
    return dict(from_json(zlib.decompress(packed)))
