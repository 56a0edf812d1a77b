"""The log: a line for each event, as `name=value` pairs. No value is ever one that a sender wrote."""

import json
import logging
import re
import time

from radsift.core.errors import describe_failure

_LOGGER = logging.getLogger("radsift")
_BARE = re.compile(r"[\w.,:/+-]+", re.ASCII)


def start_logging() -> None:
    """To standard error, with the time in UTC."""
    layout = logging.Formatter("%(asctime)s.%(msecs)03dZ %(message)s", "%Y-%m-%dT%H:%M:%S")
    layout.converter = time.gmtime
    handler = logging.StreamHandler()
    handler.setFormatter(layout)
    _LOGGER.addHandler(handler)
    _LOGGER.setLevel(logging.INFO)
    _LOGGER.propagate = False


def log(event: str, **values: object) -> None:
    """Values that are None are left out."""
    pairs = [f" {name}={_quoted(str(value))}" for name, value in values.items() if value is not None]
    _LOGGER.info("event=%s%s", event, "".join(pairs))


def log_failure(error: BaseException) -> None:
    _LOGGER.error("event=failure cause=%s", _quoted(describe_failure(error, with_place=True)))


def _quoted(value: str) -> str:
    return value if _BARE.fullmatch(value) else json.dumps(value)
