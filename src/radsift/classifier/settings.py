"""The choices that training makes once, and that a model keeps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from radsift.core.errors import InputError
from radsift.methods import parse_options
from radsift.methods.base import Options
from radsift.text.corpus import Analyser, choose_sections, make_analyser


@dataclass(frozen=True)
class Settings:
    method: str
    options: Options
    sections: tuple[str, ...]
    max_error: float
    seed: int
    analyser: Analyser


def make_settings(
    method: str = "evidence",
    options: Mapping[str, Any] | None = None,
    sections: str | Iterable[str] | None = None,
    max_error: float = 0.02,
    seed: int = 0,
    languages: Iterable[str | Path] = (),
) -> Settings:
    """Check a user's choices, before any long work."""
    if not 0 < max_error < 1:
        raise InputError("The largest error is a share between 0 and 1, such as 0.02 for 2%.")
    if not 0 <= seed < 2**32:
        raise InputError("The seed is a whole number from 0 to 4,294,967,295.")
    checked = parse_options(method, options or {})
    return Settings(
        method,
        checked,
        choose_sections(checked.sections if sections is None else sections),
        float(max_error),
        int(seed),
        make_analyser(languages),
    )
