"""The user's cache. What goes there can be made again, and holds no report text."""

import os
from pathlib import Path


def cache_folder(part: str) -> Path:
    return Path(os.environ.get("RADSIFT_CACHE") or "~/.cache/radsift").expanduser() / part
