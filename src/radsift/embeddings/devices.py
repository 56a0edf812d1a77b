"""Where a network runs, and in which precision."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from llvmlite.binding import get_host_cpu_features

from radsift.core.errors import InputError

MEGABYTE = 1 << 20
_USUAL_MEMORY = 1024 * MEGABYTE


def pick_device() -> torch.device:
    """The best, unless RADSIFT_DEVICE names another. An option would follow a model to other computers."""
    present = [f"cuda:{number}" for number in range(torch.cuda.device_count() * torch.cuda.is_available())]
    present += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    name = os.environ.get("RADSIFT_DEVICE", "").strip().lower() or present[0]
    name = "cuda:0" if name == "cuda" else name
    if name not in present:
        raise InputError(f"RADSIFT_DEVICE is {name!r}, but this computer has only: {', '.join(present)}.")
    return torch.device(name)


def pick_dtype(device: torch.device, precision: str) -> torch.dtype:
    """Without instructions of its own, bf16 is slower than fp32."""
    if device.type == "cuda":
        is_fast = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        is_fast = device.type == "cpu" and get_host_cpu_features().get("avx512bf16", False)
    return torch.bfloat16 if is_fast and precision == "auto" else torch.float32


def working_memory(device: torch.device, megabytes: int | None) -> int:
    """The bytes that one pass may take."""
    if megabytes:
        return megabytes * MEGABYTE
    if device.type == "cuda":
        return int(torch.cuda.get_device_properties(device).total_memory) // 4
    return _USUAL_MEMORY


@contextmanager
def explaining_memory() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        # Apple's GPUs raise a plain RuntimeError.
        if "out of memory" not in str(error):
            raise
        raise InputError(
            "The GPU ran out of memory. Close other programs that use it, train in smaller passes with "
            "--set memory=256, choose a smaller encoder, or set RADSIFT_DEVICE=cpu to do without it."
        ) from None
