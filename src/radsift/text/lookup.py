"""A hash table that compiled loops can read: from 64-bit keys to their places in a list."""

from typing import NamedTuple

import numpy as np

from radsift.core.arrays import Hashes, Ints, compiled, inlined
from radsift.text.tokens import MULTIPLIER

MISSING = -1
_HIGH_HALF = np.uint64(32)


class Lookup(NamedTuple):
    """Open addressing. A slot whose value is MISSING is free."""

    keys: Hashes
    values: Ints


def make_lookup(keys: Hashes, values: Ints | None = None, dtype: type = np.int32, room: int = 4) -> Lookup:
    """Map distinct keys to `values`, or else to their places."""
    values = np.arange(len(keys)) if values is None else values
    # Mostly empty, so that a search nearly always ends at its first slot.
    size = 1 << (room * len(keys) + 1).bit_length()
    lookup = Lookup(np.zeros(size, dtype=np.uint64), np.full(size, MISSING, dtype=dtype))
    _fill(lookup.keys, lookup.values, np.array(keys, dtype=np.uint64), values.astype(dtype))
    return lookup


@inlined
def extend(key: np.uint64, word: np.uint64) -> np.uint64:
    """The key of a run of tokens with one more word."""
    return (key ^ (key >> _HIGH_HALF)) * MULTIPLIER + word


@inlined
def _first_slot(values: Ints, key: np.uint64) -> np.uint64:
    return ((key * MULTIPLIER) >> _HIGH_HALF) & np.uint64(len(values) - 1)


@inlined
def slot_of(keys: Hashes, values: Ints, key: np.uint64) -> np.uint64:
    """The slot that holds the key, or the free one where it would go."""
    mask, slot = np.uint64(len(keys) - 1), _first_slot(values, key)
    while (keys[slot] != key) & (values[slot] != MISSING):
        slot = (slot + np.uint64(1)) & mask
    return slot


@inlined
def may_hold(values: Ints, key: np.uint64) -> bool:
    """False for most keys that are missing. It takes no branch, so it costs a fraction of `slot_of`."""
    return bool(values[_first_slot(values, key)] != MISSING)


@compiled
def _fill(table_keys: Hashes, table_values: Ints, keys: Hashes, values: Ints) -> None:
    for place in range(len(keys)):
        slot = slot_of(table_keys, table_values, keys[place])
        table_keys[slot], table_values[slot] = keys[place], values[place]


def look_up(lookup: Lookup, keys: Hashes) -> Ints:
    """The value of each key, or MISSING."""
    return _look_up(*lookup, keys.ravel()).reshape(keys.shape)


@compiled
def _look_up(table_keys: Hashes, table_values: Ints, keys: Hashes) -> Ints:
    values = np.empty(len(keys), np.int32)
    for place in range(len(keys)):
        values[place] = table_values[slot_of(table_keys, table_values, keys[place])]
    return values
