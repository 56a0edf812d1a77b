"""Array types, and the decorator for compiled loops over them."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from radsift.core.cache import machine_code_folder

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
Arrays = dict[str, NDArray[Any]]

_Loop = TypeVar("_Loop", bound=Callable[..., Any])

# Sums may be reordered, which lets them vectorise. NaN and infinity keep their meaning.
_OPTIONS = {
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def compiled(loop: _Loop) -> _Loop:
    """Compile on first use and keep the machine code on disk. The loop runs without the GIL."""
    import numba

    from radsift.core.machine_code import MachineCode

    jitted = numba.njit(nogil=True, **_OPTIONS)(loop)
    if folder := machine_code_folder():
        # numba settles a function's cache as it is made. The user's own functions keep theirs.
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            jitted._cache = MachineCode(loop)
        finally:
            numba.config.CACHE_DIR = usual
    return cast(_Loop, jitted)


def inlined(step: _Loop) -> _Loop:
    """For a function that makes no arrays, and that a compiled loop calls for every token or sentence.

    Counting references to its arguments, or calling it at all, would cost more than its work.
    Called from Python, it is plain Python.
    """
    from numba.extending import register_jitable

    return cast(_Loop, register_jitable(_nrt=False, forceinline=True, **_OPTIONS)(step))


def prefixed(arrays: Arrays, prefix: str) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def arrays_under(arrays: Arrays, prefix: str) -> Arrays:
    """The inverse of `prefixed`, among other arrays."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
