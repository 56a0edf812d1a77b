"""Libraries that come with an optional extra."""

from importlib import import_module
from types import ModuleType

from radsift.core.errors import RadsiftError


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say in one line which extra `purpose` ("Reading HL7") needs."""
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise RadsiftError(f"{purpose} needs the {extra} extra: pip install 'radsift[{extra}]'") from None
