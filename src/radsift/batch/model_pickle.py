"""A model or a job as bytes that are the same in every process: to tell that it has changed, and to send it.

The bytes are a pickle. They go only to the user's own Dask workers, and never come from a file.
"""

import hashlib
import io
import pickle
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

import radsift
from radsift.text.corpus import Analyser


def pack_model(model: object) -> bytes:
    packed = io.BytesIO()
    pickler = _Recipes(packed, protocol=4)
    pickler.fast = True  # Equal values give equal bytes, whether or not they are one object.
    pickler.dump(model)
    return packed.getvalue()


def unpack_model(packed: bytes) -> Any:
    return _Sets(io.BytesIO(packed)).load()


def fingerprint_model(model: object) -> str:
    """Changes with anything that can change an answer, so that saved answers are never another model's."""
    return hashlib.sha256(radsift.__version__.encode() + pack_model(model)).hexdigest()


class _Recipes(pickle.Pickler):
    """Keeps what each part is made from, and not what it has worked out or loaded since."""

    def persistent_id(self, part: Any) -> Any:
        """A set's order differs between processes, and `reducer_override` is not asked about sets."""
        return (type(part), sorted(part, key=repr)) if type(part) in (set, frozenset) else None

    def reducer_override(self, part: Any) -> Any:
        if isinstance(part, Analyser):
            return Analyser, (part.languages,)
        if isinstance(part, np.ndarray) and (names := part.dtype.names):
            # The padding between a record's fields holds whatever was in memory before.
            return _records, (part.shape, part.dtype, {name: part[name] for name in names})
        if is_dataclass(part) and not isinstance(part, type):
            return type(part), tuple(getattr(part, each.name) for each in fields(part) if each.init)
        return NotImplemented


def _records(shape: tuple[int, ...], layout: np.dtype[Any], columns: dict[str, Any]) -> Any:
    records = np.zeros(shape, layout)
    for name, cells in columns.items():
        records[name] = cells
    return records


class _Sets(pickle.Unpickler):
    def persistent_load(self, recipe: Any) -> Any:
        kind, members = recipe
        return kind(members)
